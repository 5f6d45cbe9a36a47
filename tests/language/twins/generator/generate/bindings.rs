//! The choices of types, iterators and arguments at which an entry is compared.

use std::collections::BTreeMap;

use syn::visit_mut::{self, VisitMut};
use syn::{GenericParam, Type, TypeParamBound};

use crate::entries::{Entry, compact};
use crate::subjects::{BOUNDS, ITERATORS, NAMED, find, tried};

/// The length that each const parameter has.
const LENGTH: &str = "2";

/// What a type parameter, or `impl Trait`, is for.
pub enum Role {
    /// A closure with this many parameters.
    Closure(usize),
    Iterator,
    Value,
}

impl Role {
    pub fn of<'a>(bounds: impl IntoIterator<Item = &'a TypeParamBound>) -> Self {
        let role = |bound: &TypeParamBound| {
            let TypeParamBound::Trait(bound) = bound else { return None };
            let last = bound.path.segments.last()?;
            match &last.arguments {
                syn::PathArguments::Parenthesized(arguments) => Some(Self::Closure(arguments.inputs.len())),
                _ => last.ident.to_string().ends_with("Iterator").then_some(Self::Iterator),
            }
        };
        bounds.into_iter().find_map(role).unwrap_or(Self::Value)
    }
}

/// A choice for each name: a type, or `= ` and an expression.
#[derive(Clone, Default)]
pub struct Bindings(BTreeMap<String, String>);

impl Bindings {
    /// Every combination of the choices for an entry.
    pub fn all(entry: &Entry, is_wide: bool) -> Vec<Self> {
        let own = format!("{}::{}", entry.section, entry.signature.ident);
        let named = find(NAMED, &own).or_else(|| find(NAMED, &entry.section));
        let mut all = vec![Self::default()];
        if let Some(choices) = named {
            all = tried(choices, is_wide).into_iter().map(|choice| Self::default().with(choice)).collect();
            all.iter_mut().for_each(|bindings| bindings.name_conversion(entry));
        }
        for parameter in entry.generics.params.iter().chain(&entry.signature.generics.params) {
            let (name, choices) = choices(entry, parameter, is_wide);
            let extended = |bindings: Self| match bindings.0.contains_key(&name) || choices.is_empty() {
                true => vec![bindings],
                false => choices.iter().map(|choice| bindings.clone().with(&format!("{name} = {choice}"))).collect(),
            };
            all = all.into_iter().flat_map(extended).collect();
        }
        all
    }

    /// With each `name = choice` of a list.
    fn with(mut self, list: &str) -> Self {
        let mut last = String::new();
        // A `;` also parts an array's element from its length.
        for part in list.split("; ") {
            match part.split_once(" = ").filter(|(name, _)| name.chars().all(char::is_alphabetic)) {
                Some((name, choice)) => {
                    last = name.to_owned();
                    self.0.insert(last.clone(), choice.to_owned());
                }
                None => self.0.entry(last.clone()).or_default().push_str(&format!("; {part}")),
            }
        }
        self
    }

    /// Gives the block's two parameters the types of `Source` and `Target`. `Self` is the source if it is the receiver.
    fn name_conversion(&mut self, entry: &Entry) {
        let order = if entry.signature.receiver().is_some() { ["Source", "Target"] } else { ["Target", "Source"] };
        for (role, parameter) in order.into_iter().zip(entry.generics.type_params()) {
            if let Some(ty) = self.0.remove(role) {
                self.0.insert(parameter.ident.to_string(), ty);
            }
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The expression that was chosen for a type parameter.
    pub fn expression(&self, name: &str) -> Option<&str> {
        self.get(name)?.strip_prefix("= ")
    }

    /// The type with these choices in it, and `_` for whatever rustc is left to infer.
    pub fn applied_to(&self, ty: &Type) -> Type {
        let mut ty = ty.clone();
        Substitution(self).visit_type_mut(&mut ty);
        ty
    }

    pub fn describe(&self) -> String {
        let chosen = self.0.iter().filter(|(_, choice)| !matches!(choice.as_str(), "_" | "Spy" | LENGTH));
        chosen.map(|(name, choice)| format!(" {name}: {}", choice.trim_start_matches("= "))).collect()
    }
}

/// The name of a generic parameter, and what it may stand for.
fn choices(entry: &Entry, parameter: &GenericParam, is_wide: bool) -> (String, Vec<String>) {
    let parameter = match parameter {
        GenericParam::Type(parameter) => parameter,
        GenericParam::Const(parameter) => return (parameter.ident.to_string(), vec![LENGTH.to_owned()]),
        GenericParam::Lifetime(_) => return (String::new(), Vec::new()),
    };
    let name = parameter.ident.to_string();
    let bounds: Vec<_> = parameter.bounds.iter().map(compact).filter(|bound| bound != "?Sized").collect();
    // Every matrix that is listed meets the bounds on its elements and columns.
    let all = bounds.join("+");
    let family = ["<Element:", "<Column:"].iter().find_map(|bound| all.split_once(bound)).map_or(&*all, |own| own.0);
    let listed = find(BOUNDS, family).or_else(|| find(BOUNDS, &format!("{}::{name}", entry.module)));
    let listed = listed.map(|choices| tried(choices, is_wide));
    let choices = match Role::of(&parameter.bounds) {
        Role::Closure(_) => vec!["_"],
        Role::Iterator if is_passed(entry, &name) => {
            return (name, tried(ITERATORS, is_wide).into_iter().map(|source| format!("= {source}")).collect());
        }
        _ if is_associated_type(entry, &name) => vec!["_"],
        _ => listed.unwrap_or(vec!["Spy"]),
    };
    (name, choices.into_iter().map(str::to_owned).collect())
}

/// Whether the parameter is the type of an argument or in that of the receiver, and not just a closure's result.
fn is_passed(entry: &Entry, name: &str) -> bool {
    let has_type = |input: &syn::FnArg| matches!(input, syn::FnArg::Typed(typed) if compact(&typed.ty) == name);
    entry.generics.type_params().any(|parameter| parameter.ident == name) || entry.signature.inputs.iter().any(has_type)
}

/// Whether another parameter's bound fixes it, as `V: Vector<Lane = L>` does `L`.
fn is_associated_type(entry: &Entry, name: &str) -> bool {
    let mut bounds = entry.generics.type_params().filter(|other| other.ident != name).map(compact);
    bounds.any(|bound| bound.contains(&format!("={name},")) || bound.contains(&format!("={name}>")))
}

struct Substitution<'a>(&'a Bindings);

impl VisitMut for Substitution<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let text = compact(&*ty);
        let chosen = match self.0.get(&text) {
            Some(choice) if !choice.starts_with("= ") => choice,
            Some(_) => "_",
            None if text.split_once("::").is_some_and(|(owner, _)| owner == "Self" || self.0.get(owner).is_some()) => {
                "_"
            }
            None if text == "Self" || matches!(ty, Type::ImplTrait(_)) => "_",
            None => return visit_mut::visit_type_mut(self, ty),
        };
        *ty = syn::parse_str(chosen).unwrap_or_else(|error| panic!("`{chosen}` is no type: {error}"));
    }

    fn visit_generic_argument_mut(&mut self, argument: &mut syn::GenericArgument) {
        match self.0.get(&compact(&*argument)) {
            Some(LENGTH) => *argument = syn::parse_str(LENGTH).expect("a number is an argument"),
            _ => visit_mut::visit_generic_argument_mut(self, argument),
        }
    }

    fn visit_expr_mut(&mut self, length: &mut syn::Expr) {
        if self.0.get(&compact(&*length)).is_some() {
            *length = syn::parse_str(LENGTH).expect("a number is an expression");
        }
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        *lifetime = syn::parse_quote!('_);
    }
}
