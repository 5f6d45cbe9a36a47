//! Writes the statements that call an entry: they draw its arguments from the tape `t`, and show it all that results.

use quote::ToTokens;
use syn::{FnArg, GenericParam, ReceiverKind, ReturnType, Type};

use crate::bindings::{Bindings, Role};
use crate::entries::{Entry, compact};
use crate::operands::{OPERANDS, OPERATORS, PROTOCOLS, SYMBOLS};
use crate::subjects::{ABSENT, APPROXIMATE, COMPOSITE, CONSTANTS, DRIVERS, EITHER_ZERO, RECEIVERS, Row, find, tried};

pub struct Comparison {
    pub name: String,
    pub code: String,
    /// A variant of `Tolerance`.
    pub tolerance: &'static str,
    /// Roughly, how many loops and calls the code inlines.
    pub weight: usize,
}

/// The comparisons of an entry. Of those without a twin, only operators have any: the rest serve other entries.
pub fn comparisons(entry: &Entry, is_wide: bool) -> Vec<Comparison> {
    let (function, mut comparisons) = (entry.signature.ident.to_string(), Vec::new());
    if matches!(&*entry.module, "builtin" | "ndarray") {
        return comparisons;
    }
    let (tolerance, own) = (tolerance(entry, &function), format!("{}::{function}", entry.section));
    if let (false, Some(types)) = (entry.is_public, find(OPERANDS, &own)) {
        let expression = protocol(&function).unwrap_or_else(|| panic!("`{own}` stands for no operator"));
        return tried(types, is_wide)
            .into_iter()
            .map(|types| of_expression(&entry.name(), &expression, types))
            .collect();
    }
    assert!(entry.is_public || find(PROTOCOLS, &function).is_none(), "`OPERANDS` has no types for `{own}`");
    for bindings in Bindings::all(entry, is_wide) {
        let this = entry.this.as_ref().map(|ty| text(&bindings.applied_to(ty)));
        let this = this.or_else(|| bindings.get("Self").map(str::to_owned));
        if find(ABSENT, &function)
            .zip(this.as_deref())
            .is_some_and(|(types, this)| types.contains(&&*this.replace(' ', "")))
        {
            continue;
        }
        let codes = match (entry.is_public, &this) {
            (true, _) => {
                let forms = if entry.drains { &[false, true][..] } else { &[false] };
                forms.iter().map(|&is_temporary| Call::new(entry, &bindings).write(is_temporary)).collect()
            }
            (false, Some(this)) => Vec::from_iter(operator(&function, this)),
            (false, None) => Vec::new(),
        };
        let name = format!("{}{}", entry.name(), bindings.describe());
        comparisons.extend(codes.into_iter().map(|code| Comparison {
            name: name.clone(),
            weight: weight(&code),
            code,
            tolerance,
        }));
    }
    comparisons
}

fn tolerance(entry: &Entry, function: &str) -> &'static str {
    // libm's name for `f32` ends in an `f`.
    let names = [Some(function), function.strip_suffix('f').filter(|_| entry.module == "libm")];
    let is_among = |list: &[&str]| {
        names.iter().flatten().any(|name| list.contains(name) || list.contains(&&*format!("{}::{name}", entry.section)))
    };
    match () {
        () if is_among(COMPOSITE) || (entry.module == "complex" && is_among(APPROXIMATE)) => "Composite",
        () if is_among(APPROXIMATE) => "Approximate",
        () if is_among(EITHER_ZERO) => "EitherZero",
        () => "Exact",
    }
}

/// The comparisons of the operators that have no entries.
pub fn of_operators(is_wide: bool) -> Vec<Comparison> {
    let row = |&(expression, types): &Row| {
        tried(types, is_wide).into_iter().map(move |types| of_expression("operator", expression, types))
    };
    OPERATORS.iter().flat_map(row).collect()
}

/// The comparison of an expression in `a` and `b`, which have these two types.
fn of_expression(name: &str, expression: &str, types: &str) -> Comparison {
    // A panic's message shows the text. A print that never happens shows that one is not refused.
    let code = match expression.strip_prefix("show!(b, ") {
        Some(rest) => format!("if below(t, 1) > 0 {{ println!({rest}; }} assert!(b, {rest};"),
        None => format!("see(t, {expression});"),
    };
    Comparison {
        name: format!("{name} {expression} on {types}"),
        code: format!("let (mut a, mut b) = draw::<({types})>(t); {code}"),
        tolerance: "Exact",
        weight: 2,
    }
}

/// The expression in `a` and `b` that an entry without a twin stands for, if it stands for one.
fn protocol(method: &str) -> Option<String> {
    Some(match (method, method.strip_suffix("_assign")) {
        ("neg", _) => "-a".to_owned(),
        ("not", _) => "!a".to_owned(),
        _ if let Some(expression) = find(PROTOCOLS, method) => expression.to_owned(),
        (_, Some(plain)) => format!("{{ a {}= b; a }}", find(SYMBOLS, plain)?),
        (_, None) => format!("a {} b", find(SYMBOLS, method)?),
    })
}

/// The use of the operator whose method has this name, on two of a type.
fn operator(method: &str, ty: &str) -> Option<String> {
    let right = if method.starts_with("sh") { "usize" } else { ty };
    Some(format!("let (mut a, b) = draw::<({ty}, {right})>(t); see(t, {});", protocol(method)?))
}

fn weight(code: &str) -> usize {
    1 + 3 * code.matches("_len =").count() + 16 * code.matches("use_").count()
}

fn text(tokens: &impl ToTokens) -> String {
    let spaced = tokens.to_token_stream().to_string();
    spaced.replace(" :: ", "::").replace(" <", "<").replace("< ", "<").replace(" >", ">")
}

struct Call<'a> {
    entry: &'a Entry,
    bindings: &'a Bindings,
    /// The statements before the call.
    before: String,
    /// The statements that show what it changed.
    after: String,
}

impl<'a> Call<'a> {
    fn new(entry: &'a Entry, bindings: &'a Bindings) -> Self {
        Self { entry, bindings, before: String::new(), after: String::new() }
    }

    /// With `is_temporary`, the receiver is no variable.
    fn write(mut self, is_temporary: bool) -> String {
        let Entry { signature, this, generics, .. } = self.entry;
        if let (Some(receiver), Some(ty)) = (signature.receiver(), this) {
            let is_changed = matches!(receiver.kind, ReceiverKind::Reference(_, _, Some(_))) && !is_temporary;
            let is_shared_cell = self.entry.section == "Cell" && !matches!(receiver.kind, ReceiverKind::Value);
            self.receiver(ty, is_changed || is_shared_cell);
        }
        let typed = signature
            .inputs
            .iter()
            .filter_map(|input| if let FnArg::Typed(typed) = input { Some(typed) } else { None });
        let arguments: Vec<_> = typed.enumerate().map(|(at, typed)| self.argument(&format!("a{at}"), typed)).collect();
        let (function, turbofish, arguments) = (&signature.ident, self.turbofish(), arguments.join(", "));
        let operator_trait = generics
            .type_params()
            .next()
            .map(|first| compact(&first.bounds))
            .filter(|bound| bound.starts_with("ops::"));
        let call = match (signature.receiver(), this) {
            // An operator's method is supported only by its path.
            _ if operator_trait.is_some() => format!("ops::{}::{function}(this, {arguments})", self.entry.section),
            _ if let Some(call) = self.bindings.get("call") => call.to_owned(),
            (receiver, Some(ty)) if self.entry.is_bound => {
                let this = receiver
                    .map_or("", |own| if matches!(own.kind, ReceiverKind::Value) { "this, " } else { "&this, " });
                let owner = self.entry.section.replacen("Num", "num_traits::", 1);
                format!("<{} as {owner}>::{function}{turbofish}({this}{arguments})", self.concrete(ty))
            }
            (None, None) if let Some(home) = &self.entry.home => format!("{home}::{function}{turbofish}({arguments})"),
            (Some(_), _) if is_temporary => format!("identity(this).{function}{turbofish}({arguments})"),
            (Some(_), _) => format!("this.{function}{turbofish}({arguments})"),
            (None, Some(ty)) => format!("<{}>::{function}{turbofish}({arguments})", self.concrete(ty)),
            (None, None) => format!("{}{turbofish}({arguments})", function.to_string().replace("iter_", "iter::")),
        };
        let shown = match &signature.output {
            ReturnType::Default => format!("{call};"),
            ReturnType::Type(_, ty) => match self.driver(ty) {
                Some(driver) => format!("{driver}(t, {call});"),
                // Only the result says what a conversion is to.
                None if self.entry.section.ends_with("Into") => {
                    format!("let result: {} = {call}; see(t, result);", self.concrete(ty))
                }
                None => format!("see(t, {call});"),
            },
        };
        format!("{}{shown}{}", self.before, self.after)
    }

    fn concrete(&self, ty: &Type) -> String {
        text(&self.bindings.applied_to(ty))
    }

    fn turbofish(&self) -> String {
        let argument = |parameter: &GenericParam| match parameter {
            GenericParam::Type(syn::TypeParam { ident, .. }) => Some(self.concrete(&syn::parse_quote!(#ident))),
            GenericParam::Const(parameter) => self.bindings.get(&parameter.ident.to_string()).map(str::to_owned),
            GenericParam::Lifetime(_) => None,
        };
        let arguments: Vec<_> = self.entry.signature.generics.params.iter().filter_map(argument).collect();
        // The real function may list its parameters in another order, or have fewer.
        let is_needed = arguments.iter().any(|argument| argument != "_");
        if is_needed { format!("::<{}>", arguments.join(", ")) } else { String::new() }
    }

    /// The function that uses up a result of this type, if it is an iterator.
    fn driver(&self, ty: &Type) -> Option<&'static str> {
        let name = compact(ty);
        let name = name.split('<').next()?;
        let (module, own) = name.rsplit_once("::").unwrap_or(("", name));
        let is_iterator = matches!(module, "iter" | "slice" | "std::slice" | "option" | "result" | "std::str")
            || self.entry.section.ends_with("Iterator") && matches!(name, "&mutSelf" | "Self::IntoIter");
        let listed = DRIVERS.iter().find(|(_, types)| types.contains(&own));
        is_iterator.then(|| listed.map_or("use_exact", |(driver, _)| driver))
    }

    /// Declares `this`.
    fn receiver(&mut self, ty: &Type, is_changed: bool) {
        let source = self
            .entry
            .generics
            .type_params()
            .find_map(|parameter| self.bindings.expression(&parameter.ident.to_string()));
        let iterator = source.map(|source| self.iterator("this", source));
        let concrete = self.concrete(ty);
        let (declaration, shown) = match (find(RECEIVERS, &compact(ty)), iterator) {
            (Some(statements), iterator) => (statements.replace('$', &iterator.unwrap_or_default()), "drain(t, this);"),
            (None, Some(iterator)) => (format!("let mut this = {iterator};"), "drain(t, this);"),
            _ if let Some(chosen) = self.bindings.get("this") => (format!("let this = {chosen};"), ""),
            _ if concrete.starts_with("Atomic") => {
                self.after += " see(t, this.load(Relaxed));";
                (
                    format!(
                        "let this = t.{}; this.store(draw(t), Relaxed);",
                        concrete.to_lowercase().replace("atomic", "atomic_")
                    ),
                    "",
                )
            }
            _ if matches!(ty, Type::Slice(_)) => (format!("let this = {};", self.slice("this", ty, is_changed)), ""),
            _ => (format!("let mut this = draw::<{concrete}>(t);"), "see(t, this);"),
        };
        self.before += &format!("{declaration} ");
        self.after += if is_changed { shown } else { "" };
    }

    /// The expression of an iterator, whose items are declared before it.
    fn iterator(&mut self, name: &str, source: &str) -> String {
        let item = self.bindings.get("Item").unwrap_or("Spy");
        self.before += &match item.strip_prefix('&') {
            Some(held) => {
                format!("let {name}_held = draw::<[{held}; 4]>(t); let {name}_items = {name}_held.each_ref(); ")
            }
            None => format!("let {name}_items = draw::<[{item}; 4]>(t); "),
        };
        self.before += &format!("let {name}_len = below(t, 5); ");
        source.replace('$', name)
    }

    /// The expression of a slice of this type, whose elements are declared before it.
    fn slice(&mut self, name: &str, ty: &Type, is_changed: bool) -> String {
        let Type::Slice(slice) = self.bindings.applied_to(ty) else { unreachable!("`{}` is no slice", text(ty)) };
        let element = text(&slice.elem);
        self.before += &format!("let {name}_len = below(t, 5); let mut {name}_items = draw::<[{element}; 4]>(t); ");
        self.after += &if is_changed { format!(" see(t, {name}_items);") } else { String::new() };
        format!("&{}{name}_items[..{name}_len]", if is_changed { "mut " } else { "" })
    }

    fn argument(&mut self, name: &str, typed: &syn::PatType) -> String {
        let (ty, written) = (&*typed.ty, compact(&typed.ty));
        let parameter = self.entry.signature.generics.type_params().find(|parameter| parameter.ident == written);
        let role = match (ty, parameter) {
            (Type::ImplTrait(bounds), _) => Role::of(&bounds.bounds),
            (_, Some(parameter)) => Role::of(&parameter.bounds),
            _ => Role::Value,
        };
        if let Some(constant) = find(CONSTANTS, &format!("{}::{written}", self.entry.module)) {
            return constant.to_owned();
        }
        let chosen = self.bindings.get(&compact(&typed.pat)).or_else(|| self.bindings.expression(&written));
        let value = match (role, chosen, ty) {
            (Role::Closure(arity), ..) => {
                let names: Vec<_> = (0..arity).map(|at| format!("p{at}")).collect();
                let shown: String = names.iter().map(|name| format!("see(t, {name}); ")).collect();
                return format!("move |{}| {{ {shown}called(t) }}", names.join(", "));
            }
            (Role::Iterator, Some(source), _) => self.iterator(name, source),
            (_, Some(expression), _) => expression.to_owned(),
            (_, _, Type::Reference(reference)) => return self.reference(name, reference),
            _ => format!("draw::<{}>(t)", self.concrete(ty)),
        };
        self.before += &format!("let {name} = {value}; ");
        name.to_owned()
    }

    fn reference(&mut self, name: &str, reference: &syn::TypeReference) -> String {
        let (is_changed, target) = (reference.mutability.is_some(), self.bindings.applied_to(&reference.elem));
        match target {
            Type::Slice(_) => self.slice(name, &target, is_changed),
            _ if compact(&target) == "str" => "text(t)".to_owned(),
            _ => {
                self.before += &format!("let mut {name} = draw::<{}>(t); ", text(&target));
                self.after += &if is_changed { format!(" see(t, {name});") } else { String::new() };
                format!("&{}{name}", if is_changed { "mut " } else { "" })
            }
        }
    }
}
