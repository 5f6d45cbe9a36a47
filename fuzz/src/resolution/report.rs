//! Prints wrong programs as they come, and totals at the end.

use std::process::ExitCode;

use oxcl_fuzz::resolution::Ending;

use super::batch::Judged;

#[derive(Clone, Copy, Default)]
struct Counts {
    right: usize,
    refused: usize,
    /// Of the refused, those that only verification stopped.
    caught: usize,
    wrong: usize,
    failed: usize,
    unclear: usize,
}

pub struct Report {
    shows_refusals: bool,
    /// For worlds with every mark, and for the others.
    counts: [Counts; 2],
}

impl Report {
    pub fn new(shows_refusals: bool) -> Self {
        Self { shows_refusals, counts: Default::default() }
    }

    pub fn add(&mut self, seed: u64, Judged { lacks_marks, endings }: &Judged) {
        let counts = &mut self.counts[usize::from(*lacks_marks)];
        for (program, text, ending) in endings {
            let is_program = usize::from(program.is_some());
            let (what, why) = match ending {
                Ending::Right => {
                    counts.right += 1;
                    continue;
                }
                Ending::Refused(why) | Ending::Caught(why) => {
                    counts.refused += is_program;
                    counts.caught += usize::from(matches!(ending, Ending::Caught(_)));
                    if *lacks_marks || !self.shows_refusals {
                        continue;
                    }
                    ("is refused", why)
                }
                Ending::Wrong(how) => {
                    counts.wrong += 1;
                    ("is wrong", how)
                }
                Ending::Unclear(why) => {
                    counts.unclear += is_program;
                    ("has an unclear error", why)
                }
                Ending::Failed(why) => {
                    counts.failed += 1;
                    ("fails", why)
                }
            };
            println!("// In batch {seed}, this {what}: {}\n{text}", why.replace('\n', "\n// "));
        }
    }

    pub fn finish(self) -> ExitCode {
        for (marks, Counts { right, refused, caught, wrong, failed, unclear }) in
            ["every mark", "marks left off"].into_iter().zip(self.counts)
        {
            println!(
                "With {marks}: {right} right, {refused} refused ({caught} by verification), {unclear} with an unclear error, \
                 {wrong} wrong, {failed} failed otherwise."
            );
        }
        let [right, unclear, bad] = [
            |counts: Counts| counts.right,
            |counts: Counts| counts.unclear,
            |counts: Counts| counts.wrong + counts.failed,
        ]
        .map(|count| self.counts.into_iter().map(count).sum::<usize>());
        // A few spellings, such as a type in lower case, are known to get only rustc's own words.
        if right > 20 * unclear && bad == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}
