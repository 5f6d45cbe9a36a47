//! Panics and prints. A device sends only numbers; the host puts them back into shape and formats them.

use oxcl_types::layout::{Form, Origin, Primitive, Variant};
use oxcl_types::vector;

use super::facts::{AdtType, Shown, Style, TypeFact};
use super::model::{Array, Kind, Opaque, Place, Spot, Value};
use super::text::Texts;
use super::value::{index, known, truth};
use super::{Flow, Lowering};
use crate::ir::{Message, Operand, SiteInfo, SiteKind, Stmt};
use crate::syntax::{Channel, Format};

/// The longest array that a message shows.
const LONGEST_SHOWN: usize = 64;

/// How to read a value from the words of a message.
enum Template {
    Scalar(Primitive),
    Text(Texts),
    Elided(&'static str),
    List(Vec<Template>),
    Tuple(Vec<Template>),
    /// A tag, then the fields of every variant that it may name.
    Adt(Style, Vec<Option<(&'static Variant, Vec<Template>)>>),
}

impl Template {
    fn read(&self, words: &mut std::slice::Iter<'_, u64>) -> Shown {
        let all = |parts: &[Self], words: &mut _| parts.iter().map(|part| part.read(words)).collect();
        match self {
            Self::Scalar(primitive) => Shown::scalar(*primitive, words.next().copied().unwrap_or_default()),
            Self::Text(texts) => Shown::text(texts.get(words.next().copied().unwrap_or_default() as usize)),
            Self::Elided(text) => Shown::elided(text),
            Self::List(parts) => Shown::list(all(parts, words)),
            Self::Tuple(parts) => Shown::tuple(all(parts, words)),
            Self::Adt(style, variants) => {
                let tag = if variants.len() > 1 { words.next().copied().unwrap_or_default() as usize } else { 0 };
                let read = variants.iter().map(|known| {
                    known.as_ref().map(|(variant, fields)| Shown::variant(*style, variant, all(fields, words)))
                });
                read.collect::<Vec<_>>().into_iter().nth(tag).flatten().unwrap_or(Shown::elided(".."))
            }
        }
    }
}

impl Lowering<'_> {
    pub(super) fn report(&mut self, channel: Channel, format: &'static Format) -> Flow<()> {
        let (mut templates, mut words) = (Vec::new(), Vec::new());
        for &(ref argument, only_debug, fact) in format.arguments {
            let ty = fact.map(|fact| self.type_fact(fact)).transpose()?;
            let place = self.place(argument, false)?;
            // A panic with an inexact message is better than a refusal, but printed text must be Rust's.
            let exact = channel != Channel::Panic;
            let value = self.at_expr(argument, |this| this.detach(&place, ty, exact, only_debug))?;
            templates.push(self.template(&value, &mut words));
        }
        let render = format.render;
        let message = Message::new(move |words| {
            let words = &mut words.iter();
            render(&templates.iter().map(|template| template.read(words)).collect::<Vec<_>>())
        });
        let kind = match channel {
            Channel::Panic if self.frame.facts.is_none() && self.frame.function.name == "index_into" => {
                SiteKind::Bounds
            }
            Channel::Panic => SiteKind::Assertion,
            Channel::Stdout => SiteKind::Stdout,
            Channel::Stderr => SiteKind::Stderr,
        };
        if channel == Channel::Panic {
            return self.check(truth(false), kind, message, words);
        }
        let site = self.kernel.sites.add(SiteInfo { at: self.at, kind, message });
        self.push(Stmt::Print(site, words));
        Ok(())
    }

    /// The type of a field or an element, if the layout of the whole is known.
    fn part_type(&self, whole: Option<TypeFact>, variant: usize, at: usize) -> Option<TypeFact> {
        Some(TypeFact::of(match self.registry.form(whole?)? {
            Form::Array(element, _) => element,
            Form::Tuple(fields) => &fields.get(at)?.layout,
            Form::Adt(adt) => &adt.variants.get(variant)?.get(at)?.layout,
            Form::Primitive(_) | Form::Vector(..) => return None,
        }))
    }

    /// A copy of the value there without references, in which what cannot be shown is left out. Only its type, `ty`,
    /// tells one of glam's vectors from one of oxcl's.
    fn detach(&mut self, place: &Place, ty: Option<TypeFact>, exact: bool, only_debug: bool) -> Flow<Value> {
        let (place, _) = self.innermost(place)?;
        let whole = match (&place, self.kind(&place)) {
            (Place::Spot(Spot::Memory(_, layout, _)), _) => Some(TypeFact::of(layout)),
            (_, Kind::Adt(own)) => own.ty.or(ty),
            _ => ty,
        };
        let inside = |this: &mut Self, part: Place, variant, at| {
            this.detach(&part, this.part_type(whole, variant, at), exact, true)
        };
        let fields = |this: &mut Self, variant, count| -> Flow<Vec<Value>> {
            (0..count)
                .map(|at| this.part(&place, variant, at).and_then(|part| inside(this, part, variant, at)))
                .collect()
        };
        let advice = match self.kind(&place) {
            Kind::Number(_, 1) => return self.read(&place, true),
            Kind::Number(primitive, lanes) if exact && whole.is_none() && vector::may_be_glam((primitive, lanes)) => {
                "a vector behind a reference in another value cannot be printed from a device; print it on its own"
                    .to_owned()
            }
            Kind::Number(primitive, lanes) => {
                let ty = AdtType { definition: vector::definition(primitive, lanes), ty: whole };
                return Ok(Value::variant(ty, 0, fields(self, 0, lanes.into())?));
            }
            Kind::Adt(ty) if ty.is_text() => return self.read(&place, true),
            Kind::Tuple(count) => return Ok(Value::Tuple(fields(self, 0, count)?.into())),
            Kind::Sequence => match known(self.len(&place)?) {
                Some(len @ ..=LONGEST_SHOWN) => {
                    let elements =
                        (0..len).map(|at| self.element(&place, index(at)).and_then(|part| inside(self, part, 0, at)));
                    // A real array would be put in memory when it leaves a branch.
                    return Ok(Value::Tuple(
                        [Opaque::List.into()].into_iter().map(Ok).chain(elements).collect::<Flow<_>>()?,
                    ));
                }
                _ => format!(
                    "only arrays of up to {LONGEST_SHOWN} elements can be printed from a device; print the elements in a loop"
                ),
            },
            Kind::Adt(ty)
                if !exact
                    || ty.library_name().is_some_and(Shown::has_every_format)
                    || (only_debug
                        && (ty.definition.origin == Origin::Library || ty.definition.derives.contains(&"Debug"))) =>
            {
                return self.for_variant(&place, &mut |this, variant| {
                    Ok(Value::variant(
                        ty,
                        variant,
                        fields(this, variant, ty.definition.variants[variant].fields.len())?,
                    ))
                });
            }
            _ => format!(
                "`{}` can be printed from a device only with `{{:?}}` and `#[derive(Debug)]`; print its fields",
                self.describe(&place)
            ),
        };
        if exact { self.refuse(advice) } else { Ok(Value::Array(Array::Listed([].into()))) }
    }

    fn template(&mut self, value: &Value, words: &mut Vec<Operand>) -> Template {
        let all = |this: &mut Self, parts: &[Value], words: &mut _| -> Vec<Template> {
            parts.iter().map(|part| this.template(part, words)).collect()
        };
        match value {
            Value::Number(number) => {
                words.push(number.operand);
                Template::Scalar(number.primitive)
            }
            Value::Adt(adt) if adt.ty.is_text() => {
                adt.variants.iter().flatten().for_each(|number| drop(all(self, number, words)));
                Template::Text(self.texts.clone())
            }
            Value::Tuple(parts) => match &parts[..] {
                [Value::Opaque(mark), elements @ ..] if matches!(**mark, Opaque::List) => {
                    Template::List(all(self, elements, words))
                }
                _ => Template::Tuple(all(self, parts, words)),
            },
            Value::Adt(adt) => {
                if adt.variants.len() > 1 {
                    words.push(adt.tag);
                }
                let declared = adt.variants.iter().zip(adt.ty.definition.variants);
                let style = match adt.ty.ty.and_then(|ty| vector::glam_vector(ty.id)) {
                    Some(vector) => Style::Glam(vector.name),
                    None if adt.ty.library_name() == Some("GlamQuat") => {
                        Style::Glam(adt.ty.definition.variants[0].name)
                    }
                    None if adt.ty.library_name().is_some() => Style::Library,
                    None => Style::Derived,
                };
                Template::Adt(
                    style,
                    declared
                        .map(|(fields, variant)| fields.as_ref().map(|fields| (variant, all(self, fields, words))))
                        .collect(),
                )
            }
            _ => Template::Elided(".."),
        }
    }
}
