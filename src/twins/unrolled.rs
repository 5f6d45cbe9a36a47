//! Loops whose counter is a constant in each turn, for the entries that work on lanes, fields or elements.

oxcl_macro::library! {
    impl free {
        fn in_turn(count: usize, first: _, f: _) -> _ { if count == 0 { first } else { f(in_turn(count - 1, first, f), count - 1) } }

        // It does not start from zero, which would lose the sign of -0.0.
        fn sum_in_turn(count: usize, term: _) -> _ { in_turn(count - 1, term(0usize), |sum, i| checked(sum + term(i + 1))) }

        // The numbers below four but one.
        fn three_others(own: usize) -> _ { ((own == 0) as usize, 1 + (own <= 1) as usize, 2 + (own <= 2) as usize) }
    }
}
