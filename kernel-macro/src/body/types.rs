//! What can be told from a type as it is written.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{ReturnType, Signature, Type, TypeParamBound};

use super::Walker;

const PRIMITIVES: [&str; 14] =
    ["bool", "char", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "f32", "f64"];

const HEAP_TYPES: [&str; 11] =
    ["Vec", "Box", "String", "Rc", "Arc", "VecDeque", "HashMap", "HashSet", "BTreeMap", "BTreeSet", "BinaryHeap"];

/// What the macro can see of a type for itself. It only saves the probe a question: lowering refuses where it needs an
/// answer that was not asked for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Known {
    Number,
    /// An array or slice of numbers, or a reference to one.
    Numbers,
    /// Something that no coercion changes: it is no reference, or one to what has no `Deref`.
    Settled,
    /// What an operator gives, which is a reference too seldom to be worth the question.
    Computed,
    #[default]
    Other,
}

impl Known {
    pub fn of_type(ty: &Type) -> Self {
        match ungrouped(ty) {
            Type::Reference(reference) if is_reference(&reference.elem) => Self::Other,
            Type::Reference(reference) if Self::of_type(&reference.elem) == Self::Numbers => Self::Numbers,
            Type::Slice(syn::TypeSlice { elem, .. }) | Type::Array(syn::TypeArray { elem, .. })
                if primitive(elem).is_some() =>
            {
                Self::Numbers
            }
            ty if primitive(ty).is_some() => Self::Number,
            Type::Array(_) | Type::Tuple(_) => Self::Settled,
            _ => Self::Other,
        }
    }
}

pub(crate) fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) => ungrouped(elem),
        _ => ty,
    }
}

/// The variant of `Primitive` for a type of this name.
pub(crate) fn primitive_named(name: &str) -> Option<Ident> {
    PRIMITIVES.contains(&name).then(|| format_ident!("{}{}", name[..1].to_uppercase(), &name[1..]))
}

pub(crate) fn primitive(ty: &Type) -> Option<Ident> {
    let Type::Path(syn::TypePath { qself: None, path, .. }) = ungrouped(ty) else { return None };
    primitive_named(&path.get_ident()?.to_string())
}

fn is_reference(ty: &Type) -> bool {
    matches!(ungrouped(ty), Type::Reference(_))
}

pub(crate) fn has_impl_trait(ty: &Type) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_type_impl_trait(&mut self, _: &syn::TypeImplTrait) {
            self.0 = true;
        }
    }
    let mut finder = Finder(false);
    finder.visit_type(ty);
    finder.0
}

/// The type that a function returns, in a form that may be a generic argument.
pub(crate) fn output_type(output: &ReturnType, probe: &TokenStream) -> TokenStream {
    match output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => quote!(#probe::Never),
        ReturnType::Type(_, ty) => quote!(#ty),
    }
}

/// A statement with a closure that has this body, and in which rustc expects what the function returns.
pub(super) fn typed_closure(output: &ReturnType, body: TokenStream) -> TokenStream {
    let ty = match output {
        ReturnType::Type(_, ty) if has_impl_trait(ty) => ty,
        ReturnType::Type(..) => return quote!(let _ = || #output #body;),
        ReturnType::Default => return quote!(let _ = || -> () #body;),
    };
    // A closure cannot return `impl Trait`, and a nested function cannot name outer generics. So the bounds go on a
    // nested function whose parameters stand for the types in them.
    let (mut shape, mut opaque) = ((**ty).clone(), Abstraction::default());
    opaque.visit_type_mut(&mut shape);
    let Abstraction { types, names, bounded, .. } = opaque;
    quote! {
        fn __returns<#(#names,)* #(#bounded,)*>(_: (#(__probe::Slot<#names>,)*), _: impl FnOnce() -> #shape)
        {}
        __returns((#(__probe::slot::<#types>(),)*), || #body);
    }
}

/// Replaces each `impl Trait`, and each type around or inside one, with a type parameter.
#[derive(Default)]
struct Abstraction {
    types: Vec<Type>,
    names: Vec<Ident>,
    bounded: Vec<TokenStream>,
    in_fn_arguments: bool,
}

impl VisitMut for Abstraction {
    fn visit_parenthesized_generic_arguments_mut(&mut self, arguments: &mut syn::ParenthesizedGenericArguments) {
        let outer = std::mem::replace(&mut self.in_fn_arguments, true);
        visit_mut::visit_parenthesized_generic_arguments_mut(self, arguments);
        self.in_fn_arguments = outer;
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::ImplTrait(opaque) => {
                // Only a bound with arguments can steer inference.
                let steers = |bound: &TypeParamBound| matches!(bound, TypeParamBound::Trait(bound) if bound.path.segments.iter().any(|part| !part.arguments.is_none()));
                let mut bounds: Vec<_> = opaque.bounds.iter().filter(|bound| steers(bound)).cloned().collect();
                bounds.iter_mut().for_each(|bound| self.visit_type_param_bound_mut(bound));
                let name = format_ident!("__Opaque{}", self.bounded.len());
                self.bounded.push(quote!(#name: #(#bounds)+*));
                *ty = syn::parse_quote!(#name);
            }
            // These references stay, so that the closure is general in their lifetimes.
            Type::Reference(syn::TypeReference { lifetime: None, .. }) | Type::Slice(_) if self.in_fn_arguments => {
                visit_mut::visit_type_mut(self, ty);
            }
            _ if has_impl_trait(ty) => visit_mut::visit_type_mut(self, ty),
            _ => {
                let name = format_ident!("__Part{}", self.names.len());
                self.types.push(std::mem::replace(ty, syn::parse_quote!(#name)));
                self.names.push(name);
            }
        }
    }
}

/// Why a type of this name cannot be on a device, if it is one of std's that cannot.
pub(super) fn refusal_for(name: &Ident) -> Option<String> {
    HEAP_TYPES
        .contains(&name.to_string().as_str())
        .then(|| format!("a device has no heap, so `{name}` is not supported; use an array `[T; N]`, or take a slice"))
}

/// Reports each type in a piece of syntax that no device has.
pub(super) struct TypeCheck<'a>(pub &'a mut Walker);

impl Visit<'_> for TypeCheck<'_> {
    fn visit_type(&mut self, ty: &Type) {
        let refusal = match ty {
            Type::TraitObject(_) => {
                Some("a device has no `dyn`; use `impl Trait`, a generic parameter or an enum".to_owned())
            }
            Type::FnPtr(_) => Some("a device has no function pointers; take `impl Fn(..)` instead".to_owned()),
            Type::Ptr(_) => Some("raw pointers are not supported on a device; use a reference or a slice".to_owned()),
            Type::Path(path) => path.path.segments.last().and_then(|last| refusal_for(&last.ident)),
            _ => None,
        };
        match refusal {
            Some(refusal) => drop(self.0.error(ty, refusal)),
            None => visit::visit_type(self, ty),
        }
    }
}

impl Walker {
    pub(super) fn check_signature(&mut self, signature: &Signature) {
        if let Some(keyword) = signature.asyncness {
            self.error(keyword, "a device cannot run `async` code; write a plain `fn`");
        }
        if let syn::Safety::Unsafe(keyword) = signature.safety {
            self.error(keyword, "a device runs only safe Rust; remove `unsafe`");
        }
        TypeCheck(self).visit_signature(signature);
    }
}

/// Refuses a type that no device has.
pub(crate) fn check(ty: &Type) -> syn::Result<()> {
    let mut walker = Walker::default();
    TypeCheck(&mut walker).visit_type(ty);
    walker.errors.map_or(Ok(()), Err)
}
