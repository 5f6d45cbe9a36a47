//! `#[cfg]` inside an item, which a macro sees unexpanded and cannot evaluate.
//!
//! So the macro has rustc decide. It gives the item back twice, under `#[cfg(p)]` and `#[cfg(not(p))]`, each time with
//! itself attached and the verdict among its options. rustc drops one copy, and expands the other.

use std::collections::HashMap;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, Item, Meta, Stmt};

use crate::root;

/// Removes from a parsed item the parts that are configured out.
#[derive(Default)]
struct Configure {
    verdicts: HashMap<String, bool>,
    undecided: Option<TokenStream>,
}

/// Configures the parsed form of `written`, which `visit` walks, and gives the user's own options.
/// While a predicate is undecided, the
/// error is the whole expansion of the macro `name`.
pub(crate) fn configure(
    name: &str,
    options: TokenStream,
    written: &TokenStream,
    visit: impl FnOnce(&mut dyn VisitMut),
) -> Result<TokenStream, TokenStream> {
    let (mut configure, tokens) = (Configure::default(), Vec::from_iter(options.clone()));
    let mut rest = &tokens[..];
    while let [TokenTree::Ident(verdict), TokenTree::Group(predicate), later @ ..] = rest
        && (verdict == "__holds" || verdict == "__fails")
    {
        configure.verdicts.insert(key(&predicate.stream()), verdict == "__holds");
        rest = later;
    }
    visit(&mut configure);
    let Some(predicate) = configure.undecided else { return Ok(rest.iter().cloned().collect()) };
    let (oxcl, name) = (root::oxcl(), Ident::new(name, Span::call_site()));
    Err(quote! {
        #[cfg(#predicate)] #[#oxcl::#name(__holds(#predicate) #options)] #written
        #[cfg(not(#predicate))] #[#oxcl::#name(__fails(#predicate) #options)] #written
    })
}

/// The predicate under which an attribute keeps what it is on, if it is a `cfg` or a `cfg_attr` that has one.
pub(crate) fn condition(attribute: &Meta) -> Option<TokenStream> {
    let list = attribute.require_list().ok()?;
    if list.path.is_ident("cfg") {
        return Some(list.tokens.clone());
    }
    let tokens = Vec::from_iter(list.tokens.clone().into_iter().filter(|_| list.path.is_ident("cfg_attr")));
    let mut parts = tokens.split(|token| matches!(token, TokenTree::Punct(comma) if comma.as_char() == ','));
    let applies = parts.next()?;
    let inner: Vec<_> =
        parts.filter_map(|part| condition(&syn::parse2(part.iter().cloned().collect()).ok()?)).collect();
    (!inner.is_empty()).then(|| quote!(any(not(#(#applies)*), all(#(#inner),*))))
}

/// A predicate's tokens, whatever the spacing between them.
fn key(predicate: &TokenStream) -> String {
    let spell = |token| match token {
        TokenTree::Group(group) => format!("({})", key(&group.stream())),
        other => format!("{other} "),
    };
    predicate.clone().into_iter().map(spell).collect()
}

impl Configure {
    /// Whether a predicate holds. One that is undecided does not.
    fn holds(&mut self, predicate: &TokenStream) -> bool {
        let verdict = self.verdicts.get(&key(predicate)).copied();
        if verdict.is_none() {
            self.undecided.get_or_insert_with(|| predicate.clone());
        }
        verdict == Some(true)
    }

    fn keeps(&mut self, attributes: &[Attribute]) -> bool {
        attributes.iter().filter_map(|attribute| condition(&attribute.meta)).all(|predicate| self.holds(&predicate))
    }

    fn retain<T: Clone, P: Default>(&mut self, parts: &mut Punctuated<T, P>, attributes: fn(&T) -> &[Attribute]) {
        if !parts.iter().all(|part| self.keeps(attributes(part))) {
            *parts = parts.iter().filter(|part| self.keeps(attributes(part))).cloned().collect();
        }
    }
}

impl VisitMut for Configure {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        let holds = |predicate: TokenStream| self.verdicts.get(&key(&predicate)) == Some(&true);
        attributes.retain(|attribute| !condition(&attribute.meta).is_some_and(holds));
    }

    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        self.retain(&mut signature.inputs, |input| match input {
            syn::FnArg::Receiver(syn::Receiver { attrs, .. }) | syn::FnArg::Typed(syn::PatType { attrs, .. }) => attrs,
        });
        visit_mut::visit_signature_mut(self, signature);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        block.stmts.retain(|statement| match statement {
            Stmt::Local(syn::Local { attrs, .. }) | Stmt::Macro(syn::StmtMacro { attrs, .. }) => self.keeps(attrs),
            Stmt::Expr(expr, _) => self.keeps(&leading_attributes(expr)),
            Stmt::Item(Item::Macro(syn::ItemMacro { attrs, .. }) | Item::Use(syn::ItemUse { attrs, .. })) => {
                self.keeps(attrs)
            }
            Stmt::Item(_) => true,
        });
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_expr_match_mut(&mut self, choice: &mut syn::ExprMatch) {
        choice.arms.retain(|arm| self.keeps(&arm.attrs));
        visit_mut::visit_expr_match_mut(self, choice);
    }

    fn visit_expr_struct_mut(&mut self, literal: &mut syn::ExprStruct) {
        self.retain(&mut literal.fields, |field| &field.attrs);
        visit_mut::visit_expr_struct_mut(self, literal);
    }

    fn visit_pat_struct_mut(&mut self, pattern: &mut syn::PatStruct) {
        self.retain(&mut pattern.fields, |field| &field.attrs);
        visit_mut::visit_pat_struct_mut(self, pattern);
    }

    fn visit_item_enum_mut(&mut self, item: &mut syn::ItemEnum) {
        self.retain(&mut item.variants, |variant| &variant.attrs);
        visit_mut::visit_item_enum_mut(self, item);
    }

    fn visit_fields_named_mut(&mut self, fields: &mut syn::FieldsNamed) {
        self.retain(&mut fields.named, |field| &field.attrs);
        visit_mut::visit_fields_named_mut(self, fields);
    }

    fn visit_fields_unnamed_mut(&mut self, fields: &mut syn::FieldsUnnamed) {
        self.retain(&mut fields.unnamed, |field| &field.attrs);
        visit_mut::visit_fields_unnamed_mut(self, fields);
    }
}

/// The attributes in front of an expression statement.
pub(crate) fn leading_attributes(expr: &Expr) -> Vec<Attribute> {
    macro_rules! of {
        ($($kind:ident)*) => { match expr { $(Expr::$kind(expr) => expr.attrs.clone(),)* _ => Vec::new() } };
    }
    let mut attributes = of!(Array Assign Binary Block Break Call Cast Continue Field ForLoop Group If Index Loop Macro Match
        MethodCall Paren Path Return Try Tuple Unary While Lit Struct Reference Closure Range Repeat Const Let Unsafe);
    if let Expr::Assign(syn::ExprAssign { left, .. }) | Expr::Binary(syn::ExprBinary { left, .. }) = expr {
        attributes.extend(leading_attributes(left));
    }
    attributes
}
