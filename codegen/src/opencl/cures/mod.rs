//! What the C does only because some driver would otherwise get it wrong.

pub mod ending;
pub mod endless;
pub mod latches;
pub mod masked;
pub mod nesting;
pub mod peeling;
