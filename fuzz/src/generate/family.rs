//! What the programs of one batch share: random structs and enums, and the generic items of `support.txt`.
//! Derives and generic functions cost rustc more than a small program does.

use std::rc::Rc;

use super::Writer;
use super::text::{block, mentions};
use super::types::{Definition, Ty, Variant, list, standard_definitions};

const SUPPORT: &str = include_str!("support.txt");

/// The start of every source file.
pub const IMPORTS: &str = "use {oxcl::prelude::*, std::cmp::Ordering};";

pub struct Family {
    pub seed: u64,
    /// Whether the batch is built with overflow checks and debug assertions.
    pub overflow_checks: bool,
    pub(super) definitions: Vec<Rc<Definition>>,
    /// Each item is one type or function with its impls.
    items: Vec<String>,
}

/// The kinds of type that each family has one of.
#[derive(Clone, Copy, PartialEq, Debug)]
enum Shape {
    Level,
    Record,
    Wrapper,
    Choice,
    Holder,
}

impl Family {
    pub fn new(seed: u64) -> Self {
        let items = SUPPORT.split("\n\n").skip(1).map(|item| item.trim().to_owned()).collect();
        let mut family =
            Self { seed, overflow_checks: seed.is_multiple_of(2), definitions: standard_definitions(), items };
        for shape in [Shape::Level, Shape::Record, Shape::Wrapper, Shape::Choice, Shape::Holder] {
            let (definition, item) = Writer::new(&family, &format!("{shape:?}")).define(shape);
            family.definitions.push(definition);
            family.items.push(item);
        }
        family
    }

    /// The items that `code` needs, directly or through other items.
    pub fn items_for(&self, code: &str) -> String {
        let (mut needed, mut text) = (Vec::new(), code.to_owned());
        for item in self.items.iter().rev() {
            let declared = item.split_once("pub ").and_then(|(_, rest)| rest.split([' ', '<', '(']).nth(1));
            let name = declared.expect("an item starts with a public name");
            if mentions(&text, name)
                || name == "Digest" && ["digest", "salted"].iter().any(|method| mentions(&text, method))
            {
                text += item;
                needed.insert(0, item.as_str());
            }
        }
        needed.join("\n")
    }
}

impl Writer<'_> {
    fn define(&mut self, shape: Shape) -> (Rc<Definition>, String) {
        let (name, is_enum) = (format!("{shape:?}"), matches!(shape, Shape::Level | Shape::Choice));
        let variants = (0..if is_enum { self.rng.u8(2..=4) } else { 1 }).map(|number| {
            let count = match shape {
                Shape::Level => 0,
                Shape::Choice => self.rng.u8(number.min(1)..=2),
                Shape::Record => self.rng.u8(2..=3),
                Shape::Wrapper | Shape::Holder => self.rng.u8(1..=2),
            };
            let mut fields: Vec<_> = (0..count).map(|_| self.random_type(1)).collect();
            fields.extend((shape == Shape::Holder).then_some(Ty::Parameter('T')));
            let has_names = count > 0 && shape != Shape::Wrapper && (!is_enum || self.rng.bool());
            Variant { path: if is_enum { format!("{name}::V{number}") } else { name.clone() }, has_names, fields }
        });
        let variants = variants.collect();
        let definition =
            Rc::new(Definition { name, is_enum, parameters: usize::from(shape == Shape::Holder), variants });
        let ty = Ty::Adt(definition.clone(), vec![Ty::Parameter('T'); definition.parameters]);
        let order = if ty.contains(Ty::is_float) { "" } else { ", Eq, Ord" };
        let derives = format!("#[derive(Clone, Copy, Debug, PartialEq, PartialOrd{order})]");
        let item = format!("#[device] {derives} {}\n{}", self.declare_type(&ty, shape), digest_impl(&ty, shape));
        (definition, item)
    }

    fn declare_type(&mut self, ty: &Ty, shape: Shape) -> String {
        let variants = ty.variants();
        let types = |variant: &Variant| variant.fields.iter().map(Ty::to_string).collect::<Vec<_>>();
        let own_name = |variant: &Variant| variant.path.rsplit("::").next().unwrap_or_default().to_owned();
        match shape {
            Shape::Level => {
                let mut values = [-3, 0, 1, 9, 127, 300];
                self.rng.shuffle(&mut values);
                let numbered =
                    variants.iter().zip(values).map(|(variant, value)| format!("{} = {value}", own_name(variant)));
                format!("pub enum {ty} {{ {} }}", list(numbered))
            }
            Shape::Choice => {
                let declared = variants.iter().map(|variant| variant.spell(&own_name(variant), &types(variant)));
                format!("{}pub enum {ty} {{ {} }}", self.pick(&["", "", "#[repr(u8)] ", "#[repr(C)] "]), list(declared))
            }
            Shape::Wrapper => format!("pub struct {};", variants[0].spell(&ty.to_string(), &types(&variants[0]))),
            Shape::Record | Shape::Holder => {
                format!("pub struct {}", variants[0].spell(&ty.to_string(), &types(&variants[0])))
            }
        }
    }
}

fn digest_impl(ty: &Ty, shape: Shape) -> String {
    let arm = |(number, variant): (usize, &Variant)| {
        let names: Vec<_> = (0..variant.fields.len()).map(|at| format!("x{at}")).collect();
        let hash = names.iter().fold(number.to_string(), |hash, name| format!("mix({hash}, {name}.digest())"));
        format!("{} => {hash}", variant.spell(&variant.path, &names))
    };
    let body = match shape {
        Shape::Level => "*self as u64".to_owned(),
        _ => format!("match self {{ {} }}", list(ty.variants().iter().enumerate().map(arm))),
    };
    let generics = if shape == Shape::Holder { "<T: Digest>" } else { "" };
    format!("#[device] impl{generics} Digest for {ty} {{ fn digest(&self) -> u64 {} }}", block(&[body]))
}
