//! What the shapes that lowering makes become.

use insta::assert_snapshot;

use super::super::simplify;
use crate::ir::*;

const HEAD: &str = "kernel k group 4 1 1
    memory x: u32 read 0 memory out: u32 write 1 memory shared: u32 local 4 memory small: u32 private 4
    input len: u64 len 0 input n: u64 field 2 0
    var sum: u32 var at: u64 var count: u64 var $tag: u32 var $item: u32 var $flag: bool\n";

/// The statements of the simplified kernel.
fn simplified(body: &str) -> String {
    let mut kernel = parse(&format!("{HEAD}{body}"));
    simplify(&mut kernel);
    let is_declaration =
        |line: &&str| ["kernel ", "memory ", "input ", "var "].iter().any(|word| line.starts_with(word));
    kernel.to_string().lines().skip_while(is_declaration).collect::<Vec<_>>().join("\n")
}

#[test]
fn constants_copies_and_repeats_vanish() {
    assert_snapshot!(simplified("sum = 2 sum = sum * 3 at = (n + 1) - 1 out[at] = (x[n] + sum) * (sum + x[at])"), @"
    let %0: u64 = n
    let %1: u32 = x[%0]
    let %2: u32 = %1 + 6u32
    let %3: u32 = %2 * %2
    out[%0] = %3
    ");
}

#[test]
fn a_check_that_a_loop_or_an_earlier_check_implies_is_dropped() {
    assert_snapshot!(simplified(
        "for 'a i in 0..min(n, len) { check i < len bounds check fits_add(i, 1) overflow check (i % 4) < 4 bounds out[i] = 1 }
         check n < len bounds
         check len > n bounds"
    ), @"
    let %0: u64 = n
    let %1: u64 = len
    let %2: u64 = min(%0, %1)
    for 'l0 i in 0u64..%2 {
        out[i] = 1u32
    }
    let %3: bool = %0 < %1
    check %3 bounds()
    ");
}

#[test]
fn loads_are_not_shared_across_a_barrier_or_a_store() {
    assert_snapshot!(simplified("out[0] = shared[0] + shared[0] barrier out[1] = shared[0] shared[n] = 1 out[2] = shared[0]"), @"
    let %0: u32 = shared[0u64]
    let %1: u32 = %0 + %0
    out[0u64] = %1
    barrier
    let %2: u32 = shared[0u64]
    out[1u64] = %2
    let %3: u64 = n
    shared[%3] = 1u32
    let %4: u32 = shared[0u64]
    out[2u64] = %4
    ");
}

#[test]
fn an_external_iterator_becomes_a_counted_loop() {
    assert_snapshot!(simplified(
        "sum = 0 at = 0 count = 0
         loop 'a {
             scope 'next {
                 if at >= len { $tag = 0 break 'next }
                 $item = x[at] at = at + 1 $tag = 1
             }
             if $tag == 0 { break 'a }
             sum = sum + ($item * (count as u32))
             count = count + 1
         }
         out[0] = sum"
    ), @"
    sum = 0u32
    let %0: u64 = len
    for 'l0 at in 0u64..%0 {
        let %1: u32 = x[at]
        let %2: u32 = sum
        let %3: u32 = at as u32
        let %4: u32 = %1 * %3
        let %5: u32 = %2 + %4
        sum = %5
    }
    let %6: u32 = sum
    out[0u64] = %6
    ");
}

#[test]
fn a_loop_whose_step_might_wrap_stays_as_it_is() {
    let stepping =
        |bound| simplified(&format!("at = 0 loop 'a {{ if at >= {bound} {{ break 'a }} out[at] = 1 at = at + 4 }}"));
    assert!(stepping("len").contains("step 4u64 fits"));
    assert!(stepping("n").contains("loop "));
}

#[test]
fn an_option_that_is_made_and_unwrapped_leaves_no_tag() {
    assert_snapshot!(simplified(
        "if n < len { $tag = 1 $item = x[n] } else { $tag = 0 }
         out[0] = select($tag == 1, $item, 7)
         if 2 < len { $tag = 1 $item = x[2] } else { $tag = 0 }
         check $tag == 1 assertion
         out[1] = $item"
    ), @"
    let %0: u64 = n
    let %1: u64 = len
    let %2: bool = %0 < %1
    if %2 {
        let %3: u32 = x[%0]
        $0 = %3
    } else {
        $0 = 7u32
    }
    let %4: u32 = $0
    out[0u64] = %4
    let %5: bool = 2u64 < %1
    check %5 assertion()
    let %6: u32 = x[2u64]
    out[1u64] = %6
    ");
}

#[test]
fn a_search_needs_no_scope() {
    assert_snapshot!(simplified(
        "scope 'any { for 'a i in 0..len { if x[i] == 7 { $flag = true break 'any } } $flag = false }
         out[0] = $flag as u32"
    ), @"
    let %0: u64 = len
    $0 = false
    for 'l0 i in 0u64..%0 {
        let %1: u32 = x[i]
        let %2: bool = %1 == 7u32
        if %2 {
            $0 = true
            break 'l0
        }
    }
    let %3: bool = $0
    let %4: u32 = %3 as u32
    out[0u64] = %4
    ");
}

#[test]
fn early_returns_become_a_chain_of_branches() {
    assert_snapshot!(simplified(
        "scope 'f { if n == 0 { sum = x[0] break 'f } if n == 1 { sum = x[5] break 'f } sum = 9 }
         out[0] = sum"
    ), @"
    let %0: u64 = n
    let %1: bool = %0 == 0u64
    if %1 {
        let %2: u32 = x[0u64]
        sum = %2
    } else {
        let %3: bool = %0 == 1u64
        if %3 {
            let %4: u32 = x[5u64]
            sum = %4
        } else {
            sum = 9u32
        }
    }
    let %5: u32 = sum
    out[0u64] = %5
    ");
}

#[test]
fn small_arrays_end_up_in_registers() {
    assert_snapshot!(simplified("small[0] = x[0] small[1] = 5 out[0] = small[0] + small[1]"), @"
    let %0: u32 = x[0u64]
    let %1: u32 = %0 + 5u32
    out[0u64] = %1
    ");
    assert!(simplified("for 'a i in 0..4 { small[i] = x[i] } out[0] = small[1]").contains("unroll 4"));
    assert!(!simplified("for 'a i in 0..4 { small[i] = x[i] } out[0] = small[n]").contains("unroll"));
}

#[test]
fn what_only_feeds_itself_is_dead() {
    assert_eq!(simplified("sum = 0 for 'a i in 0..len { sum = sum + x[i] small[i] = sum }"), "");
}
