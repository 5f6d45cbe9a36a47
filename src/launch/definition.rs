//! A kernel at one choice of its generic arguments, as its macro describes it.
#![allow(missing_docs)]

use std::any::TypeId;

use oxcl_codegen::lower::Entry;
use oxcl_runtime::api::{Error, Result};

use super::argument::{Argument, Arguments};
use super::bound::Launch;
use super::bundle::{Described, Loan};
use super::grid::{Extent, Grid};
use super::host::Frame;
use super::lowered::Lowered;
use super::memo::Memo;
use super::plan::{self, SourceOptions};
use super::single::Residents;
use super::view::Layouts;
use oxcl_codegen::lower::facts::Describe;

/// The most work-items in a group. No device is known to allow more.
const MAX_GROUP: usize = 1 << 16;

/// What the macro reads off a kernel's header.
#[derive(Clone, Copy)]
pub struct Declaration {
    pub name: &'static str,
    /// Its row in a profile.
    pub label: &'static str,
    /// File, line and column.
    pub position: (&'static str, u32, u32),
    pub parameter_names: &'static [&'static str],
    /// The number of axes that the grid must have.
    pub rank: Option<u8>,
    pub group_size: Option<Grid>,
    pub fast_math: bool,
    pub race_free: bool,
    pub overflow_checks: bool,
    pub cache: &'static Cache,
}

/// The lowered forms of one kernel. It is a `static`, so every choice of generic arguments shares it.
pub struct Cache(Memo<Key, Result<Lowered>>);

impl Cache {
    #[expect(clippy::new_without_default, reason = "only a static holds one")]
    pub const fn new() -> Self {
        Self(Memo::new())
    }
}

#[derive(Clone, PartialEq)]
struct Key {
    instance: TypeId,
    shape: Shape,
}

/// What lowering needs to know besides the code.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Shape {
    /// `None` stands for the highest axis that the body names.
    pub rank: Option<u8>,
    pub group_size: Option<[u32; 3]>,
    pub overflow_checks: bool,
    pub residents: Residents,
    pub layouts: Layouts,
}

#[derive(Clone, Copy)]
pub struct Definition {
    pub(crate) declaration: Declaration,
    /// Tells apart the choices of generic arguments.
    instance: TypeId,
    describe: Describe,
    parameters: fn() -> Vec<Described>,
    pub(crate) work_item: fn(&Frame<'_>),
}

impl Definition {
    #[inline]
    pub fn new<P, W>(declaration: Declaration, describe: Describe, _parameters: P, _work_item: W) -> Self
    where
        P: Fn() -> Vec<Described> + Copy,
        W: Fn(&Frame<'_>) + Copy,
    {
        Self {
            declaration,
            instance: typeid::of::<W>(),
            describe,
            // SAFETY: the caller had a `P`.
            parameters: || unsafe { copy_of_empty::<P>() }(),
            // SAFETY: the caller had a `W`.
            work_item: |frame| unsafe { copy_of_empty::<W>() }(frame),
        }
    }

    /// # Safety
    ///
    /// The three descriptions must be of one body, and each argument bound by the marker that they use for it.
    #[inline]
    pub unsafe fn bind<const N: usize>(self, arguments: [Argument<'_>; N]) -> Launch<'_> {
        Launch::new(self, Arguments::new(arguments))
    }

    /// The same for a kernel with a parameter of several arguments.
    ///
    /// # Safety
    ///
    /// As for `bind`.
    pub unsafe fn bind_loan(self, loan: Loan<'_>) -> Launch<'_> {
        Launch { packed: loan.packed, ..Launch::new(self, Arguments::Many(loan.arguments)) }
    }

    /// What messages call each argument.
    pub(crate) fn argument_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (parameter, name) in (self.parameters)().iter().zip(self.declaration.parameter_names) {
            parameter.assembly.name_arguments(name, &mut names);
        }
        names
    }

    pub fn source(&self, options: &SourceOptions) -> Result<String> {
        let group_size = self.group_size(options.group_size)?;
        if let Some(rank @ (0 | 4..)) = options.rank {
            return Err(self.bad_grid(format!("a grid has one, two or three axes, not {rank}")));
        }
        let rank = options.rank.map(|rank| rank as u8).or(self.declaration.rank);
        let group_size = group_size.map(narrow);
        let (overflow_checks, residents, layouts) = (options.overflow_checks, Residents::default(), Layouts::default());
        plan::preview(self.lowered(Shape { rank, group_size, overflow_checks, residents, layouts })?, options)
    }

    /// The kernel's IR, which is made once for each shape.
    pub(crate) fn lowered(&self, shape: Shape) -> Result<&'static Lowered> {
        let Declaration { name, label, fast_math, cache, .. } = self.declaration;
        let lower = || {
            let Shape { rank, group_size, overflow_checks, residents, layouts } = shape;
            let (assemblies, parameters) = Described::join((self.parameters)());
            let parameters = layouts.mark(residents.mark(parameters));
            let entry = Entry { name, parameters, assemblies, rank, group_size, fast_math, overflow_checks };
            match Lowered::new(self.describe, entry, label, self.argument_names()) {
                Err(passing @ Error::OutOfMemory { .. }) => Err(passing),
                lasting => Ok(lasting),
            }
        };
        cache.0.get_or_try_make(&Key { instance: self.instance, shape }, lower)?.as_ref().map_err(Error::clone)
    }

    /// The declared group size, or else the one that was asked for.
    pub(crate) fn group_size(&self, asked: Option<Grid>) -> Result<Option<Extent>> {
        let checked = |size: Grid| match size.0 {
            Some(size) if (1..=MAX_GROUP).contains(&size.count()) => Ok(size),
            Some(size) => {
                Err(self.bad_grid(format!("the group size is {size}, but a group has 1 to {MAX_GROUP} work-items")))
            }
            None => Err(self.bad_grid("`..` is not a group size; give a number such as 256".to_owned())),
        };
        match (self.declaration.group_size.map(checked).transpose()?, asked.map(checked).transpose()?) {
            (Some(declared), Some(asked)) if declared.size != asked.size => {
                Err(self.bad_grid(format!("it declares the group size {declared}, so it cannot run with {asked}")))
            }
            (declared, asked) => Ok(declared.or(asked)),
        }
    }

    #[cold]
    pub(crate) fn bad_grid(&self, reason: String) -> Error {
        Error::Grid { kernel: self.declaration.name.to_owned(), reason }
    }
}

/// A checked group size, as the IR holds it.
pub(crate) fn narrow(group_size: Extent) -> [u32; 3] {
    group_size.size.map(|count| count as u32)
}

/// Makes a closure without data into a function pointer, even if it captures zero-sized markers.
///
/// # Safety
///
/// A value of the type must have existed.
#[inline]
unsafe fn copy_of_empty<F: Copy>() -> F {
    const {
        assert!(
            size_of::<F>() == 0,
            "a kernel uses a variable that it cannot capture: a closure, or one whose name starts with a capital"
        );
    }
    // SAFETY: a zero-sized `Copy` type has one value, and the caller says that it is inhabited.
    unsafe { std::mem::zeroed() }
}
