use darling::FromMeta;
use darling::ast::NestedMeta;
use darling::util::Flag;
use proc_macro2::TokenStream;
use syn::{Error, Expr, ExprLit, Lit};

use super::definition::parenthesise_fragments;

/// What `#[kernel(..)]` says.
#[derive(Default, FromMeta)]
pub(crate) struct Options {
    pub fast_math: Flag,
    pub race_free: Flag,
    #[darling(default, with = parse_group_size)]
    pub group_size: Option<Expr>,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let list = NestedMeta::parse_meta_list(tokens)?;
        Self::from_list(&list).map_err(|errors| {
            let advise = |error: darling::Error| {
                let message = match error.to_string().strip_prefix("Unknown field: ") {
                    Some(rest) => format!(
                        "unknown option {}; a kernel takes `fast_math`, `race_free` and `group_size = ..`",
                        rest.split('.').next().unwrap_or(rest)
                    ),
                    None => error.to_string().trim_end_matches(" at group_size").to_owned(),
                };
                Error::new(error.span(), message)
            };
            super::signature::combined(errors.flatten().into_iter().map(advise)).expect("an error has a cause")
        })
    }
}

fn parse_group_size(meta: &syn::Meta) -> darling::Result<Option<Expr>> {
    const FORM: &str = "write a constant with up to three axes, as in `group_size = 256` or `group_size = [16, 16]`";
    let syn::Meta::NameValue(option) = meta else { return Err(Error::new_spanned(meta, FORM).into()) };
    let mut size = option.value.clone();
    let axes: Vec<&Expr> = match &size {
        Expr::Array(array) if (1..=3).contains(&array.elems.len()) => array.elems.iter().collect(),
        Expr::Array(_) | Expr::Tuple(_) | Expr::Range(_) => return Err(Error::new_spanned(size, FORM).into()),
        size => vec![size],
    };
    for axis in axes {
        match axis {
            Expr::Lit(ExprLit { lit: Lit::Int(count), .. }) if count.base10_digits() == "0" => {
                return Err(Error::new_spanned(count, "a group needs at least one work-item along each axis").into());
            }
            Expr::Lit(ExprLit { lit, .. }) if !matches!(lit, Lit::Int(_)) => {
                return Err(Error::new_spanned(lit, FORM).into());
            }
            _ => {}
        }
    }
    parenthesise_fragments(&mut size);
    Ok(Some(size))
}
