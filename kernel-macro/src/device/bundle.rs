//! Lets a struct with a lifetime be a kernel's parameter, with an argument for each slice and value in it.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{GenericParam, Generics, ItemStruct, Type, TypeParamBound, WherePredicate};

use super::function::conditions;
use crate::body::allow_lints;
use crate::kernel::is_slice_of_atomics;

/// Whether there is a lifetime among the tokens that passes the test.
pub(crate) fn has_lifetime(tokens: TokenStream, test: &dyn Fn(&Ident) -> bool) -> bool {
    let mut after_tick = false;
    tokens.into_iter().any(|token| {
        let is_tick = matches!(&token, TokenTree::Punct(tick) if tick.as_char() == '\'');
        match (std::mem::replace(&mut after_tick, is_tick), token) {
            (true, TokenTree::Ident(name)) => test(&name),
            (_, TokenTree::Group(group)) => has_lifetime(group.stream(), test),
            _ => false,
        }
    })
}

/// The tokens with this name for every lifetime.
pub(crate) fn with_lifetime(tokens: impl ToTokens, lifetime: &str) -> TokenStream {
    let mut after_tick = false;
    let replace = |token| {
        let is_tick = matches!(&token, TokenTree::Punct(tick) if tick.as_char() == '\'');
        match (std::mem::replace(&mut after_tick, is_tick), token) {
            (true, TokenTree::Ident(_)) => Ident::new(lifetime, Span::call_site()).into(),
            (_, TokenTree::Group(group)) => {
                let mut replaced = Group::new(group.delimiter(), with_lifetime(group.stream(), lifetime));
                replaced.set_span(group.span());
                replaced.into()
            }
            (_, token) => token,
        }
    };
    tokens.into_token_stream().into_iter().map(replace).collect::<TokenStream>()
}

/// The struct's type and const parameters with their trait bounds but `?Sized`, unless one of those has a lifetime.
fn without_lifetimes(generics: &Generics) -> Option<Generics> {
    let mut generics = generics.clone();
    let is_trait = |bound: &TypeParamBound| matches!(bound, TypeParamBound::Trait(bound) if bound.maybe.is_none());
    generics.params = generics.params.into_iter().filter(|own| !matches!(own, GenericParam::Lifetime(_))).collect();
    for parameter in generics.type_params_mut() {
        parameter.bounds = parameter.bounds.iter().filter(|bound| is_trait(bound)).cloned().collect();
    }
    let predicates = &mut generics.make_where_clause().predicates;
    let traits_only = |predicate| match predicate {
        WherePredicate::Type(mut bounded) => {
            bounded.bounds = bounded.bounds.into_iter().filter(is_trait).collect();
            Some(WherePredicate::Type(bounded))
        }
        _ => None,
    };
    *predicates = std::mem::take(predicates).into_iter().filter_map(traits_only).collect();
    let (declared, _, where_clause) = generics.split_for_impl();
    (!has_lifetime(quote!(#declared #where_clause), &|_| true)).then(|| generics.clone())
}

/// The impls of `Part` and `Lends`. Their bounds may be false, as for a struct that only helpers use.
pub(super) fn of_struct(item: &ItemStruct) -> Option<TokenStream> {
    let own: Vec<_> = item.generics.lifetimes().map(|own| &own.lifetime.ident).collect();
    let types: Vec<&Type> = item.fields.iter().map(|field| &field.ty).collect();
    if matches!(types.last(), Some(Type::Slice(_))) {
        return None;
    }
    // Neither `'static` nor a lifetime from `for<..>` can be replaced.
    if own.is_empty() || has_lifetime(quote!(#(#types)*), &|name| !own.contains(&name)) {
        return None;
    }
    let (oxcl, name, generics) = (crate::root::oxcl(), &item.ident, without_lifetimes(&item.generics)?);
    let private = quote!(#oxcl::__private::parameter);
    let (_, arguments, _) = item.generics.split_for_impl();
    let [whole, lent] = ["static", "__launch"].map(|lifetime| with_lifetime(quote!(#name #arguments), lifetime));

    let (mut parts, mut loans, mut part_bounds, mut loan_bounds) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for ty in types {
        let kind = match has_lifetime(ty.to_token_stream(), &|_| true) {
            true if is_slice_of_atomics(ty) => quote!(#private::kind::Atomic),
            true => quote!(#private::kind::Borrowed),
            false => quote!(#private::kind::Plain),
        };
        let [part, lent] = ["static", "__launch"].map(|lifetime| with_lifetime(ty, lifetime));
        let (is_part, lends) = (quote!(#private::Part<#kind>), quote!(#private::Lends<'__launch, #part, #kind>));
        parts.push(quote!(<#part as #is_part>));
        loans.push(quote!(<#lent as #lends>));
        part_bounds.push(quote!(for<'any> #part: #is_part));
        loan_bounds.push(quote!(for<'any> #lent: #lends));
    }
    let members: Vec<_> = item.fields.members().collect();
    let starts: Vec<_> =
        (0..=parts.len()).map(|at| &parts[..at]).map(|before| quote!(0 #(+ #before::ARGUMENTS)*)).collect();
    let (count, starts) = starts.split_last()?;

    let declared: Vec<_> = (generics.params.iter())
        .map(|parameter| match parameter {
            GenericParam::Type(syn::TypeParam { ident, bounds, .. }) => quote!(#ident: 'static + #bounds),
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty),
            GenericParam::Lifetime(_) => quote!(),
        })
        .collect();
    let predicates: Vec<_> = generics.where_clause.iter().flat_map(|clause| &clause.predicates).collect();
    let [frame, first, variable, loan, this] =
        ["frame", "first", "variable", "loan", "this"].map(|name| format_ident!("__{name}", span = Span::mixed_site()));
    let (cfg, allow, borrowed) = (conditions(&item.attrs), allow_lints(), quote!(#private::kind::Borrowed));
    Some(quote!(#cfg #allow const _: () = {
        // SAFETY: the fields' arguments follow each other.
        unsafe impl<#(#declared),*> #private::Part<#borrowed> for #whole where #(#predicates,)* #(#part_bounds,)* {
            const ARGUMENTS: usize = #count;

            fn describe() -> #private::Described {
                #private::Described::of_struct::<Self>(::std::vec![#(#parts::describe()),*])
            }

            #[inline]
            unsafe fn get(#frame: &#private::Frame<'_>, #first: usize) -> Self {
                unsafe { Self { #(#members: #parts::get(#frame, #first + #starts)),* } }
            }

            #[inline]
            unsafe fn renew_after_barriers(#frame: &#private::Frame<'_>, #first: usize, #variable: *mut Self) {
                unsafe { #(#parts::renew_after_barriers(#frame, #first + #starts, &raw mut (*#variable).#members);)* }
            }
        }

        // SAFETY: as above. Each field is read once; a pattern could not move it out of a type with a destructor.
        unsafe impl<'__launch, #(#declared),*> #private::Lends<'__launch, #whole, #borrowed> for #lent
        where #(#predicates,)* #(#loan_bounds,)*
        {
            fn lend(self, #loan: &mut #private::Loan<'__launch>) {
                let #this = ::core::mem::ManuallyDrop::new(self);
                #(#loans::lend(unsafe { ::core::ptr::read(&(*#this).#members) }, #loan);)*
            }
        }
    };))
}
