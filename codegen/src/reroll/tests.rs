//! Rolled kernels do the same, and grow with the depth of a tree of calls.

use fastrand::Rng;

use super::*;
use crate::ir::interpret::{Argument, Failure, Launch};
use crate::random::{self, control};

/// What a run leaves, with each panic and print as the text that a user would see.
fn outcome(kernel: &Kernel, launch: &Launch) -> Option<(Vec<Argument>, Vec<String>)> {
    let (result, after) = launch.outcome(kernel);
    let panic = match result {
        Ok(()) => None,
        Err(Failure::Panic { site, words, .. }) => Some((site, words)),
        Err(Failure::Undefined(_)) => return None,
    };
    let text = |(site, words): (Site, Vec<u64>)| {
        format!("{} {}", kernel.sites[site].at, kernel.sites[site].message.render(&words))
    };
    Some((after.arguments, after.printed.into_iter().chain(panic).map(text).collect()))
}

#[test]
fn random_code_that_repeats_does_the_same_in_a_loop() {
    let (seeds, mut compared) = (random::seeds(150), 0);
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let mut original = control::kernel(rng, false);
        // Three calls, each of which may have variables of its own, and with some constants changed.
        let mut call = std::mem::take(&mut original.body);
        if seed % 2 == 0 {
            enclose(&mut original, &mut call, &Stmt::Return, None);
        }
        for _ in 0..3 {
            let mut renamer = Renamer::default();
            for var in (0..6).map(Var::new).filter(|_| rng.bool()) {
                renamer.vars.insert(var, original.vars.add(original.vars[var].clone()));
            }
            let mut copy = renamer.block(&mut original, &call);
            walk_mut(&mut copy, &mut |statement| match &mut statement.kind {
                Stmt::Set(_, Operand::Const(constant)) if rng.u8(..4) == 0 => constant.bits ^= 1,
                _ => {}
            });
            original.body.extend(copy);
        }
        let mut rolled = original.clone();
        let rounds = (0..3).filter(|_| round(&mut rolled, 4)).count();
        for launch in [(); 3].map(|()| control::launch(rng, &original)) {
            let Some(expected) = outcome(&original, &launch) else { continue };
            assert!(outcome(&rolled, &launch) == Some(expected), "seed {seed}:\n{original}\n{rolled}");
            compared += u64::from(rounds > 0);
        }
    }
    assert!(compared > 2 * seeds, "only {compared} rolled kernels ran");
}

#[test]
fn a_tree_of_calls_with_branches_and_checks_shrinks() {
    /// Appends a call of the helper at this depth on the value `input`, and gives the name of its result.
    fn call(depth: u32, input: &str, text: &mut String, vars: &mut String) -> String {
        let name = format!("v{}", text.len());
        if depth == 0 {
            *vars += &format!("var r{name}: u32 ");
            *text += &format!(
                "if {input} < 999999 {{ r{name} = {input} * 77 }} else {{ r{name} = {input} >> 3 }} \
                 check r{name} != 7 assertion({input}) let {name} = r{name} + 1 "
            );
            return name;
        }
        let first = call(depth - 1, input, text, vars);
        let turned = format!("t{}", text.len());
        *text += &format!("let {turned} = {first} ^ {depth} ");
        let (second, sum) = (call(depth - 1, &turned, text, vars), format!("s{}", text.len()));
        *text += &format!("let {sum} = ({first} * 3) + ({second} - {input}) ");
        sum
    }
    let (mut text, mut vars) = (String::new(), String::new());
    let result = call(9, "x", &mut text, &mut vars);
    let original = parse(&format!(
        "kernel k memory data: u32 write 0 {vars} let x = data[global_id(0)] {text} data[global_id(0)] = {result}"
    ));
    let mut rolled = original.clone();
    reroll(&mut rolled);
    assert!(
        count_statements(&original.body) > LARGEST_UNTOUCHED && count_statements(&rolled.body) <= WANTED_STATEMENTS
    );
    for last in [5, 56_000_000] {
        let launch = Launch::new([3, 1, 1], vec![Argument::ints(Scalar::U32, [1, 4_000_000_000, last])]);
        assert_eq!(outcome(&rolled, &launch), Some(outcome(&original, &launch).unwrap()));
    }
}
