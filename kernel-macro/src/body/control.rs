//! Blocks, branches, loops, jumps and closures.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit::Visit;
use syn::{BinOp, Block, Expr, Item, Pat, Stmt};

use super::expr::{optional, start_of, ungrouped};
use super::types::{self, Known, TypeCheck};
use super::{Walked, Walker, book};
use crate::root;

/// Whether a condition binds names, and so cannot be put in parentheses.
fn has_let(condition: &Expr) -> bool {
    match condition {
        Expr::Let(_) => true,
        Expr::Binary(syn::ExprBinary { left, op: BinOp::And(_), right, .. }) => has_let(left) || has_let(right),
        _ => false,
    }
}

/// An item inside a body is part of it, and needs no mark of its own.
fn nested_item(item: &Item) -> TokenStream {
    let attributes = match item {
        Item::Fn(syn::ItemFn { attrs, .. })
        | Item::Struct(syn::ItemStruct { attrs, .. })
        | Item::Enum(syn::ItemEnum { attrs, .. })
        | Item::Trait(syn::ItemTrait { attrs, .. })
        | Item::Impl(syn::ItemImpl { attrs, .. }) => attrs,
        _ => return quote!(#item),
    };
    let is_mark =
        |attribute: &syn::Attribute| attribute.path().segments.last().is_some_and(|last| last.ident == "device");
    let (oxcl, is_const) = (root::oxcl(), matches!(item, Item::Fn(function) if function.sig.constness.is_some()));
    // A `const fn` here usually fills a table on the host, where it may do what no device can.
    if is_const || attributes.iter().any(is_mark) { quote!(#item) } else { quote!(#[#oxcl::device] #item) }
}

impl Walker {
    pub(super) fn refuse_cfg(&mut self, attributes: &[syn::Attribute]) {
        if let Some(cfg) = attributes.iter().find(|attribute| attribute.path().is_ident("cfg")) {
            self.error(
                cfg,
                "`#[cfg]` is not supported in this position on a device; use `if cfg!(..)`, or two functions",
            );
        }
    }

    pub(super) fn block(&mut self, block: &Block, cast: Option<&TokenStream>) -> Walked {
        let (mark, outer) = (self.scopes.mark(), std::mem::take(&mut self.hoisted));
        let (mut trees, mut tail, mut probes) = (Vec::new(), None, TokenStream::new());
        for (position, statement) in block.stmts.iter().enumerate() {
            let is_last = position + 1 == block.stmts.len();
            let (Walked { tree, probe, .. }, ends) = match statement {
                Stmt::Item(item) => {
                    probes.extend(nested_item(item));
                    continue;
                }
                Stmt::Local(local) => (self.let_statement(local), true),
                Stmt::Expr(expr, semicolon) => {
                    let ends = semicolon.is_some() || !is_last;
                    (self.expr_under(expr, cast.filter(|_| !ends)), ends)
                }
                Stmt::Macro(call) => {
                    self.refuse_cfg(&call.attrs);
                    (self.macro_call(&call.mac), call.semi_token.is_some() || !is_last)
                }
            };
            probes.extend(self.hoisted.drain(..));
            probes.extend(if ends { quote!(#probe;) } else { probe });
            if ends { trees.push(tree) } else { tail = Some(tree) }
        }
        self.scopes.release(mark);
        self.hoisted = outer;
        let tail = optional(tail.as_ref());
        self.walked(
            block.brace_token.span.open(),
            quote!(Block(&[#(#trees),*], #tail)),
            quote!(({ #probes })),
            Known::Other,
        )
    }

    fn let_statement(&mut self, local: &syn::Local) -> Walked {
        self.refuse_cfg(&local.attrs);
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&*typed.ty)),
            pattern => (pattern, None),
        };
        ty.into_iter().for_each(|ty| TypeCheck(self).visit_type(ty));
        let mut value = local.init.as_ref().map(|init| self.expr(&init.expr));
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref()).map(|(_, otherwise)| &**otherwise);
        let (else_tree, else_probe) = self.optional_expr(otherwise);
        let known = ty.map_or_else(|| value.as_ref().map_or(Known::Other, |value| value.known), Known::of_type);
        let (mut tree, pattern) =
            if otherwise.is_some() { self.pattern(pattern) } else { self.binding(pattern, known) };
        if let (Some(value), true) = (&mut value, ty.is_some_and(types::is_reference) && !self.in_library) {
            let (slot, probe) = (self.slot(), &value.probe);
            let fact = self.fact(quote!(#slot.ty()));
            (tree, value.probe) = (quote!(Pat::Typed(&#tree, #fact)), quote!(#slot.is(#probe)));
        }
        let init = optional(value.as_ref().map(|value| &value.tree));
        let (ty, value) = (ty.map(|ty| quote!(: #ty)), value.map(|Walked { probe, .. }| quote!(= #probe)));
        let otherwise = else_probe.map(|otherwise| quote!(else { #otherwise }));
        self.walked(
            local.let_token.span,
            quote!(Declare(&#tree, #init, #else_tree)),
            quote!(let #pattern #ty #value #otherwise),
            Known::Other,
        )
    }

    /// A condition, whose names stay in scope.
    fn condition(&mut self, condition: &Expr) -> Walked {
        let (kind, probe) = match condition {
            Expr::Let(test) => {
                let (Walked { tree, probe, .. }, (pattern, bindings)) =
                    (self.expr(&test.expr), self.pattern(&test.pat));
                (quote!(Let(&#pattern, &#tree)), quote!(let #bindings = #probe))
            }
            Expr::Binary(both) if has_let(condition) => {
                let (Walked { tree: a, probe: first, .. }, Walked { tree: b, probe: second, .. }) =
                    (self.condition(&both.left), self.condition(&both.right));
                (quote!(And(&#a, &#b)), quote!(#first && #second))
            }
            _ => return self.expr(condition),
        };
        self.walked(start_of(condition), kind, probe, Known::Other)
    }

    /// The kind and the probe of an expression that steers control, if it is one.
    pub(super) fn control(&mut self, expr: &Expr, cast: Option<&TokenStream>) -> Option<(TokenStream, TokenStream)> {
        let mark = self.scopes.mark();
        let (kind, probe) = match expr {
            Expr::Block(syn::ExprBlock { label, block, .. }) => {
                let id = self.scopes.enter_label(label.as_ref(), false);
                let Walked { tree, probe, .. } = self.block(block, cast);
                self.scopes.leave_label();
                (quote!(Labelled(#id, &#tree)), quote!(#label { #probe }))
            }
            Expr::If(branch) => {
                let Walked { tree: condition, probe: test, .. } = self.condition(&branch.cond);
                let Walked { tree, probe, .. } = self.block(&branch.then_branch, None);
                self.scopes.release(mark);
                let (otherwise, rest) =
                    self.optional_expr(branch.else_branch.as_ref().map(|(_, otherwise)| &**otherwise));
                let rest = rest.map(|rest| quote!(else { #rest }));
                (quote!(If(&#condition, &#tree, #otherwise)), quote!(if #test { #probe } #rest))
            }
            Expr::Match(choice) => {
                let Walked { tree, probe, .. } = self.expr(&choice.expr);
                let (arms, probes): (Vec<_>, Vec<_>) = choice.arms.iter().map(|arm| self.arm(arm)).unzip();
                (quote!(Match(&#tree, &[#(#arms),*])), quote!(match #probe { #(#probes,)* }))
            }
            Expr::Loop(syn::ExprLoop { label, body, .. }) => self.repeat(label.as_ref(), None, body),
            Expr::While(syn::ExprWhile { label, cond, body, .. }) => self.repeat(label.as_ref(), Some(cond), body),
            Expr::ForLoop(each) => self.for_loop(each),
            Expr::Break(syn::ExprBreak { label, expr, .. }) => {
                let (id, (tree, probe)) = (self.scopes.target(label.as_ref()), self.optional_expr(expr.as_deref()));
                (quote!(Break(#id, #tree)), quote!(break #label #probe))
            }
            Expr::Continue(syn::ExprContinue { label, .. }) => {
                let id = self.scopes.target(label.as_ref());
                (quote!(Continue(#id)), quote!(continue #label))
            }
            Expr::Return(leave) => {
                let (tree, probe) = self.optional_expr(leave.expr.as_deref());
                (quote!(Return(#tree)), quote!(return #probe))
            }
            Expr::Try(attempt) => {
                let (Walked { tree, probe, .. }, slot, book) = (self.expr(&attempt.expr), self.slot(), book());
                self.offers.push(quote!(#slot.conversion().offer(#book)));
                let fact = self.optional_fact(quote!(#slot.error_type()));
                let probe = quote!(match __probe::Try::branch(#probe) {
                    ::core::result::Result::Ok(__output) => __output,
                    ::core::result::Result::Err(__residual) => return #slot.residual(__residual),
                });
                (quote!(Try(&#tree, #fact)), probe)
            }
            Expr::Closure(closure) if closure.asyncness.is_none() => self.closure(closure),
            _ => return None,
        };
        self.scopes.release(mark);
        Some((kind, quote!((#probe))))
    }

    fn arm(&mut self, arm: &syn::Arm) -> (TokenStream, TokenStream) {
        self.refuse_cfg(&arm.attrs);
        let mark = self.scopes.mark();
        let (pattern, guard) = match &arm.pat {
            Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
            pattern => (pattern, None),
        };
        let (pattern, bindings) = match guard.map(|_| super::alternatives::at_top(pattern)).transpose() {
            Ok(spread) => self.pattern(spread.as_ref().unwrap_or(pattern)),
            Err(error) => (self.error(pattern, error).tree, quote!(_)),
        };
        let (guard, test) = guard.map(|guard| self.condition(guard)).map(|guard| (guard.tree, guard.probe)).unzip();
        let (guard, test) =
            (guard.map_or(quote!(None), |guard| quote!(Some(#guard))), test.map(|test| quote!(if #test)));
        let Walked { tree, probe, .. } = self.expr(&arm.body);
        self.scopes.release(mark);
        (quote!(Arm(#pattern, #guard, #tree)), quote!(#bindings #test => #probe))
    }

    fn repeat(
        &mut self,
        label: Option<&syn::Label>,
        condition: Option<&Expr>,
        body: &Block,
    ) -> (TokenStream, TokenStream) {
        let id = self.scopes.enter_label(label, true);
        let condition = condition.map(|condition| self.condition(condition));
        let Walked { tree, probe, .. } = self.block(body, None);
        self.scopes.leave_label();
        let test = optional(condition.as_ref().map(|condition| &condition.tree));
        let head = condition.map_or(quote!(loop), |Walked { probe, .. }| quote!(while #probe));
        (quote!(Loop(#id, #test, &#tree)), quote!(#label #head { #probe }))
    }

    fn for_loop(&mut self, each: &syn::ExprForLoop) -> (TokenStream, TokenStream) {
        let Walked { tree: items, probe: mut source, .. } = self.expr(&each.expr);
        let is_range = matches!(ungrouped(&each.expr), Expr::Range(_));
        if !is_range {
            let (slot, book) = (self.slot(), book());
            self.offers.push(quote!(#slot.need::<__probe::key::IntoIterator>().offer(#book)));
            source = quote!(#slot.alone(#source));
        }
        let (label, id) = (&each.label, self.scopes.enter_label(each.label.as_ref(), true));
        let (pattern, bindings) = self.binding(&each.pat, if is_range { Known::Number } else { Known::Other });
        let Walked { tree, probe, .. } = self.block(&each.body, None);
        self.scopes.leave_label();
        (quote!(For(#id, &#pattern, &#items, &#tree)), quote!(#label for #bindings in #source { #probe }))
    }

    fn closure(&mut self, closure: &syn::ExprClosure) -> (TokenStream, TokenStream) {
        self.scopes.enter_closure();
        let (parameters, bindings): (Vec<_>, Vec<_>) =
            closure.inputs.iter().map(|input| self.binding(input, Known::Other)).unzip();
        let Walked { tree, probe, .. } = self.expr(&closure.body);
        let (captures, moves) = (self.scopes.leave_closure(), closure.capture.is_some());
        let syn::ExprClosure { lifetimes, capture, output, .. } = closure;
        (
            quote!(Closure(&Closure { moves: #moves, captures: &[#(#captures),*], parameters: &[#(#parameters),*], body: #tree })),
            // Each closure is borrow-checked by itself, unless it too is dead.
            quote!(#lifetimes #capture |#(#bindings),*| #output { loop {} #probe }),
        )
    }
}
