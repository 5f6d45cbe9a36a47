//! The typed, structured IR. This page is its specification.
//!
//! A [`Kernel`] describes one work-item. Every helper, closure and iterator has been inlined, and every aggregate has
//! been taken apart, so all that is left are numbers in three kinds of home:
//!
//! - A [`Value`] is defined once, by [`Stmt::Let`] or as the counter of a [`Stmt::For`]. It is visible from there to
//!   the end of its block. Operands are values or constants, never nested expressions.
//! - A [`Var`] is a mutable private number, read by [`Expr::Get`] and written by [`Stmt::Set`]. It has no declaration
//!   and lives for the whole work-item. Before its first write it holds an unspecified value, which may be copied but
//!   never decides anything.
//! - A [`Memory`] is an array. Distinct memories never overlap where one of them is written.
//!
//! Control flow is nested blocks. [`Stmt::Break`] and [`Stmt::Continue`] may name any enclosing label.
//!
//! Each statement has a [`StmtId`] of its own, which it keeps while passes move or edit it. A copy gets another from the
//! [`Renamer`]. So what an analysis found about a statement can be used after other passes have run.
//!
//! # Arithmetic
//!
//! Every operation means what it means in Rust without overflow checks: integers wrap, casts saturate, floats round
//! to nearest and are never fused unless [`Kernel::fast_math`] is set. `usize` is `U64` and `char` is `U32`.
//!
//! # Checks
//!
//! Nothing is checked implicitly. An access outside its memory, a division by zero and `MIN / -1` are undefined, and
//! lowering puts a [`Stmt::Check`] before each one that could happen, so none of them may move above a check or out of
//! a branch. An index is a value, so the copy that was checked is the copy that is used: a pass must never repeat a
//! load from a writable global or local memory, which another work-item may be changing.
//!
//! A failed check reports its [`Site`] and ends the work-item: it stores nothing more to an argument.
//!
//! # The grid
//!
//! A lowered kernel runs once for each work-item of the grid that was asked for, and asks about it with
//! [`Expr::Grid`]. Before it is written as C it is *bound*: a pass says which hardware thread runs which work-items,
//! by replacing each `Grid` with arithmetic on [`Expr::Thread`] and inputs, and guarding against padding. In a bound
//! kernel the first [`Kernel::rank`] words of each check are the id of its work-item, and a failed check ends the thread.

mod arena;
mod build;
mod effects;
mod expr;
pub mod fold;
pub mod interpret;
mod kernel;
pub mod mma;
mod outlive;
#[cfg(any(test, feature = "random"))]
mod parse;
mod rename;
mod stmt;
mod text;
mod types;
mod verify;
mod walk;

pub use arena::{Arena, Handle};
pub use build::Builder;
pub use effects::*;
pub use expr::*;
pub use kernel::*;
pub use outlive::keep_in_variables;
#[cfg(any(test, feature = "random"))]
pub use parse::parse;
pub use rename::Renamer;
pub use stmt::*;
pub use types::*;
pub use verify::verify;
pub use walk::*;
