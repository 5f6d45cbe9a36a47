//! Blocks, branches, loops, jumps and closures.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::visit::Visit;
use syn::{BinOp, Block, Expr, Item, Pat, Stmt};

use super::coercion::{TargetId, Use};
use super::expr::{optional, start_of, ungrouped};
use super::operator::operands;
use super::pattern::{Binding, Questions};
use super::types::{Known, TypeCheck};
use super::{Walked, Walker, registry};
use crate::device::is_mark;
use crate::device::module::Module;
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
fn nested_item(item: &Item, module: Option<&Module>) -> TokenStream {
    let attributes = match item {
        Item::Fn(syn::ItemFn { attrs, .. })
        | Item::Struct(syn::ItemStruct { attrs, .. })
        | Item::Enum(syn::ItemEnum { attrs, .. })
        | Item::Trait(syn::ItemTrait { attrs, .. })
        | Item::Impl(syn::ItemImpl { attrs, .. })
        | Item::Macro(syn::ItemMacro { attrs, ident: Some(_), .. }) => attrs,
        _ => return quote!(#item),
    };
    let (oxcl, is_const) = (root::oxcl(), matches!(item, Item::Fn(function) if function.sig.constness.is_some()));
    // A `const fn` here usually fills a table on the host, where it may do what no device can.
    if is_const || attributes.iter().any(is_mark) { quote!(#item) } else { quote!(#[#oxcl::device(#module)] #item) }
}

impl Walker {
    pub(super) fn refuse_cfg(&mut self, attributes: &[syn::Attribute]) {
        if let Some(cfg) = attributes.iter().find(|attribute| crate::cfg::condition(&attribute.meta).is_some()) {
            self.error(
                cfg,
                "`#[cfg]` is not supported in this position on a device; use `if cfg!(..)`, or two functions",
            );
        }
    }

    pub(super) fn block(&mut self, block: &Block, used: Use<'_>) -> Walked {
        match used {
            Use::Plain => self.joined(used, |this, used| this.statements(block, used)),
            _ => self.statements(block, used),
        }
    }

    fn statements(&mut self, block: &Block, used: Use<'_>) -> Walked {
        let (mark, outer) = (self.scopes.mark(), std::mem::take(&mut self.hoisted));
        let has_items = self.scopes.enter_items(&block.stmts);
        let (mut trees, mut tail, mut probes, mut known) = (Vec::new(), None, TokenStream::new(), Known::Settled);
        for (position, statement) in block.stmts.iter().enumerate() {
            let is_last = position + 1 == block.stmts.len();
            let (walked, ends) = match statement {
                Stmt::Item(item) => {
                    probes.extend(nested_item(item, self.module.as_ref()));
                    continue;
                }
                Stmt::Expr(Expr::Verbatim(nothing), _) if nothing.is_empty() => continue,
                Stmt::Local(local) => (self.let_statement(local), true),
                Stmt::Expr(expr, semicolon) => {
                    let ends = semicolon.is_some() || !is_last;
                    (self.expr_for(expr, if ends { Use::Uncoerced } else { used }), ends)
                }
                Stmt::Macro(syn::StmtMacro { attrs, mac, semi_token }) => {
                    let (ends, call) =
                        (semi_token.is_some() || !is_last, syn::ExprMacro { attrs: attrs.clone(), mac: mac.clone() });
                    (self.expr_for(&Expr::Macro(call), if ends { Use::Uncoerced } else { used }), ends)
                }
            };
            let Walked { tree, probe, .. } = walked;
            probes.extend(self.hoisted.drain(..));
            probes.extend(if ends { quote!(#probe;) } else { probe });
            if ends { trees.push(tree) } else { (tail, known) = (Some(tree), walked.known) }
        }
        if let (Use::Coerced(target), None) = (used, &tail) {
            self.coerce(Walked::new(quote!(), quote!(), known), target);
        }
        if has_items {
            self.scopes.leave_items();
        }
        self.scopes.release(mark);
        self.hoisted = outer;
        let tail = optional(tail.as_ref());
        self.walked(block.brace_token.span.open(), quote!(Block(&[#(#trees),*], #tail)), quote!(({ #probes })), known)
    }

    fn let_statement(&mut self, local: &syn::Local) -> Walked {
        self.refuse_cfg(&local.attrs);
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&*typed.ty)),
            pattern => (pattern, None),
        };
        ty.into_iter().for_each(|ty| TypeCheck(self).visit_type(ty));
        let value = local.init.as_ref().map(|init| match ty {
            Some(ty) if !binds_by_reference(pattern) => self.coerced_to(&init.expr, Known::of_type(ty)),
            _ => self.expr(&init.expr),
        });
        let known = ty.map_or_else(|| value.as_ref().map_or(Known::Other, |value| value.known), Known::of_type);
        let (init, ty) = (optional(value.as_ref().map(|value| &value.tree)), ty.map(|ty| quote!(: #ty)));
        let (kind, probe) =
            match (value.map(|value| value.probe), local.init.as_ref().and_then(|init| init.diverge.as_ref())) {
                (Some(mut value), Some((_, otherwise))) => {
                    let Walked { tree: otherwise, probe: leave, .. } = self.expr_for(otherwise, Use::Uncoerced);
                    let mut questions = Questions::default();
                    let tree = self.pattern(pattern, &mut questions);
                    if ty.is_some() {
                        value = quote!(({ let __typed #ty = #value; __typed }));
                    }
                    let value = questions.after(value);
                    (quote!(Declare(&#tree, #init, Some(&#otherwise))), quote!(let (#pattern) = #value else { #leave }))
                }
                (value, _) => {
                    let (Binding { tree, probe, then }, value) =
                        (self.binding(pattern, known), value.map(|value| quote!(= #value)));
                    (quote!(Declare(&#tree, #init, None)), quote!(let #probe #ty #value; #then))
                }
            };
        self.walked(local.let_token.span, kind, probe, Known::Settled)
    }

    /// A condition, whose names stay in scope.
    fn condition(&mut self, condition: &Expr) -> Walked {
        let (kind, probe) = match condition {
            Expr::Let(syn::ExprLet { pat, expr, .. }) => {
                let (Walked { tree, probe, .. }, mut questions) = (self.expr(expr), Questions::default());
                let pattern = self.pattern(pat, &mut questions);
                let probe = questions.after(probe);
                (quote!(Let(&#pattern, &#tree)), quote!(let #pat = #probe))
            }
            Expr::Binary(both) if has_let(condition) => {
                let (Walked { tree: a, probe: first, .. }, Walked { tree: b, probe: second, .. }) =
                    (self.condition(&both.left), self.condition(&both.right));
                (quote!(And(&#a, &#b)), quote!(#first && #second))
            }
            _ => return self.expr_for(condition, Use::Uncoerced),
        };
        self.walked(start_of(condition), kind, probe, Known::Other)
    }

    /// A labelled block, an `if`, a `match` or a `loop`: what gets its value from one of several places.
    pub(super) fn branching(&mut self, at: Span, expr: &Expr, used: Use<'_>) -> Walked {
        let mark = self.scopes.mark();
        let target = if let Use::Coerced(target) = used { Some(target) } else { None };
        let (kind, probe) = match expr {
            Expr::Block(syn::ExprBlock { label, block, .. }) => {
                let id = self.scopes.enter_label(label.as_ref(), false, target);
                let Walked { tree, probe, .. } = self.block(block, used);
                self.scopes.leave_label();
                (quote!(Labelled(#id, &#tree)), quote!(#label { #probe }))
            }
            Expr::If(branch) => {
                let Walked { tree: condition, probe: test, .. } = self.condition(&branch.cond);
                let Walked { tree, probe, .. } = self.block(&branch.then_branch, used);
                self.scopes.release(mark);
                let otherwise = branch.else_branch.as_ref().map(|(_, otherwise)| self.expr_for(otherwise, used));
                let rest = otherwise.as_ref().map(|Walked { probe, .. }| quote!(else { #probe }));
                let otherwise = optional(otherwise.as_ref().map(|otherwise| &otherwise.tree));
                (quote!(If(&#condition, &#tree, #otherwise)), quote!(if #test { #probe } #rest))
            }
            Expr::Match(choice) => {
                let (Walked { tree, probe, .. }, mut questions) = (self.expr(&choice.expr), Questions::default());
                let (arms, probes): (Vec<_>, Vec<_>) =
                    choice.arms.iter().map(|arm| self.arm(arm, &mut questions, used)).unzip();
                let probe = questions.after(probe);
                (quote!(Match(&#tree, &[#(#arms),*])), quote!(match #probe { #(#probes,)* }))
            }
            Expr::Loop(syn::ExprLoop { label, body, .. }) => self.repeat(label.as_ref(), None, body, target),
            _ => return self.expr(expr),
        };
        self.scopes.release(mark);
        self.walked(at, kind, quote!((#probe)), Known::Other)
    }

    /// The kind and the probe of a loop without a value, a jump or a closure, if it is one.
    pub(super) fn control(&mut self, expr: &Expr) -> Option<(TokenStream, TokenStream)> {
        let mark = self.scopes.mark();
        let both =
            |value: Option<Walked>| (optional(value.as_ref().map(|value| &value.tree)), value.map(|value| value.probe));
        let (kind, probe) = match expr {
            Expr::While(syn::ExprWhile { label, cond, body, .. }) => {
                self.repeat(label.as_ref(), Some(cond), body, None)
            }
            Expr::ForLoop(each) => self.for_loop(each),
            Expr::Break(syn::ExprBreak { label, expr, .. }) => {
                let (id, target) = self.scopes.target(label.as_ref());
                let used = target.map_or(Use::Uncoerced, Use::Coerced);
                if let (Some(target), None) = (target, expr) {
                    self.coerce(Walked::new(quote!(), quote!(), Known::Settled), target);
                }
                let (tree, probe) = both(expr.as_deref().map(|value| self.expr_for(value, used)));
                (quote!(Break(#id, #tree)), quote!(break #label #probe))
            }
            Expr::Continue(syn::ExprContinue { label, .. }) => {
                let (id, _) = self.scopes.target(label.as_ref());
                (quote!(Continue(#id)), quote!(continue #label))
            }
            Expr::Return(leave) => {
                let (tree, probe) = both(leave.expr.as_deref().map(|value| self.coerced_to(value, self.result)));
                (quote!(Return(#tree)), quote!(return #probe))
            }
            Expr::Closure(closure) if closure.asyncness.is_none() => self.closure(closure),
            _ => return None,
        };
        self.scopes.release(mark);
        Some((kind, quote!((#probe))))
    }

    /// `value?`
    pub(super) fn attempt(&mut self, at: Span, attempt: &syn::ExprTry) -> Walked {
        let (Walked { tree, probe, .. }, slot) = (self.expr(&attempt.expr), self.slot());
        let fact = self.optional_fact(operands("From", &quote!(#slot.conversion())));
        let probe = quote!((match __probe::Try::branch(#probe) {
            ::core::result::Result::Ok(__output) => __output,
            ::core::result::Result::Err(__residual) => return #slot.residual(__residual),
        }));
        self.walked(at, quote!(Try(&#tree, #fact)), probe, Known::Other)
    }

    fn arm(&mut self, arm: &syn::Arm, questions: &mut Questions, used: Use<'_>) -> (TokenStream, TokenStream) {
        self.refuse_cfg(&arm.attrs);
        let mark = self.scopes.mark();
        let (bindings, guard) = match &arm.pat {
            Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
            pattern => (pattern, None),
        };
        let pattern = match guard.map(|_| super::alternatives::at_top(bindings)).transpose() {
            Ok(spread) => self.pattern(spread.as_ref().unwrap_or(bindings), questions),
            Err(error) => self.error(bindings, error).tree,
        };
        let (guard, test) = guard.map(|guard| self.condition(guard)).map(|guard| (guard.tree, guard.probe)).unzip();
        let (guard, test) =
            (guard.map_or(quote!(None), |guard| quote!(Some(#guard))), test.map(|test| quote!(if #test)));
        let Walked { tree, probe, .. } = self.expr_for(&arm.body, used);
        self.scopes.release(mark);
        (quote!(Arm(#pattern, #guard, #tree)), quote!(#bindings #test => #probe))
    }

    fn repeat(
        &mut self,
        label: Option<&syn::Label>,
        condition: Option<&Expr>,
        body: &Block,
        target: Option<TargetId>,
    ) -> (TokenStream, TokenStream) {
        let id = self.scopes.enter_label(label, true, target);
        let condition = condition.map(|condition| self.condition(condition));
        let Walked { tree, probe, .. } = self.block(body, Use::Uncoerced);
        self.scopes.leave_label();
        let test = optional(condition.as_ref().map(|condition| &condition.tree));
        let head = condition.map_or(quote!(loop), |Walked { probe, .. }| quote!(while #probe));
        (quote!(Loop(#id, #test, &#tree)), quote!(#label #head { #probe }))
    }

    fn for_loop(&mut self, each: &syn::ExprForLoop) -> (TokenStream, TokenStream) {
        let Walked { tree: items, probe: mut source, .. } = self.expr(&each.expr);
        let (is_range, mut fact) = (matches!(ungrouped(&each.expr), Expr::Range(_)), quote!(None));
        if !is_range {
            let (slot, registry) = (self.slot(), registry());
            self.offers.push(quote!(#slot.own::<__probe::key::IntoIterator>().offer(#registry)));
            (source, fact) = (quote!(#slot.is(#source)), self.optional_fact(quote!(#slot.iterable())));
        }
        let (label, id) = (&each.label, self.scopes.enter_label(each.label.as_ref(), true, None));
        let Binding { tree: pattern, probe: bindings, then } =
            self.binding(&each.pat, if is_range { Known::Number } else { Known::Other });
        let Walked { tree, probe, .. } = self.block(&each.body, Use::Uncoerced);
        self.scopes.leave_label();
        (quote!(For(#id, &#pattern, &#items, &#tree, #fact)), quote!(#label for #bindings in #source { #then #probe }))
    }

    fn closure(&mut self, closure: &syn::ExprClosure) -> (TokenStream, TokenStream) {
        let syn::ExprClosure { lifetimes, capture, output, inputs, body, .. } = closure;
        self.scopes.enter_closure();
        inputs.iter().for_each(|input| self.refuse_cfg(pattern_attributes(input)));
        let inputs: Vec<_> = inputs.iter().map(|input| self.binding(input, Known::Other)).collect();
        let result = if let syn::ReturnType::Type(_, ty) = output { Known::of_type(ty) } else { Known::Other };
        let outer = std::mem::replace(&mut self.result, result);
        let Walked { tree, probe, .. } = self.coerced_to(body, result);
        self.result = outer;
        let ((captures, partial), moves) = (self.scopes.leave_closure(), capture.is_some());
        let (parameters, bindings, then) = (
            inputs.iter().map(|input| &input.tree),
            inputs.iter().map(|input| &input.probe),
            inputs.iter().map(|input| &input.then),
        );
        let closure = quote!(Closure {
            moves: #moves, captures: &[#(#captures),*], partial: &[#(#partial),*], parameters: &[#(#parameters),*], body: #tree
        });
        // Each closure is borrow-checked by itself, unless it too is dead.
        (quote!(Closure(&#closure)), quote!(#lifetimes #capture |#(#bindings),*| #output { loop {} #(#then)* #probe }))
    }
}

/// Whether a pattern has a `ref`, before which Rust coerces nothing.
fn binds_by_reference(pattern: &Pat) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_pat_ident(&mut self, name: &syn::PatIdent) {
            self.0 |= name.by_ref.is_some();
            syn::visit::visit_pat_ident(self, name);
        }
    }
    let mut finder = Finder(false);
    finder.visit_pat(pattern);
    finder.0
}

/// The attributes in front of a closure's parameter.
fn pattern_attributes(pattern: &Pat) -> &[syn::Attribute] {
    macro_rules! of {
        ($($kind:ident)*) => { match pattern { $(Pat::$kind(pattern) => &pattern.attrs,)* _ => &[] } };
    }
    of!(Ident Type Wild Tuple TupleStruct Struct Reference Slice Paren)
}
