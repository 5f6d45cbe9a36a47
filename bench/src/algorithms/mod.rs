//! `oxcl::algo` beside other libraries.

use crate::bench::{Bench, Result};

pub fn run(_: &mut Bench) -> Result<()> {
    Err("there is no benchmark of the algorithms yet".into())
}
