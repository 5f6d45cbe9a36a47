//! Finds each use, in a closure's body, of a variable from outside it.

use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprLit, ExprMethodCall, Ident, Lit, Token, UnOp, parse_quote};

use crate::body::colour;
use crate::body::macros::matches_inputs;
use crate::kernel::definition::parenthesise_fragments;

/// One use of an outside variable, or of a field of one.
pub(super) struct Use {
    pub root: Ident,
    /// The variable, then each field or `*`.
    pub path: Vec<String>,
    pub access: Access,
    pub role: Role,
    pub demand: Option<Demand>,
}

/// What is done to the place itself.
#[derive(Clone, PartialEq)]
pub(crate) enum Demand {
    /// An index that is no range.
    Element,
    /// A range, with whether it has a start, has an end, and includes that.
    Range(bool, bool, bool),
    /// A method, with its number of arguments.
    Method(Ident, usize),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
    Atomic,
}

/// Where the place stands in its expression.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// `place`
    Whole,
    /// `place[..]`
    Indexed,
    /// `&place`
    Borrowed,
    /// `place.method(..)`
    Receiver,
}

/// Methods of slices and images that take `&mut self`, besides those that end in `_mut` or start with `sort`.
const MUTATORS: &[&str] =
    &["swap", "fill", "fill_with", "reverse", "copy_from_slice", "clone_from_slice", "copy_within", "write"];

const ORDERINGS: &[&str] = &["Relaxed", "Acquire", "Release", "AcqRel", "SeqCst"];

/// Methods of std whose last argument is a function. A closure cannot be captured, so a name there is an item.
#[rustfmt::skip]
const ADAPTERS: &[&str] = &[
    "all", "and_then", "any", "filter", "filter_map", "find", "find_map", "flat_map", "fold", "for_each", "inspect",
    "is_none_or", "is_some_and", "map", "map_err", "map_or", "map_or_else", "map_while", "max_by", "max_by_key",
    "min_by", "min_by_key", "or_else", "position", "reduce", "rposition", "scan", "skip_while", "sort_by",
    "sort_by_key", "sort_unstable_by", "sort_unstable_by_key", "take_while", "try_fold", "unwrap_or_else",
];

/// Calls `found` on each use, in the order of the source. It returns whether it changed the expression.
pub(super) fn walk(body: &mut Expr, found: &mut dyn FnMut(&mut Expr, &Use) -> bool) {
    Walker { bound: Vec::new(), found, changes: 0, demand: None }.visit_expr_mut(body);
}

struct Walker<'a> {
    /// The body's own variables that are in scope.
    bound: Vec<Ident>,
    found: &'a mut dyn FnMut(&mut Expr, &Use) -> bool,
    changes: usize,
    /// What is done to the next place.
    demand: Option<Demand>,
}

impl Walker<'_> {
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.bound.len();
        visit(self);
        self.bound.truncate(outer);
    }

    fn binds(&self, name: &Ident) -> bool {
        self.bound.iter().any(|bound| bound == name && colour(bound) == colour(name))
    }

    /// The root and steps of `expr`, if it is an outside variable followed by fields and dereferences.
    fn outside_path(&self, expr: &Expr) -> Option<(Ident, Vec<String>)> {
        let (base, step) = match expr {
            Expr::Path(path) => {
                let name = path.path.get_ident().filter(|name| path.qself.is_none() && !self.binds(name))?;
                let is_item = name.to_string().starts_with(char::is_uppercase);
                return (!is_item).then(|| (name.clone(), vec![name.to_string()]));
            }
            Expr::Paren(paren) => (&paren.expr, None),
            Expr::Field(field) => (&field.base, Some(field.member.to_token_stream().to_string())),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => (&unary.expr, Some("*".to_owned())),
            _ => return None,
        };
        let (root, mut path) = self.outside_path(base)?;
        path.extend(step);
        Some((root, path))
    }

    /// Visits an expression whose storage is used with `access`.
    fn place(&mut self, expr: &mut Expr, access: Access, role: Role) {
        let demand = self.demand.take();
        if let Some((root, path)) = self.outside_path(expr) {
            self.changes += usize::from((self.found)(expr, &Use { root, path, access, role, demand }));
            return;
        }
        match expr {
            Expr::Index(index) => {
                self.demand = Some(match &*index.index {
                    Expr::Range(range) => {
                        let is_closed = matches!(range.limits, syn::RangeLimits::Closed(_));
                        Demand::Range(range.start.is_some(), range.end.is_some(), is_closed)
                    }
                    _ => Demand::Element,
                });
                self.place(&mut index.expr, access, Role::Indexed);
                self.visit_expr_mut(&mut index.index);
            }
            Expr::Field(field) => self.place(&mut field.base, access, role),
            Expr::Paren(paren) => self.place(&mut paren.expr, access, role),
            // The left of a destructuring assignment.
            Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. })
                if access == Access::Write && role == Role::Whole =>
            {
                elems.iter_mut().for_each(|part| self.place(part, access, role));
            }
            _ => self.value(expr),
        }
    }

    /// Visits an expression that is not itself a place in an outside variable.
    fn value(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Assign(assign) => {
                self.place(&mut assign.left, Access::Write, Role::Whole);
                self.visit_expr_mut(&mut assign.right);
            }
            Expr::Binary(binary) if assigns(binary.op) => {
                self.place(&mut binary.left, Access::Write, Role::Whole);
                self.visit_expr_mut(&mut binary.right);
            }
            Expr::Reference(reference) => {
                let access = if reference.mutability.is_some() { Access::Write } else { Access::Read };
                self.place(&mut reference.expr, access, Role::Borrowed);
            }
            Expr::MethodCall(call) => {
                let access = receiver_access(call);
                self.demand = Some(Demand::Method(call.method.clone(), call.args.len()));
                self.place(&mut call.receiver, access, Role::Receiver);
                let takes_function = ADAPTERS.iter().any(|adapter| call.method == adapter);
                let names_function = takes_function && matches!(call.args.last(), Some(Expr::Path(_)));
                let values = call.args.len() - usize::from(names_function);
                call.args.iter_mut().take(values).for_each(|argument| self.visit_expr_mut(argument));
            }
            Expr::Call(call) if matches!(*call.func, Expr::Path(_)) => {
                call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            }
            Expr::Let(binding) => {
                self.visit_expr_mut(&mut binding.expr);
                self.visit_pat_mut(&mut binding.pat);
            }
            Expr::If(branch) => {
                self.scoped(|walker| {
                    walker.visit_expr_mut(&mut branch.cond);
                    walker.visit_block_mut(&mut branch.then_branch);
                });
                branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
            }
            Expr::ForLoop(turns) => {
                self.visit_expr_mut(&mut turns.expr);
                self.scoped(|walker| {
                    walker.visit_pat_mut(&mut turns.pat);
                    walker.visit_block_mut(&mut turns.body);
                });
            }
            Expr::While(_) | Expr::Closure(_) => self.scoped(|walker| visit_mut::visit_expr_mut(walker, expr)),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    /// The arguments of `println!`, `assert!` and their kin, with the variables that a format string names.
    fn macro_arguments(&mut self, arguments: &mut Punctuated<Expr, Token![,]>) {
        let mut named = Vec::new();
        for argument in arguments.iter_mut() {
            parenthesise_fragments(argument);
            match argument {
                Expr::Assign(assign) => {
                    named.push(assign.left.to_token_stream().to_string());
                    self.visit_expr_mut(&mut assign.right);
                }
                _ => self.visit_expr_mut(argument),
            }
        }
        for argument in arguments.iter() {
            let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = argument else { continue };
            for mut name in names_in_format(&text.value()).into_iter().filter(|name| !named.contains(&name.to_string()))
            {
                name.set_span(text.span());
                self.visit_expr_mut(&mut parse_quote!(#name));
            }
        }
    }
}

impl VisitMut for Walker<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.place(expr, Access::Read, Role::Whole);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.scoped(|walker| visit_mut::visit_block_mut(walker, block));
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|walker| visit_mut::visit_arm_mut(walker, arm));
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        self.bound.push(binding.ident.clone());
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let before = self.changes;
        let is = |name: &str| call.path.segments.last().is_some_and(|last| last.ident == name);
        let rewritten = if is("matches") {
            let Ok((mut value, mut pattern, mut guard)) = matches_inputs.parse2(call.tokens.clone()) else { return };
            parenthesise_fragments(&mut value);
            self.visit_expr_mut(&mut value);
            self.scoped(|walker| {
                walker.visit_pat_mut(&mut pattern);
                guard.iter_mut().for_each(|guard| {
                    parenthesise_fragments(guard);
                    walker.visit_expr_mut(guard);
                });
            });
            let guard = guard.map(|guard| quote!(if #guard));
            quote!(#value, #pattern #guard)
        } else if is("cfg") || is("stringify") {
            return;
        } else {
            let Ok(mut arguments) = Punctuated::parse_terminated.parse2(call.tokens.clone()) else { return };
            self.macro_arguments(&mut arguments);
            arguments.into_token_stream()
        };
        // Otherwise the tokens stay, since `assert!` and `dbg!` print them.
        if self.changes != before {
            call.tokens = rewritten;
        }
    }
}

fn receiver_access(call: &ExprMethodCall) -> Access {
    let is_ordering = |argument: &Expr| match argument {
        Expr::Path(path) => {
            path.path.segments.last().is_some_and(|last| ORDERINGS.iter().any(|name| last.ident == name))
        }
        _ => false,
    };
    let name = call.method.to_string();
    if matches!(*call.receiver, Expr::Index(_)) && call.args.iter().any(is_ordering) {
        Access::Atomic
    } else if name.ends_with("_mut") || name.starts_with("sort") || MUTATORS.contains(&name.as_str()) {
        Access::Write
    } else {
        Access::Read
    }
}

fn assigns(op: BinOp) -> bool {
    use BinOp::*;
    let arithmetic = matches!(op, AddAssign(_) | SubAssign(_) | MulAssign(_) | DivAssign(_) | RemAssign(_));
    arithmetic || matches!(op, BitXorAssign(_) | BitAndAssign(_) | BitOrAssign(_) | ShlAssign(_) | ShrAssign(_))
}

/// The variables in `{name}` and `{:width$.precision$}`.
fn names_in_format(format: &str) -> Vec<Ident> {
    let unescaped = format.replace("{{", "");
    let mut names = Vec::new();
    for placeholder in unescaped.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)) {
        let (argument, style) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let counts = style.split_inclusive('$').filter_map(|part| part.strip_suffix('$'));
        let counts = counts.filter_map(|part| part.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
        let words = counts.map(|count| count.trim_start_matches('0')).chain([argument]);
        names.extend(words.filter_map(|word| syn::parse_str::<Ident>(word).ok()));
    }
    names
}
