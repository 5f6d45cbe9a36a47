//! A kernel under both float rules, and what to do with a launch of it.

use oxcl::{Device, Explanation, Grid, Launch};

use crate::bench::Result;

/// Defines each kernel twice, as `exact::NAME` and as `fast::NAME` with `fast_math`.
macro_rules! with_and_without_fast_math {
    ($(fn $name:ident $parameters:tt $body:tt)*) => {
        pub mod exact {
            use super::*;
            $(#[kernel] pub fn $name $parameters $body)*
        }

        pub mod fast {
            use super::*;
            $(#[kernel(fast_math)] pub fn $name $parameters $body)*
        }
    };
}

/// Runs one of the two on a grid, and describes what it ran if asked to.
macro_rules! launch {
    ($request:ident, $kernel:ident $arguments:tt, $grid:expr) => {
        match $request.math {
            crate::request::Math::Exact => $request.launch(exact::$kernel $arguments, $grid),
            crate::request::Math::Fast => $request.launch(fast::$kernel $arguments, $grid),
        }
    };
}

/// The rules for float arithmetic, which both sides follow.
#[derive(Clone, Copy, PartialEq)]
pub enum Math {
    Exact,
    Fast,
}

/// What to do with a launch of our kernel.
pub struct Request<'a> {
    pub math: Math,
    pub device: &'a Device,
    pub explains: bool,
    /// Is shown the launch, which then does not run.
    pub inspect: Option<Inspect<'a>>,
}

pub type Inspect<'a> = &'a dyn Fn(&Launch<'_>, Grid) -> Result<()>;

impl Request<'_> {
    pub fn launch(&self, launch: Launch<'_>, grid: impl Into<Grid>) -> Result<Option<Explanation>> {
        if let Some(inspect) = self.inspect {
            return inspect(&launch, grid.into()).map(|()| None);
        }
        if self.explains {
            return Ok(Some(launch.explain(self.device, grid)?));
        }
        launch.run(self.device, grid)?;
        Ok(None)
    }
}
