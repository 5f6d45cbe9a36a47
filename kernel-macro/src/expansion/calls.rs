//! Finds the calls of users' macros that a device would run, in the order of the source, and replaces them.

use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Error, Expr, Item, Macro, Pat, Path, Stmt, Token, parse_quote_spanned};

use crate::body::macros::{Standard, matches_inputs, standard};
use crate::body::written::as_written;
use crate::imports::imports;
use crate::kernel::definition::Parenthesise;

pub(super) struct Call {
    pub callee: Callee,
    pub arguments: TokenStream,
    pub at: Span,
    /// The variables that have been declared since a local macro was.
    pub later_variables: Vec<Ident>,
}

pub(super) enum Callee {
    Marked(Path),
    Local(Rc<LocalMacro>),
}

/// A `macro_rules!` inside the body.
pub(super) struct LocalMacro {
    name: Ident,
    pub rules: TokenStream,
    /// The variables in scope at its definition, innermost last.
    pub variables: Vec<Ident>,
}

impl Callee {
    pub fn is(&self, other: &Self) -> bool {
        // `$crate` is spelled alike for every crate.
        let spelled = |path: &Path| {
            let origin = path.segments.first().filter(|first| first.ident == "$crate");
            (path.to_token_stream().to_string(), origin.map(|first| crate::body::colour(&first.ident)))
        };
        match (self, other) {
            (Self::Marked(own), Self::Marked(other)) => spelled(own) == spelled(other),
            (Self::Local(own), Self::Local(other)) => Rc::ptr_eq(own, other),
            _ => false,
        }
    }
}

/// Gives a call's expansion, or leaves the call as it is.
type Expand<'a> = &'a mut dyn FnMut(Call) -> syn::Result<Option<TokenStream>>;

pub(super) fn visit(body: &mut Block, parameters: &[Ident], expand: Expand<'_>) -> syn::Result<()> {
    let variables = parameters.to_vec();
    let mut calls = Calls { expand, variables, macros: Vec::new(), imports: Vec::new(), replaced: 0, error: None };
    calls.visit_block_mut(body);
    calls.error.map_or(Ok(()), Err)
}

struct Calls<'a> {
    expand: Expand<'a>,
    variables: Vec<Ident>,
    macros: Vec<Rc<LocalMacro>>,
    /// What the body's own `use` items call each path. A request stands outside the body.
    imports: Vec<(Ident, Vec<Ident>)>,
    replaced: usize,
    error: Option<Error>,
}

impl Calls<'_> {
    /// The parsed expansion of a call, if it has one yet.
    fn expansion<T>(&mut self, call: &mut Macro, parse: fn(ParseStream<'_>) -> syn::Result<T>) -> Option<T> {
        let local = self.macros.iter().rfind(|local| call.path.is_ident(&local.name)).cloned();
        if let (None, Some(standard)) = (&local, standard(&call.path)) {
            self.standard_arguments(call, standard);
            return None;
        }
        let later_variables = local.as_ref().map_or(&[][..], |local| &self.variables[local.variables.len()..]).to_vec();
        let callee = local.map_or_else(|| Callee::Marked(self.outside_path(&call.path)), Callee::Local);
        let at = call.path.segments.first()?.ident.span();
        let expansion = (self.expand)(Call { callee, arguments: call.tokens.clone(), at, later_variables });
        let parsed = expansion.and_then(|tokens| tokens.map(|tokens| parse.parse2(tokens)).transpose());
        parsed.map_err(|error| self.error.get_or_insert(error)).ok().flatten().inspect(|_| self.replaced += 1)
    }

    fn outside_path(&self, path: &Path) -> Path {
        let mut names = Vec::from_iter(path.segments.iter().map(|segment| segment.ident.clone()));
        for (name, imported) in self.imports.iter().rev().filter(|_| path.leading_colon.is_none()) {
            if names.first() == Some(name) {
                names.splice(..1, imported.iter().cloned());
            }
        }
        Path { leading_colon: path.leading_colon, segments: names.into_iter().map(syn::PathSegment::from).collect() }
    }

    /// The tokens stay unless a call among them is replaced, since `assert!` and `dbg!` print them.
    fn standard_arguments(&mut self, call: &mut Macro, standard: Standard) {
        let before = self.replaced;
        let tokens = match standard {
            Standard::Opaque => return,
            Standard::Matches => {
                let Ok((mut value, mut pattern, mut guard)) = call.parse_body_with(matches_inputs) else { return };
                self.visit_pat_mut(&mut pattern);
                guard.iter_mut().chain([&mut value]).for_each(|part| self.visit_argument(part));
                let guard = guard.map(|guard| quote!(if #guard));
                quote!(#value, #pattern #guard)
            }
            Standard::Evaluating => {
                let Ok(mut arguments) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) else {
                    return;
                };
                if arguments.len() == 1
                    && call.path.segments.last().is_some_and(|last| last.ident.to_string().ends_with("assert"))
                {
                    let message = format!("assertion failed: {}", as_written(&arguments[0]));
                    arguments.extend::<[Expr; 2]>([syn::parse_quote!("{}"), syn::parse_quote!(#message)]);
                }
                arguments.iter_mut().for_each(|argument| self.visit_argument(argument));
                arguments.into_token_stream()
            }
        };
        if self.replaced != before {
            call.tokens = tokens;
        }
    }

    fn visit_argument(&mut self, argument: &mut Expr) {
        Parenthesise.visit_expr_mut(argument);
        self.visit_expr_mut(argument);
    }

    fn define(&mut self, item: &syn::ItemMacro, name: &Ident) {
        if let Some(cfg) = item.attrs.iter().find(|attribute| crate::cfg::condition(&attribute.meta).is_some()) {
            let advice = "`#[cfg]` is not supported in this position on a device; define the macro outside";
            self.error.get_or_insert(Error::new_spanned(cfg, advice));
        }
        let (name, rules, variables) = (name.clone(), item.mac.tokens.clone(), self.variables.clone());
        self.macros.push(Rc::new(LocalMacro { name, rules, variables }));
    }

    /// What a statement expands to, if it is a call. One under `#[cfg]` is left for the body's walk to refuse.
    fn statement(&mut self, statement: &mut Stmt, is_last: bool) -> Option<Vec<Stmt>> {
        let (attributes, call, semicolon) = match statement {
            Stmt::Macro(syn::StmtMacro { attrs, mac, semi_token }) => (attrs, mac, semi_token),
            Stmt::Expr(Expr::Macro(syn::ExprMacro { attrs, mac }), semicolon) => (attrs, mac, semicolon),
            Stmt::Item(Item::Macro(item @ syn::ItemMacro { ident: Some(_), .. })) => {
                self.define(item, item.ident.as_ref()?);
                return None;
            }
            _ => {
                self.visit_stmt_mut(statement);
                return None;
            }
        };
        if attributes.iter().any(|attribute| crate::cfg::condition(&attribute.meta).is_some()) {
            return None;
        }
        let mut statements = self.expansion(call, Block::parse_within)?;
        statements.iter_mut().for_each(|statement| Parenthesise.visit_stmt_mut(statement));
        if let Some(Stmt::Expr(_, end) | Stmt::Macro(syn::StmtMacro { semi_token: end, .. })) = statements.last_mut()
            && (semicolon.is_some() || !is_last)
        {
            end.get_or_insert_default();
        }
        Some(statements)
    }
}

impl VisitMut for Calls<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        let outer = (self.variables.len(), self.macros.len(), self.imports.len());
        for statement in &block.stmts {
            if let Stmt::Item(Item::Use(import)) = statement {
                self.imports.extend(imports(&import.tree));
            }
        }
        let count = block.stmts.len();
        for (position, mut statement) in std::mem::take(&mut block.stmts).into_iter().enumerate() {
            let expansion = self.statement(&mut statement, position + 1 == count);
            block.stmts.extend(expansion.unwrap_or_else(|| vec![statement]));
        }
        self.variables.truncate(outer.0);
        self.macros.truncate(outer.1);
        self.imports.truncate(outer.2);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let outer = self.variables.len();
        match expr {
            Expr::Macro(call) => {
                let parse =
                    |input: ParseStream<'_>| Ok((input.parse::<Expr>()?, input.parse::<Option<Token![;]>>()?).0);
                if let Some(mut value) = self.expansion(&mut call.mac, parse) {
                    Parenthesise.visit_expr_mut(&mut value);
                    *expr = parse_quote_spanned!(crate::body::panic_site(&value)=> (#value));
                }
            }
            // rustc evaluates constants, whatever macros they call.
            Expr::Const(_) => {}
            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        if matches!(expr, Expr::Closure(_) | Expr::ForLoop(_) | Expr::If(_) | Expr::While(_)) {
            self.variables.truncate(outer);
        }
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        let outer = self.variables.len();
        visit_mut::visit_arm_mut(self, arm);
        self.variables.truncate(outer);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        match pattern {
            Pat::Macro(call) => {
                if let Some(inner) = self.expansion(&mut call.mac, Pat::parse_multi_with_leading_vert) {
                    *pattern = Pat::Paren(syn::PatParen {
                        attrs: Vec::new(),
                        paren_token: Default::default(),
                        pat: inner.into(),
                    });
                }
            }
            Pat::Ident(binding) => {
                self.variables.push(binding.ident.clone());
                visit_mut::visit_pat_ident_mut(self, binding);
            }
            _ => visit_mut::visit_pat_mut(self, pattern),
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_path_mut(&mut self, _: &mut Path) {}

    fn visit_angle_bracketed_generic_arguments_mut(&mut self, _: &mut syn::AngleBracketedGenericArguments) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}
