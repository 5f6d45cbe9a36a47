//! What the names in a pattern mean, whatever the case of their letters.

mod caps_variant_no_eq {
    use oxcl::prelude::*;

    #[device]
    #[derive(Clone, Copy)]
    enum Axis {
        X,
        Y,
        Z,
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        let a = [Axis::X, Axis::Y, Axis::Z][x as usize % 3];
        match a {
            Axis::X => 1,
            Axis::Y => 2,
            Axis::Z => 3,
        }
    }
}

mod const_pattern_int_mixed_case {
    use oxcl::prelude::*;

    const Limit: u32 = 3;

    #[device]
    pub fn case(x: u32) -> u32 {
        match x {
            Limit => 1,
            _ => 2,
        }
    }
}

mod const_pattern_module_mixed_case {
    use oxcl::prelude::*;

    mod ffi {
        pub const Mode_Fast: u32 = 1;
        pub const Mode_Exact: u32 = 2;
    }

    #[device]
    pub fn case(x: u32) -> u32 {
        match x {
            ffi::Mode_Fast => 10,
            ffi::Mode_Exact => 20,
            _ => 0,
        }
    }
}

mod const_pattern_struct_mixed_case {
    use oxcl::prelude::*;

    #[device]
    #[derive(PartialEq, Eq, Clone, Copy)]
    struct P(u32, u32);
    const Origin: P = P(0, 0);

    #[device]
    pub fn case(x: u32) -> u32 {
        match P(x, 0) {
            Origin => 1,
            _ => 2,
        }
    }
}

mod variant_renamed_import {
    use oxcl::prelude::*;

    #[device]
    #[derive(Clone, Copy)]
    enum Side {
        Left,
        Right,
    }
    use Side::{Left as Right, Right as Left};

    #[device]
    pub fn case(x: u32) -> u32 {
        let s = if x > 1 { Side::Left } else { Side::Right };
        match s {
            Left => 1,
            Right => 2,
        }
    }
}

mod lower_case_constants {
    use oxcl::prelude::*;

    const eps: u32 = 3;
    const limit: u32 = 2;
    static table: [u32; 2] = [5, 6];

    #[device]
    pub fn case(x: u32) -> u32 {
        let found = match x {
            limit => limit * 100,
            Other => Other + 1,
        };
        found + eps + table[x as usize % 2]
    }
}

mod constants_among_alternatives {
    use oxcl::prelude::*;

    const low: u32 = 1;
    const High: u32 = 5;

    #[device]
    pub fn case(x: u32) -> u32 {
        match (x, x + 1) {
            (low | High, n) if n > 2 => n * 10,
            (n, low) | (n, High) => n + 7,
            _ => 0,
        }
    }
}

mod renamed_tuple_and_struct_variants {
    use oxcl::prelude::*;

    #[device]
    #[derive(Clone, Copy)]
    enum Shape {
        Disc(u32),
        Bar(u32),
        Cube { side: u32 },
        Ball { side: u32 },
    }
    use Shape::{Ball as Cube, Bar as Disc, Cube as Ball, Disc as Bar};

    #[device]
    pub fn case(x: u32) -> u32 {
        let shapes = [Disc(x), Shape::Disc(x), Cube { side: x }, Shape::Cube { side: x }];
        let number = |shape| match shape {
            Disc(n) => n + 10,
            Bar(n) => n + 20,
            Cube { side } => side + 30,
            Ball { side } => side + 40,
        };
        number(shapes[x as usize % 4]) + Some(x).map(Bar).map_or(0, number) * 100
    }
}

mod prelude_variants_swapped {
    use oxcl::prelude::*;

    use Result::{Err as Ok, Ok as Err};

    #[device]
    pub fn case(x: u32) -> u32 {
        let found: Result<u32, u32> = if x > 2 { Ok(x) } else { Err(x + 10) };
        let (Ok(n) | Err(n)) = found;
        n + found.is_ok() as u32 * 100
            + match found {
                Ok(_) => 1000,
                Err(_) => 2000,
            }
    }
}

mod generic_unit_variant_at_another_type {
    use oxcl::prelude::*;

    #[device]
    #[derive(Clone, Copy, PartialEq)]
    enum Slot<T> {
        Empty,
        Full(T),
    }
    use Slot::*;

    #[device]
    pub fn case(x: u32) -> u32 {
        let narrow = if x > 3 { Full(x as u8) } else { Empty };
        let wide: Slot<u32> = match &narrow {
            Empty => Empty,
            Full(n) => Full(*n as u32),
        };
        (wide == Empty) as u32 + 2 * (wide == Full(x)) as u32
    }
}

mod capitalised_binding {
    use oxcl::prelude::*;

    #[device]
    pub fn case(x: u32) -> u32 {
        match Some(x) {
            Some(Found) if Found > 2 => Found * 2,
            Rest => Rest.unwrap_or(0),
        }
    }
}

agree! {
    caps_variant_no_eq
    const_pattern_int_mixed_case
    const_pattern_module_mixed_case
    const_pattern_struct_mixed_case
    variant_renamed_import
    lower_case_constants
    constants_among_alternatives
    renamed_tuple_and_struct_variants
    prelude_variants_swapped
    generic_unit_variant_at_another_type
    capitalised_binding
}
