//! What the macros' probes are made of. Users never see any of it.
//!
//! A macro sees tokens, not types, so it writes each body a second time as dead code: the *probe*. Whatever only rustc
//! knows passes there through a zero-sized [`Slot`], whose type rustc infers. After the probe, the slots' types are read
//! out as [`Fact`]s. Dead code is type-checked but neither borrow-checked nor run.
//!
//! | Question | Answered by |
//! |---|---|
//! | the type of a literal or cast | a slot (`slot`) |
//! | the value of a constant | a closure in a slot, run on the host (`constant`) |
//! | which function a call means | its *twin*: the same signature, returning a link to its facts (`link`, `free`) |
//! | which impl an operator means | the ids of its operands' types, in the [`Registry`] that impls enter (`impls`) |
//! | what a name in a pattern means | a second match, and the type of the constructor (`pattern`) |
//! | which `*` and `&` Rust adds | rustc's own autoderef, over a type that counts the steps (`adjust`) |
//! | whether a callee has a twin, in a marked module | tries that cannot fail to compile (`deferred`) |
//! | whether a method is that of num-traits or a namesake | the same tries, and then rustc's order of receivers (`contest`) |
//!
//! What reads a fact out is `#[inline(never)]`. It runs once, and inlining it only slows the user's release build.
//!
//! Several questions have a fallback, for types that lack a trait. An inherent method whose bounds fail is passed over by
//! method resolution, so the fallback is a method of the same name on [`NoOffer`] or behind a `Deref`.

mod adjust;
mod constant;
#[cfg(feature = "num-traits")]
pub mod contest;
mod deferred;
mod expanded;
mod foreign;
mod free;
mod given;
mod impls;
mod link;
mod pattern;
mod question;
mod receiver;
mod slot;

use std::sync::LazyLock;

pub use adjust::*;
pub use constant::Reading;
pub use deferred::*;
pub use expanded::*;
pub use foreign::*;
pub use free::*;
pub use given::*;
pub use impls::*;
pub use inventory::submit;
pub use link::*;
use oxcl_codegen::CompileError;
use oxcl_codegen::ir::{Kernel, Location};
use oxcl_codegen::lower::facts::Callee;
pub use oxcl_codegen::lower::facts::{Describe, Fact, Registry};
use oxcl_codegen::lower::{Entry, Library};
use oxcl_types::layout::Primitive;
pub use oxcl_types::layout::{Field, Layout};
pub use oxcl_types::{Adt, DeviceType, measure_enum};
pub use pattern::*;
pub use question::*;
pub use receiver::*;
pub use slot::*;

pub use crate::__unmarked_trait as unmarked_trait;
#[cfg(feature = "num-traits")]
pub use crate::twins::num_traits as by_bound;
pub use crate::twins::{by_path, in_scope as twins};

/// The traits that hold the fallbacks.
pub mod fallbacks {
    pub use super::{ByValue as _, FreeTwin as _, IndexedAfterCoercion as _, NoConstructor as _, NoImpl as _};
    pub use super::{Coercion as _, NoCoercion as _, NoOffer as _, PlainReceiver as _, ThroughBound as _};
    pub use super::{Dereferenced as _, Staying as _, UnmarkedLiteral as _, Unordered as _};
}

/// Everything that a function's tree names.
pub mod syntax {
    pub use core::option::Option::{None, Some};

    pub use oxcl_codegen::ir::{BinaryOp, CompareOp};
    pub use oxcl_codegen::syntax::*;
    pub use oxcl_types::adt::{MEMORY_ORDERING, OPTION, ORDERING, RESULT};
    pub use oxcl_types::layout::{Definition, Marked, Origin, Primitive, Variant, Visibility};
}

/// Enters a type, a function or an impl without generics in every registry.
pub struct Registration(pub fn(&mut Registry));

inventory::collect!(Registration);

/// Lowering recurses as deep as the kernel's calls nest. Only the pages that it touches cost memory.
const LOWERING_STACK_BYTES: usize = 256 << 20;

/// The IR of the kernel that `describe` describes, and the bytes of the constants that it names, once for each mention.
///
/// The outer error is a lack of memory.
pub(crate) fn lower(describe: Describe, entry: &Entry) -> crate::Result<(Result<Kernel, CompileError>, usize)> {
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| Library::new(crate::twins::sections()));
    let lower = || {
        let mut registry = Registry::default();
        Primitive::ALL.iter().for_each(|primitive| registry.learn(&primitive.layout()));
        [u128::layout(), i128::layout()].iter().for_each(|layout| registry.learn(layout));
        inventory::iter::<Registration>().for_each(|Registration(enter)| enter(&mut registry));
        oxcl_codegen::lower::learn_parameters(entry, &mut registry);
        match describe(&mut registry) {
            Callee::Function(facts) => oxcl_codegen::lower::lower(entry, &facts, &mut registry, &LIBRARY),
            _ => Err(CompileError::Unsupported { at: Location::default(), reason: "it does not compile".to_owned() }),
        }
    };
    std::thread::scope(|scope| {
        // A smaller stack would trade this error for an overflow.
        let running = oxcl_runtime::launch::with_host_memory(LOWERING_STACK_BYTES as u128, || {
            let compiler = std::thread::Builder::new().name("oxcl compiler".to_owned());
            compiler.stack_size(LOWERING_STACK_BYTES).spawn_scoped(scope, move || (lower(), constant::BYTES_READ.get()))
        })?;
        Ok(running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
