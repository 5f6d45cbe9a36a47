//! Barriers that only part of a group might reach, and references that live across one. No device is needed.
#![allow(clippy::redundant_closure, reason = "the closures are what is tested")]

use std::sync::atomic::{AtomicU32, Ordering};

use oxcl::prelude::*;

/// The lines of this file that a refusal names, in order, each as its comment.
fn blamed(source: oxcl::Result<String>) -> Vec<&'static str> {
    let message = source.expect_err("it must be refused").to_string();
    let comment = |position: &str| {
        let line: usize = position.split(':').next().unwrap().parse().unwrap();
        include_str!("refusals.rs").lines().nth(line - 1).unwrap().split_once("// ").map_or("", |(_, comment)| comment)
    };
    message.split(concat!(file!(), ":")).skip(1).map(comment).collect()
}

#[device]
fn wait() {
    barrier(); // barrier
}

#[test]
fn a_divergent_barrier_is_refused_with_both_positions() {
    #[kernel(group_size = 4)]
    fn after_a_return(n: usize) {
        let is_past = global_id(0) >= n;
        #[rustfmt::skip]
        let () = if is_past { return; }; // branch
        wait();
    }
    #[kernel(group_size = 4)]
    fn in_a_loop_of_its_own_length(x: &mut u32) {
        (0..*x).for_each(|_| wait()); // branch
    }
    #[kernel(group_size = 4)]
    fn on_the_right_of_a_condition(x: &mut bool) {
        let is_set = *x;
        *x = is_set // branch
            && group_all(global_id(0) > 0); // barrier
    }
    #[kernel(group_size = 4)]
    fn under_a_racing_flag() {
        let mut flag = Local::<u32, 1>::new();
        flag[local_id(0) / 4] += 1;
        barrier();
        flag[0] += local_id(0) as u32;
        (flag[0] > 0).then(|| wait()); // branch
    }
    #[kernel(group_size = 4)]
    fn after_a_ticket(next: &[AtomicU32]) {
        (next[0].fetch_add(1, Ordering::Relaxed) < 9).then(|| wait()); // branch
    }
    for source in [
        after_a_return::source(),
        in_a_loop_of_its_own_length::source(),
        on_the_right_of_a_condition::source(),
        under_a_racing_flag::source(),
        after_a_ticket::source(),
    ] {
        assert_eq!(blamed(source), ["barrier", "branch"]);
    }
}

#[test]
fn what_the_whole_group_decides_is_accepted() -> oxcl::Result<()> {
    #[kernel(group_size = 4)]
    fn together(lengths: &[u32], next: &[AtomicU32], x: &mut u32) {
        if group_id(0) >= lengths.len() {
            return;
        }
        for _ in (0..lengths[group_id(0)]).step_by(4) {
            if *x > 0 {
                *x -= 1;
            }
            wait();
        }
        while group_broadcast(next[0].fetch_add(1, Ordering::Relaxed), 0) < 9 {
            wait();
        }
    }
    assert!(together::source()?.contains("barrier("));
    Ok(())
}

#[test]
fn no_reference_to_shared_memory_lives_across_a_barrier() {
    #[kernel(group_size = 4)]
    fn to_an_element(x: &mut u32) {
        let block = Local::<u32, 4>::new();
        let first = &block[0];
        wait();
        *x = *first; // use
    }
    #[kernel(group_size = 4)]
    fn to_part_of_a_slice(x: &mut [u32]) {
        let part = &mut x[1..];
        wait();
        part[0] = 1; // use
    }
    #[kernel(group_size = 4)]
    fn into_the_next_turn(x: &mut [u32]) {
        let mine = &mut x[global_id(0)];
        for _ in 0..3 {
            *mine += 1; // use
            wait();
        }
    }
    #[kernel(group_size = 4)]
    fn in_an_option(x: &mut [u32]) {
        let mine = x.get_mut(global_id(0));
        wait();
        _ = mine.map(|element| *element = 1); // use
    }
    #[kernel(group_size = 4)]
    fn in_an_iterator(x: &mut u32) {
        let block = Local::<u32, 4>::new();
        for element in block.iter() {
            *x += *element; // use
            wait();
        }
    }
    for source in
        [to_an_element::source(), to_part_of_a_slice::source(), into_the_next_turn::source(), in_an_option::source()]
    {
        assert_eq!(blamed(source), ["use", "barrier"]);
    }
    assert!(blamed(in_an_iterator::source()).contains(&"barrier"));
}
