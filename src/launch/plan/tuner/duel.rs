//! Compares two variants on launches that the user makes anyway.

/// The launches of each variant that decide a close duel.
const SAMPLES: usize = 4;
/// A challenger must take less than this share of the champion's time.
const MARGIN: f64 = 0.985;
/// One that takes more than this in every launch is given up early.
const HOPELESS: f64 = 1.15;

/// Whose turn a launch is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    Champion,
    Challenger,
    /// The challenger's first launch, in which a driver may still be compiling it.
    WarmUp,
}

#[derive(Default)]
pub(super) struct Duel {
    launches: u32,
    /// The time for each work-item, of the champion and of the challenger.
    times: [Vec<f64>; 2],
}

impl Duel {
    /// After the warm-up the order is ABBABAAB, which is fair to launches that alternate or that grow steadily.
    pub fn next(&mut self) -> Side {
        self.launches += 1;
        match self.launches.checked_sub(2) {
            None => Side::WarmUp,
            Some(turn) if turn.count_ones() % 2 == 0 => Side::Champion,
            Some(_) => Side::Challenger,
        }
    }

    /// Notes a time. Once the duel is decided, says whether the challenger has won.
    pub fn record(&mut self, side: Side, time: f64) -> Option<bool> {
        self.times.get_mut(side as usize)?.push(time);
        let samples = self.times[0].len().min(self.times[1].len());
        let [champion, challenger] = self.times.each_ref().map(|times| &times[..samples]);
        let least = |times: &[f64]| times.iter().copied().fold(f64::INFINITY, f64::min);
        if samples >= 2 && champion.iter().all(|&time| least(challenger) > HOPELESS * time) {
            return Some(false);
        }
        // The least time ignores interruptions, and the total counts the long launches too.
        let total = |times: &[f64]| times.iter().sum::<f64>();
        (samples >= SAMPLES)
            .then(|| least(challenger) < MARGIN * least(champion) && total(challenger) < MARGIN * total(champion))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict, and how many launches it took, where launch `n` costs `work(n)` and the challenger `ratio` of that.
    fn hold(ratio: f64, work: impl Fn(u32) -> f64) -> (bool, u32) {
        let mut duel = Duel::default();
        let verdict = (0..).find_map(|launch| {
            let side = duel.next();
            duel.record(side, work(launch) * if side == Side::Champion { 1.0 } else { ratio })
        });
        (verdict.unwrap(), duel.launches)
    }

    #[test]
    fn the_faster_variant_wins_whatever_the_rhythm_of_the_launches() {
        let rhythms: [fn(u32) -> f64; 4] = [
            |_| 1.0,
            |n| if n % 2 == 0 { 1.0 } else { 9.0 },
            |n| 100.0 - f64::from(n),
            |n| if n == 0 { 1e6 } else { 1.0 },
        ];
        for work in rhythms {
            assert!(hold(0.9, work).0 && !hold(1.0, work).0 && !hold(1.1, work).0);
        }
    }

    #[test]
    fn a_slow_challenger_gets_few_launches() {
        assert_eq!(hold(3.0, |_| 1.0), (false, 5));
    }
}
