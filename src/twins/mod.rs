//! The parts of std and of other crates that devices run, and oxcl's own built-in functions.
//!
//! One entry in a `library!` gives both a function's twin, which lets a probe call it, and the code that lowering inlines
//! for it. To support another method, add it to the block of its type with std's exact signature.
//! The receiver and the block's bounds decide which of two methods rustc picks, so they must be the original's too.
//! `tests/language/twins/` writes a comparison with the real function from that signature.
//!
//! ```text
//! #[twins(Name)]              the trait of the twins, where a section has several blocks
//! #[inherent]                 the twins outrank users' traits: see `probe::Inherent`
//! #[borrowed(T: Bound)]       a copy of the block with this `where`, for types whose real methods take `&self`
//! #[imported]                 the twins take `self`, and yield to users' `&self` methods: see `probe::HasInherent`
//! #[bound]                    the twins are of a trait of num-traits: see `probe::contest`
//! #[from(module)]             where the real free functions are, if not in `real.rs`
//! impl<T> Section for Type {  or `impl Section` for code without twins; free functions are in `impl free`
//!     #[given(G)]             what the code cannot learn from its arguments: a `probe::Gives`; on a block, for all in it
//!     #[needs(S, key::K, R)]  a generic impl of the user's that the code may call
//!     #[real(F)]              for a free function that is not in `real.rs`, a `fn() -> TypeId` of the real one
//!     #[drains]               `&mut self`, but a temporary comes by value
//!     pub fn name(..) { .. }  `pub` gives it a twin; without a body it is the intrinsic of its name
//! }
//! ```
//!
//! rustc never checks the bodies. Lowering runs them on values, so they are typed dynamically:
//!
//! - A method is found by its name and the value that it is called on. Any other call is of a free function here, or else
//!   of an intrinsic (`lower/intrinsic.rs`); `native_min` is the IR's `min`.
//! - `own_nth(self, n)` and its kin call the user's override of that method of std's traits, and give `None` without one.
//! - A literal takes the type of what it meets, and is otherwise a `usize` or an `f64`. `like(0, x)` has the type of `x`.
//! - Operators wrap, and indices are not checked, except inside `checked(..)`, where they behave as in the user's code.
//! - A branch on a constant is lowered on one side only, and the other need not make sense for these types.
//! - A struct literal declares its struct, whose methods are the section of its name. `lower/foreign.rs` lists the entries
//!   that stand for its operators and conversions.
//! - `unsupported("..")` refuses the kernel.

use oxcl_codegen::syntax::Section;

macro_rules! modules {
    ($($(#[$cfg:meta])? $module:ident)*) => {
        /// The twins that a probe has in scope: those of inherent methods, and of the traits in std's prelude.
        pub mod in_scope {
            $(
                // Some modules have no twins.
                #[allow(unused_imports)]
                $(#[$cfg])?
                pub use super::$module::traits::*;
            )*
        }

        /// The twins for a path that names its trait, as in `Default::default()` or `Add::add`.
        #[allow(unused_imports, ambiguous_glob_reexports, reason = "only the traits are used")]
        pub mod by_path {
            $($(#[$cfg])? pub use super::$module::*;)*
            pub use super::operator::*;
        }

        pub(crate) fn sections() -> impl Iterator<Item = &'static Section> {
            [$($(#[$cfg])? $module::SECTIONS,)* #[cfg(feature = "num-traits")] num_traits::SECTIONS, operator::SECTIONS].into_iter().flatten()
        }
    };
}

mod adapter;
mod array;
mod atomic;
mod builtin;
mod cell;
mod character;
#[cfg(feature = "num-complex")]
mod complex;
mod float;
#[cfg(feature = "__glam")]
mod glam_cast;
#[cfg(feature = "__glam")]
mod glam_mask;
#[cfg(feature = "__glam")]
mod glam_matrix;
#[cfg(feature = "__glam")]
mod glam_quat;
#[cfg(feature = "__glam")]
mod glam_vector;
#[cfg(feature = "half")]
mod half;
mod integer;
mod iterator;
mod kinds;
#[cfg(feature = "libm")]
mod libm;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "nalgebra")]
mod nalgebra_square;
#[cfg(feature = "ndarray")]
mod ndarray;
mod non_zero;
#[cfg(feature = "num-traits")]
pub mod num_traits;
mod operator;
mod option;
mod overflow;
mod protocol;
mod range;
pub(crate) mod real;
mod result;
mod search;
mod sequence;
mod slice;
mod source;
mod stateful;
mod unrolled;
mod value;
mod vector;
mod wide;
mod window;
mod wrapping;

modules! {
    adapter array atomic builtin cell character float integer iterator non_zero option overflow protocol range result search
    sequence slice source stateful unrolled value vector wide window wrapping
    #[cfg(feature = "__glam")] glam_cast
    #[cfg(feature = "__glam")] glam_mask
    #[cfg(feature = "__glam")] glam_matrix
    #[cfg(feature = "__glam")] glam_quat
    #[cfg(feature = "__glam")] glam_vector
    #[cfg(feature = "half")] half
    #[cfg(feature = "libm")] libm
    #[cfg(feature = "nalgebra")] nalgebra
    #[cfg(feature = "nalgebra")] nalgebra_square
    #[cfg(feature = "num-complex")] complex
    #[cfg(feature = "ndarray")] ndarray
}
