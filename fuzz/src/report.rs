//! Prints failures as they come, and totals at the end.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use oxcl_fuzz::{Outcome, STEPS, Tally, Verdict};

#[derive(Default)]
pub struct Report {
    devices: BTreeSet<String>,
    agreed: usize,
    differed: usize,
    did_not_run: usize,
    /// How many programs were refused for each thing that the device lacks.
    unsupported: BTreeMap<String, usize>,
    tally: Tally,
}

impl Report {
    /// Counts the verdicts on one batch. `source` gives the text to print for a program that failed.
    pub fn add(&mut self, batch: &str, verdicts: Vec<Verdict>, source: impl Fn(usize) -> String) {
        let (count, agreed_before) = (verdicts.len(), self.agreed);
        for Verdict { program, device, outcome } in verdicts {
            self.devices.extend((!device.is_empty()).then_some(device));
            let (counter, what, why) = match outcome {
                Outcome::Agrees(tally) => {
                    self.agreed += 1;
                    self.tally += tally;
                    continue;
                }
                Outcome::Unsupported(feature) => {
                    *self.unsupported.entry(feature).or_default() += 1;
                    continue;
                }
                Outcome::Differs(how) => (&mut self.differed, "differs", how),
                Outcome::DidNotRun(why) => (&mut self.did_not_run, "did not run", why),
            };
            *counter += 1;
            println!("// {batch}, program {program} {what}: {}\n{}", why.replace('\n', "\n// "), source(program));
        }
        println!("{batch}: {} of {count} agree", self.agreed - agreed_before);
    }

    pub fn finish(self) -> ExitCode {
        let Self { devices, agreed, differed, did_not_run, unsupported, tally } = self;
        let Tally { varied, values, panics, unchecked, steps } = tally;
        println!("On {devices:?}: {agreed} programs agree, {differed} differ and {did_not_run} did not run.");
        println!("{values} values and {panics} panics were equal; {varied} programs gave more than one value.");
        for (feature, count) in unsupported {
            println!("{count} programs were refused, since the device lacks {feature}.");
        }
        if unchecked > 0 {
            println!("{unchecked} launches had all their checks proved away.");
        }
        if steps.iter().any(|&launches| launches > 0) {
            let counts = STEPS.iter().zip(steps).map(|((step, _), launches)| format!("{step}: {launches}"));
            println!("Launches that took each step: {}.", counts.collect::<Vec<_>>().join("; "));
        }
        if agreed > 0 && differed + did_not_run == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}
