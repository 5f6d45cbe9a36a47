//! Rolled kernels do the same, and grow with the depth of a tree of calls.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;
use crate::ir::interpret::{Argument, Failure, Launch};
use crate::random::{self, calls, control};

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

/// Rolls up a repeat of at least `shortest` statements, whether or not that pays. The likeliest, unless they are shuffled.
fn roll_any(kernel: &Kernel, tables: Tables, shortest: usize, shuffler: Option<&mut Rng>) -> Option<Kernel> {
    let text = Text::of(kernel, tables, Reach::Anywhere);
    let mut found = repeats::likeliest(&text, shortest);
    if let Some(rng) = shuffler {
        rng.shuffle(&mut found);
    }
    found.iter().find_map(|matches| matches.confirm(shortest)).map(|repeat| roll(kernel, &repeat, tables))
}

/// The parts of the pass that have left a trace in a kernel.
fn traces(original: &Kernel, rolled: &Kernel, tables: Tables) -> Vec<&'static str> {
    let assigned = assigned_vars(&rolled.body);
    let is_set = |name: &&str| assigned.iter().any(|&var| rolled.vars[var].name.as_deref() == Some(*name));
    let mut traces: Vec<_> = ["call", "argument", "result", "exit", "next"].into_iter().filter(is_set).collect();
    let memories = |test: &dyn Fn(Memory, Option<usize>) -> bool| {
        rolled.memories.iter().any(|(memory, info)| test(memory, info.bytes()))
    };
    traces.extend(memories(&|memory, _| tables.contains(memory)).then_some("table"));
    traces.extend(memories(&|memory, bytes| !tables.contains(memory) && bytes == Some(0)).then_some("pool"));
    traces.extend((rolled.sites.len() > original.sites.len()).then_some("site"));
    traces
}

#[test]
fn random_calls_do_the_same_after_each_part() {
    let (seeds, mut met) = (random::seeds(60), BTreeMap::new());
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let original = calls::kernel(rng, false);
        let launches = [(); 3].map(|()| control::launch(rng, &original));
        let runs: Vec<_> = launches.iter().filter_map(|launch| Some((launch, outcome(&original, launch)?))).collect();
        if runs.is_empty() {
            continue;
        }
        let compare = |part: &str, changed: &Kernel| {
            changed.assert_valid(part);
            for (launch, expected) in &runs {
                let found = outcome(changed, launch);
                assert!(found.as_ref() == Some(expected), "seed {seed}, {part}:\n{original}\n{changed}");
            }
        };
        let (mut kernel, tables) = (original.clone(), Tables { first: original.memories.len() });
        flatten::early_exits(&mut kernel, rng.usize(1..4));
        pool::private_arrays(&mut kernel, 2);
        unshare::rematerialise(&mut kernel, rng.usize(2..32));
        compare("flatten, pool and unshare", &kernel);
        for _ in 0..rng.u8(1..5) {
            let (shortest, shuffles) = (rng.usize(3..16), rng.u8(..4) == 0);
            let Some(rolled) = roll_any(&kernel, tables, shortest, shuffles.then_some(rng)) else { break };
            kernel = rolled;
            compare("roll", &kernel);
        }
        traces(&original, &kernel, tables).into_iter().for_each(|trace| *met.entry(trace).or_insert(0) += 1);
        pool::tables(&mut kernel, tables);
        simplify(&mut kernel);
        compare("tables and simplify", &kernel);
    }
    assert!(met.len() == 8 && met.values().all(|&count| count > seeds / 20), "too little was rolled: {met:?}");
}

#[test]
fn random_calls_among_barriers_do_the_same_if_they_stay_uniform() {
    let (seeds, mut compared) = (random::seeds(150), [0; 2]);
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let original = calls::kernel(rng, true);
        if check_uniformity(&original).is_err() {
            continue;
        }
        let (launch, tables) = (control::launch(rng, &original), Tables { first: original.memories.len() });
        let Some(expected) = outcome(&original, &launch) else { continue };
        for (reach, count) in [Reach::WithinZones, Reach::Anywhere].into_iter().zip(&mut compared) {
            let text = Text::of(&original, tables, reach);
            let repeat = repeats::likeliest(&text, 6).iter().find_map(|matches| matches.confirm(6));
            let rolled = repeat.map(|repeat| roll(&original, &repeat, tables));
            if let Some(rolled) = rolled.filter(|rolled| check_uniformity(rolled).is_ok()) {
                assert!(outcome(&rolled, &launch).as_ref() == Some(&expected), "seed {seed}:\n{original}\n{rolled}");
                *count += 1;
            }
        }
    }
    assert!(compared.iter().all(|&count| count > seeds / 30), "too little was rolled: {compared:?}");
}

/// Those of a kernel whose only memory is `data`.
const TABLES: Tables = Tables { first: 1 };

fn assert_same_after(body: &str, change: impl FnOnce(&mut Kernel)) {
    let original = parse(&format!("kernel k memory data: u32 write 0 {body}"));
    let (mut changed, launch) = (original.clone(), Launch::new([1; 3], vec![Argument::ints(Scalar::U32, [5, 6])]));
    change(&mut changed);
    assert_eq!(outcome(&changed, &launch), Some(outcome(&original, &launch).unwrap()), "{changed}");
}

#[test]
fn a_variable_that_one_stretch_alone_mentions_lasts_until_its_next_run() {
    let call = |var| format!("if i == 0 {{ {var} = data[0] }} {var} = {var} * 3 data[0] = data[0] + {var} ");
    let body = format!("var p: u32 var q: u32 for 'l i in 0..3 {{ {} }}", call("p") + &call("q"));
    assert_same_after(&body, |kernel| *kernel = roll_any(kernel, TABLES, 11, None).unwrap());
}

#[test]
fn a_stretch_may_continue_the_loop_around_it() {
    let call = "data[0] = (data[0] * 3) + 1 if (data[0] & 1) == 0 { continue 'l } ";
    let body = format!("for 'l i in 0..3 {{ {} }}", call.repeat(2));
    assert_same_after(&body, |kernel| *kernel = roll_any(kernel, TABLES, 9, None).unwrap());
}

#[test]
fn the_tables_of_nested_repeats_are_joined() {
    let body: String = (2..258).map(|constant| format!("data[0] = (data[0] * 3) ^ {constant} ")).collect();
    assert_same_after(&body, |kernel| {
        (0..2).for_each(|_| *kernel = roll_any(kernel, TABLES, 16, None).unwrap());
        assert!(kernel.memories.iter().any(|(_, table)| table.bytes() > Some(4 * repeats::MOST_CALLS)), "{kernel}");
    });
}

#[test]
fn a_load_from_writable_memory_is_not_moved_to_its_use() {
    assert_same_after("let old = data[0] data[0] = 9 data[1] = old", |kernel| unshare::rematerialise(kernel, 2));
}

/// Appends a call of the helper at this depth on the value `input`, and gives the name of its result.
fn call(depth: u32, input: &str, leaf_end: &str, text: &mut String, vars: &mut String) -> String {
    let name = format!("v{}", text.len());
    if depth == 0 {
        *vars += &format!("var r{name}: u32 ");
        *text += &format!(
            "if {input} < 999999 {{ r{name} = {input} * 77 }} else {{ r{name} = {input} >> 3 }} \
             check r{name} != 7 assertion({input}) let {name} = {leaf_end}(r{name} + 1) "
        );
        return name;
    }
    let first = call(depth - 1, input, leaf_end, text, vars);
    let turned = format!("t{}", text.len());
    *text += &format!("let {turned} = {first} ^ {depth} ");
    let (second, sum) = (call(depth - 1, &turned, leaf_end, text, vars), format!("s{}", text.len()));
    *text += &format!("let {sum} = ({first} * 3) + ({second} - {input}) ");
    sum
}

/// Rolls up a kernel in which each `TREE` passes `x` through 1,024 calls, and says how many statements are left.
fn rolled_trees(group: &str, body: &str, leaf_end: &str) -> usize {
    let (mut text, mut vars) = (String::new(), String::new());
    for (place, part) in body.split("TREE").enumerate() {
        if place > 0 {
            text += &format!("let start{place} = x ");
            let result = call(10, &format!("start{place}"), leaf_end, &mut text, &mut vars);
            text += &format!("x = {result} ");
        }
        text += part;
    }
    let own = "data[global_id(0)]";
    let original =
        parse(&format!("kernel k {group} memory data: u32 write 0 var x: u32 {vars} x = {own} {text} {own} = x"));
    let mut rolled = original.clone();
    reroll(&mut rolled);
    assert!(count_statements(&original.body) > LARGEST_UNTOUCHED && check_uniformity(&rolled).is_ok());
    for last in [5, 56_000_000] {
        let launch = Launch::new([3, 1, 1], vec![Argument::ints(Scalar::U32, [1, 4_000_000_000, last])]);
        assert_eq!(outcome(&rolled, &launch), Some(outcome(&original, &launch).unwrap()));
    }
    count_statements(&rolled.body)
}

#[test]
fn a_tree_of_calls_with_branches_and_checks_shrinks() {
    assert!(rolled_trees("", "TREE", "") <= WANTED_STATEMENTS);
}

#[test]
fn trees_shrink_between_barriers_and_with_barriers_in_their_leaves() {
    let some_then_all = "if x > 2 { TREE } x = inclusive_scan_add(x) TREE";
    assert!(rolled_trees("group 3 1 1", some_then_all, "") <= 2 * WANTED_STATEMENTS);
    let returns_between = "TREE if group_id(0) > 0 { if x > 2 { TREE } return } x = inclusive_scan_add(x)";
    assert!(rolled_trees("group 3 1 1", returns_between, "") <= 2 * WANTED_STATEMENTS);
    assert!(rolled_trees("group 3 1 1", "TREE", "inclusive_scan_add") <= WANTED_STATEMENTS);
}
