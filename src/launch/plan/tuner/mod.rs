//! Finds the fastest of a model's candidates on the user's own launches, each of which still runs once.
//!
//! Every variant gives the same bits, so any launch may try one. A trial costs a build, so the next starts only once
//! the kernel has run for longer than tuning has cost so far. Each result is kept as a note beside the cached binaries.

mod duel;

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use oxcl_codegen::schedule::{Candidates, Schedule};
use oxcl_runtime::api::{Device, Event, Result};
use oxcl_runtime::launch::{load_note, store_note, wants_tuning};

use self::duel::{Duel, Side};
use super::Timing;
use super::explain::Tuning;

/// How long a kernel runs before its first trial.
const FIRST_DEBT: Duration = Duration::from_millis(100);
/// How many times as long as a build the kernel then runs before the next.
const PAYBACK: u32 = 2;
/// Between trials, one launch in so many is timed.
const SAMPLING: u32 = 8;
/// A kernel that is quicker than this takes less than its launch, and is timed more rarely.
const BRIEF: Duration = Duration::from_micros(20);
const BRIEF_SAMPLING: u32 = 1024;
/// The most enqueued launches whose times are awaited.
const MAX_PENDING: usize = 9;

/// The choice for jobs of one size class.
pub(super) struct Tuner {
    device: Device,
    pub candidates: Candidates,
    /// What the note is kept under, unless there is nothing to tune.
    key: Option<String>,
    settled: OnceLock<Schedule>,
    search: Mutex<Search>,
}

struct Search {
    progress: Progress,
    duel: Option<(Schedule, Duel)>,
    /// How long the kernel must still run before the next trial.
    debt: Duration,
    /// The launches since one was timed, and how many there are to be.
    untimed: u32,
    sampling: u32,
    pending: VecDeque<(Ticket, Event)>,
}

/// What a note holds.
#[derive(Clone, Copy)]
struct Progress {
    /// The best so far: which of the candidates, and its group.
    champion: usize,
    group: [usize; 2],
    /// How many trials are over.
    trials: usize,
}

impl Progress {
    fn parse(note: &str, candidates: &Candidates) -> Option<Self> {
        let numbers: Vec<usize> = note.split(' ').map(|word| word.parse().ok()).collect::<Option<_>>()?;
        let [champion, x, y, trials] = numbers[..] else { return None };
        let group = [x, y];
        (group == candidates.schedules.get(champion)?.group || candidates.groups.contains(&group)).then_some(Self {
            champion,
            group,
            trials,
        })
    }

    fn note(self) -> String {
        format!("{} {} {} {}", self.champion, self.group[0], self.group[1], self.trials)
    }

    fn best(self, candidates: &Candidates) -> Schedule {
        Schedule { group: self.group, ..candidates.schedules[self.champion] }
    }

    /// Each schedule is tried in its own group, and then the winner in the other groups.
    fn challenger(self, Candidates { schedules, groups, .. }: &Candidates) -> Option<Self> {
        let champion = self.trials.saturating_add(1);
        match schedules.get(champion) {
            Some(choice) => Some(Self { champion, group: choice.group, ..self }),
            None => Some(Self { group: *groups.get(champion - schedules.len())?, ..self }),
        }
    }
}

/// What the time of a launch is wanted for.
#[derive(Clone, Copy)]
pub(super) struct Ticket {
    tuner: &'static Tuner,
    purpose: Purpose,
}

#[derive(Clone, Copy)]
enum Purpose {
    /// It stands for this many launches.
    Sample(u32),
    Duel {
        trial: usize,
        side: Side,
        work_items: f64,
    },
}

impl Ticket {
    pub fn hand_in(self, timing: Timing<'_>) {
        let mut search = self.tuner.search();
        match timing {
            Timing::Known(time) => self.tuner.record(&mut search, self.purpose, time),
            Timing::Pending(event) => search.pending.push_back((self, event.clone())),
        }
    }
}

impl Tuner {
    /// `describe` tells these jobs from all others.
    pub fn new(device: &Device, candidates: Candidates, describe: impl FnOnce() -> String) -> Self {
        let fresh = Progress { champion: 0, group: candidates.schedules[0].group, trials: 0 };
        let tunes = wants_tuning() && fresh.challenger(&candidates).is_some();
        let key = tunes.then(|| format!("{candidates:?}\n{}", describe()));
        let noted = key.as_ref().and_then(|key| Progress::parse(&load_note(device, key)?, &candidates));
        let progress = noted.unwrap_or(fresh);
        let settled = match tunes && progress.challenger(&candidates).is_some() {
            true => OnceLock::new(),
            false => progress.best(&candidates).into(),
        };
        let pending = VecDeque::new();
        let search = Search { progress, duel: None, debt: FIRST_DEBT, untimed: 0, sampling: SAMPLING, pending };
        Self { device: device.clone(), candidates, key, settled, search: search.into() }
    }

    /// The best choice so far.
    pub fn best(&self) -> Schedule {
        self.search().progress.best(&self.candidates)
    }

    pub fn state(&self) -> Tuning {
        self.collect(&mut self.search());
        match (&self.key, self.settled.get()) {
            (None, _) => Tuning::Off,
            (_, None) => Tuning::Pending,
            _ => Tuning::Done,
        }
    }

    /// The choice for a launch, and a ticket if its time is wanted. An `eager` one starts a trial whatever the cost.
    #[inline]
    pub fn next(
        &'static self,
        extent: [usize; 3],
        eager: bool,
        build: &dyn Fn(Schedule) -> Result<()>,
    ) -> (Schedule, Option<Ticket>) {
        if let Some(&choice) = self.settled.get() {
            return (choice, None);
        }
        let search = &mut *self.search();
        self.collect(search);
        if search.duel.is_none() && (eager || search.debt.is_zero()) {
            self.start_trial(search, build);
        }
        let best = search.progress.best(&self.candidates);
        let ticket = |purpose| Some(Ticket { tuner: self, purpose });
        search.untimed = search.untimed.saturating_add(1);
        match &mut search.duel {
            _ if search.pending.len() >= MAX_PENDING => (best, None),
            Some((challenger, duel)) => {
                let (side, trial) = (duel.next(), search.progress.trials);
                let work_items = extent.iter().product::<usize>() as f64;
                (
                    if side == Side::Champion { best } else { *challenger },
                    ticket(Purpose::Duel { trial, side, work_items }),
                )
            }
            None if search.untimed < search.sampling => (best, None),
            None => (best, ticket(Purpose::Sample(std::mem::take(&mut search.untimed)))),
        }
    }

    fn search(&self) -> MutexGuard<'_, Search> {
        self.search.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the times of enqueued launches that have run. One whose driver failed has none.
    fn collect(&self, search: &mut Search) {
        while let Some((ticket, event)) = search.pending.pop_front_if(|(_, event)| event.is_complete().unwrap_or(true))
        {
            if let Ok(Some(time)) = event.duration() {
                self.record(search, ticket.purpose, time);
            }
        }
    }

    fn start_trial(&self, search: &mut Search, build: &dyn Fn(Schedule) -> Result<()>) {
        let Some(challenger) = search.progress.challenger(&self.candidates) else { return };
        let (challenger, start) = (challenger.best(&self.candidates), Instant::now());
        let is_new = challenger != search.progress.best(&self.candidates);
        match build(challenger) {
            Ok(()) if is_new => search.duel = Some((challenger, Duel::default())),
            Ok(()) => self.end_trial(search, false),
            Err(error) => {
                log::warn!("not trying {challenger}: {error}");
                self.end_trial(search, false);
            }
        }
        search.debt = start.elapsed() * PAYBACK;
    }

    fn record(&self, search: &mut Search, purpose: Purpose, time: Duration) {
        match (purpose, &mut search.duel) {
            (Purpose::Sample(_), _) if time < BRIEF => search.sampling = BRIEF_SAMPLING,
            (Purpose::Sample(launches), _) => {
                (search.debt, search.sampling) = (search.debt.saturating_sub(time * launches), SAMPLING);
            }
            (Purpose::Duel { trial, side, work_items }, Some((_, duel))) if trial == search.progress.trials => {
                search.debt = search.debt.saturating_sub(time);
                if let Some(won) = duel.record(side, time.as_secs_f64() / work_items) {
                    self.end_trial(search, won);
                }
            }
            (Purpose::Duel { .. }, _) => {}
        }
    }

    fn end_trial(&self, search: &mut Search, won: bool) {
        let winner = search.progress.challenger(&self.candidates).filter(|_| won).unwrap_or(search.progress);
        (search.progress, search.duel, search.untimed) = (Progress { trials: winner.trials + 1, ..winner }, None, 0);
        if let Some(key) = &self.key {
            store_note(&self.device, key, &search.progress.note());
        }
        if search.progress.challenger(&self.candidates).is_none() {
            let best = *self.settled.get_or_init(|| winner.best(&self.candidates));
            log::debug!("tuning chose {best}, with {:?}", best.group);
            search.pending.clear();
        }
    }
}
