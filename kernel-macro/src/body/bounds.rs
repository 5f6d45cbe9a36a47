//! Calls of the methods of num-traits, whose twins are not in a probe's scope: see `twins/num_traits.rs` in `oxcl`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::visit::{self, Visit};
use syn::{ExprPath, Generics, PathSegment, QSelf, Signature, Type};

use super::{Owner, spelling, types};
use crate::device::marker;
use crate::outline::{Standing, standing};

const TRAITS: &str = "Zero One Bounded Signed NumCast ToPrimitive FromPrimitive AsPrimitive Float FloatConst PrimInt \
                      Saturating CheckedAdd CheckedSub CheckedMul CheckedDiv WrappingAdd WrappingSub WrappingMul";

/// The methods that have twins on concrete types too.
const CONCRETE_METHODS: &str = "is_zero is_one as_";

/// The other methods. `library!` checks that none is missing.
const METHODS: &str = "abs signum is_positive is_negative to_i8 to_i16 to_i32 to_i64 to_i128 to_isize to_u8 to_u16 to_u32 \
    to_u64 to_u128 to_usize to_f32 to_f64 is_nan is_infinite is_finite is_normal is_subnormal is_sign_positive \
    is_sign_negative floor ceil round trunc fract recip sqrt cbrt exp exp2 exp_m1 ln ln_1p log2 log10 to_degrees to_radians \
    sin cos tan asin acos atan sinh cosh tanh min max copysign powf log hypot atan2 mul_add clamp powi sin_cos asinh acosh \
    atanh count_ones count_zeros leading_ones leading_zeros trailing_ones trailing_zeros swap_bytes reverse_bits to_be to_le \
    rotate_left rotate_right pow signed_shl unsigned_shl signed_shr unsigned_shr saturating_add saturating_sub checked_add \
    checked_sub checked_mul checked_div wrapping_add wrapping_sub wrapping_mul";

/// The functions of `FloatConst`, which are spelled as constructors are.
const FLOAT_CONSTANTS: &str = "E FRAC_1_PI FRAC_1_SQRT_2 FRAC_2_PI FRAC_2_SQRT_PI FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 \
                               FRAC_PI_8 LN_10 LN_2 LOG10_E LOG2_E PI SQRT_2 TAU LOG10_2 LOG2_10";

const IS_ON: bool = cfg!(feature = "num-traits");

fn is_in(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

pub(crate) fn is_method_of_num_traits(name: &str) -> bool {
    is_in(CONCRETE_METHODS, name) || is_in(METHODS, name)
}

/// Whether a segment plainly names an item at the root of num-traits. `module` is the segment before it.
fn is_of_num_traits(name: &Ident, module: Option<&PathSegment>) -> bool {
    module.map_or_else(|| standing(name) == Standing::OfNumTraits, |module| module.ident == "num_traits")
}

/// Whether a path names `num_traits::cast`. That is a module too, so an import of it would hide the function's twin.
pub(super) fn is_cast(path: &syn::Path) -> bool {
    let mut segments = path.segments.iter().rev();
    IS_ON && segments.next().is_some_and(|last| last.ident == "cast" && is_of_num_traits(&last.ident, segments.next()))
}

/// What stands before a function's name in its path.
#[derive(PartialEq)]
enum Subject {
    Parameter,
    /// An associated type of a parameter.
    Projection,
    /// `f32` or `f64`.
    Float,
    Other,
}

/// What a function's generics say. It is all empty without the feature.
#[derive(Clone, Default)]
pub(super) struct Bounds {
    parameters: Vec<Ident>,
    /// The last name of each bound, which is thus a trait's.
    traits: Vec<Ident>,
    is_generic: bool,
    /// Whether `Self` is another name of one of the parameters.
    is_on_parameter: bool,
}

impl Visit<'_> for Bounds {
    fn visit_type_param(&mut self, parameter: &syn::TypeParam) {
        self.parameters.push(parameter.ident.clone());
        visit::visit_type_param(self, parameter);
    }

    fn visit_trait_bound(&mut self, bound: &syn::TraitBound) {
        self.traits.extend(bound.path.segments.last().map(|last| last.ident.clone()));
    }
}

impl ToTokens for Bounds {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { parameters, traits, is_generic, is_on_parameter } = self;
        tokens.extend(quote!([#(#parameters)*] [#(#traits)*] #is_generic #is_on_parameter));
    }
}

impl Parse for Bounds {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let names = || {
            let list;
            syn::bracketed!(list in input);
            crate::expansion::names(&list)
        };
        let flag = || input.parse::<syn::LitBool>().map(|flag| flag.value);
        Ok(Self { parameters: names()?, traits: names()?, is_generic: flag()?, is_on_parameter: flag()? })
    }
}

impl Bounds {
    pub fn of(signature: &Signature, owner: Owner<'_>) -> Self {
        let mut bounds = Self::default();
        if IS_ON {
            owner.generics.into_iter().for_each(|generics: &Generics| bounds.visit_generics(generics));
            bounds.visit_signature(signature);
            bounds.parameters.extend(owner.is_in_trait.then(|| format_ident!("Self")));
            bounds.is_on_parameter = owner.is_on_parameter;
            bounds.is_generic = owner.is_associated || !bounds.parameters.is_empty() || !bounds.traits.is_empty();
        }
        bounds
    }

    /// Those of a closure, which may stand in a generic function.
    pub fn unseen() -> Self {
        Self { is_generic: IS_ON, ..Self::default() }
    }

    /// Whether a method of this name may be one of num-traits.
    pub fn may_give(&self, method: &str) -> bool {
        IS_ON && (is_in(CONCRETE_METHODS, method) || self.is_generic && is_in(METHODS, method))
    }

    /// The list of the type parameters, and the kind of a type that is neither one of them nor nominal.
    pub fn kinds(&self) -> TokenStream {
        let list = self.parameters.iter().fold(quote!(()), |rest, name| quote!((__probe::Slot<#name>, #rest)));
        let other = if self.is_generic { quote!(Opaque) } else { quote!(Concrete) };
        quote!(#list, __probe::contest::#other)
    }

    fn subject(&self, qself: Option<&QSelf>, segments: &[&PathSegment]) -> Subject {
        let is_parameter = |name: &Ident| self.parameters.contains(name) || self.is_on_parameter && name == "Self";
        let Some(qself) = qself else {
            return match segments {
                [only] if is_parameter(&only.ident) => Subject::Parameter,
                [first, ..] if is_parameter(&first.ident) => Subject::Projection,
                [only] if only.ident == "f32" || only.ident == "f64" => Subject::Float,
                _ => Subject::Other,
            };
        };
        let Type::Path(ty) = types::ungrouped(&qself.ty) else { return Subject::Other };
        match self.subject(ty.qself.as_ref(), &Vec::from_iter(&ty.path.segments)) {
            inner if segments.is_empty() => inner,
            Subject::Parameter | Subject::Projection if segments.len() > qself.position => Subject::Projection,
            _ => Subject::Other,
        }
    }

    fn subject_of(&self, path: &ExprPath) -> Subject {
        let segments = Vec::from_iter(&path.path.segments);
        self.subject(path.qself.as_ref(), &segments[..segments.len().saturating_sub(1)])
    }

    /// Whether a path may name a function of `FloatConst`.
    pub fn is_float_constant(&self, path: &ExprPath) -> bool {
        let mut names = path.path.segments.iter().rev().map(|segment| spelling(&segment.ident));
        IS_ON
            && names.next().is_some_and(|last| is_in(FLOAT_CONSTANTS, &last))
            && (names.next().is_some_and(|owner| owner == "FloatConst") || self.subject_of(path) != Subject::Other)
    }

    /// The path of an associated function's twin, if it may be one of num-traits. `beside` is the usual one.
    pub fn twin(&self, path: &ExprPath, beside: &ExprPath) -> Option<TokenStream> {
        let function = path.path.segments.last().filter(|_| IS_ON)?;
        let (name, in_scope) = (spelling(&function.ident), quote!({ use __probe::by_bound::traits::*; #beside }));
        // An associated type may turn out to be a number, whose own functions have twins already.
        let is_of_numbers = is_in(METHODS, &name) || is_in("from from_be from_le", &name);
        match self.subject_of(path) {
            Subject::Parameter if name == "from" && function.arguments.is_none() => {
                let first = path.path.segments.first();
                let ty = path.qself.as_ref().map_or_else(|| first.to_token_stream(), |own| own.ty.to_token_stream());
                Some(quote!({
                    use __probe::by_bound::PlainConversion as _;
                    __probe::by_bound::Converting::<#ty>::twin(#beside)
                }))
            }
            Subject::Parameter => Some(in_scope),
            Subject::Projection => (!is_of_numbers).then_some(in_scope),
            Subject::Float => is_in(FLOAT_CONSTANTS, &name).then_some(in_scope),
            Subject::Other => self.twin_by_trait(path, beside),
        }
    }

    /// The same, for a path that names a trait.
    fn twin_by_trait(&self, path: &ExprPath, beside: &ExprPath) -> Option<TokenStream> {
        let mut segments = path.path.segments.iter().rev();
        let (function, owner, module) = (segments.next()?, segments.next()?, segments.next());
        let (PathSegment { ident: name, arguments }, twin) = (owner, beside.path.segments.last()?);
        if !is_in(TRAITS, &spelling(name)) {
            return None;
        }
        // A name such as `Float` is often a type's, and no syntax suits both. rustc then checks that the trait is this one.
        let is_trait = match &path.qself {
            Some(qself) => qself.position + 1 == path.path.segments.len(),
            None => {
                let is_usual = [("Zero", "zero"), ("One", "one"), ("NumCast", "from"), ("AsPrimitive", "as_")]
                    .iter()
                    .any(|(of, own)| name == of && function.ident == own);
                is_usual || name == "FloatConst" || self.traits.contains(name) || is_of_num_traits(name, module)
            }
        };
        let twins = format_ident!("Num{name}Twins", span = name.span());
        let foreign = match &path.qself {
            Some(QSelf { ty, .. }) => quote!(<#ty as __probe::by_bound::#twins #arguments>::#twin),
            None => quote!(__probe::by_bound::#twins #arguments::#twin),
        };
        let mut owner = path.path.clone();
        owner.segments.pop();
        is_trait.then(|| marker::choose(&owner, &quote!(#beside), &foreign))
    }
}
