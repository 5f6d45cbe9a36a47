//! One program: `fn f(x: u32) -> u64`, which makes an observation or two, and the items that only it has.

use super::Dice;
use super::world::{World, base, number_in, random_type, referent};

/// How many coercions an operand may pass through.
const DEPTH: u32 = 2;

pub struct Writer<'a> {
    pub world: &'a World,
    pub dice: &'a mut Dice,
    pub items: Vec<String>,
    pub statements: Vec<String>,
    /// Numbers that show what the statements changed.
    pub afterwards: Vec<String>,
    names: usize,
}

pub fn write(world: &World, dice: &mut Dice) -> String {
    let mut writer =
        Writer { world, dice, items: Vec::new(), statements: Vec::new(), afterwards: Vec::new(), names: 0 };
    let observed = match writer.dice.below(20) {
        0..7 => writer.method_call(),
        7..9 => writer.call_by_path(),
        9..12 => writer.operator(),
        12..14 => writer.look_inside(),
        14..17 => writer.pattern(),
        _ => writer.naming(),
    };
    let Writer { items, statements, afterwards, .. } = writer;
    let may_change =
        observed.ends_with("()") || [&observed].into_iter().chain(&statements).any(|code| code.contains("&mut"));
    let changed: String = afterwards.iter().filter(|_| may_change).map(|number| format!(" + {number}")).collect();
    let (items, statements) = (items.join(" "), statements.join(" "));
    format!(
        "{items} #[device] pub fn f(x: u32) -> u64 {{ {statements} let seen = {observed} as u64; seen << 24u8 ^ (x{changed}) as u64 }}"
    )
}

impl Writer<'_> {
    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    pub fn item(&mut self, item: String) {
        self.items.push(format!("{}{item}", self.world.mark(self.dice)));
    }

    /// A method that the receiver, or something that it dereferences to, is likely to have.
    fn method_call(&mut self) -> String {
        let world = self.world;
        loop {
            let ty = format!("{}{}", self.dice.pick(&["", "", "&", "&mut "]), random_type(self.dice));
            let reached: Vec<_> = world.chain(base(&ty)).collect();
            let own = world
                .methods
                .iter()
                .filter(|method| method.base.as_deref().map_or(self.dice.chance(50), |base| reached.contains(&base)));
            let mut names: Vec<_> = own.map(|method| method.name).collect();
            names.extend(reached.iter().flat_map(|ty| match *ty {
                "u32" => &["count_ones"][..],
                "i64" => &["abs"],
                "[u32]" => &["len"],
                "Option<u32>" => &["is_some"],
                _ => &[],
            }));
            if !names.is_empty() {
                let name = self.dice.pick(&names);
                return format!("{}.{name}()", self.value(&ty, DEPTH));
            }
        }
    }

    fn call_by_path(&mut self) -> String {
        let (world, number) = (self.world, self.dice.below(self.world.traits.len()));
        let own = &world.traits[number];
        let (ty, (method, receiver), name) =
            (self.dice.pick(&own.implementors), self.dice.pick(&own.methods), &own.name);
        let alias = self.dice.pick(&["Alias", "alias", "ALIAS"]);
        self.items.push(format!("type {alias} = {};", ty.replace("&", "&'static ")));
        let owner = self.dice.pick(&[format!("<{ty} as {name}>"), format!("<{ty}>"), alias.to_owned()]);
        match self.dice.below(6) {
            0 => format!("({owner}::K + x)"),
            1 => format!("({owner}::made() + x)"),
            2 if ty != "[u32]" => format!("{}_by_value{number}({})", own.methods[0].0, self.value(&ty, DEPTH)),
            form => {
                let argument = self.value(&format!("{}{ty}", receiver.trim_end_matches("self")), DEPTH);
                let owner = if form == 3 || (owner == alias && ty.contains('&')) { name } else { &owner };
                match form {
                    4 => format!("Some({argument}).map({owner}::{method}).unwrap()"),
                    _ => format!("{owner}::{method}({argument})"),
                }
            }
        }
    }

    fn operator(&mut self) -> String {
        let world = self.world;
        let operator = &world.operators[self.dice.below(world.operators.len())];
        let mut usage = operator.usage.to_owned();
        for (at, ty) in operator.operands.iter().enumerate() {
            // Indexing dereferences what it is applied to.
            let ty = if at == 0 && usage.starts_with("$0[") {
                format!("{}{ty}", self.dice.pick(&["", "&", "&&"]))
            } else {
                ty.clone()
            };
            usage = usage.replace(&format!("${at}"), &self.value(&ty, DEPTH));
        }
        usage
    }

    /// Fields, indices and dereferences, which find their own way through a chain.
    fn look_inside(&mut self) -> String {
        let (world, ty) = (self.world, random_type(self.dice));
        let reference =
            format!("{}{}", self.dice.pick(&["&", "&mut "]), referent(&ty).map_or(&*ty, |(inner, _)| inner));
        let (value, chain) = (self.value(&reference, DEPTH), world.chain(base(&ty)).collect::<Vec<_>>());
        let mut ways = vec![number_in(&value, &reference), format!("size_of_val({value})")];
        if chain.contains(&"[u32]") {
            ways.extend([format!("{value}[1]"), format!("{value}.iter().sum::<u32>()"), format!("{value}[1..].len()")]);
        }
        if chain.contains(&"A") {
            ways.extend([format!("{value}.2[0]"), format!("{value}.3.1"), format!("{value}.0")]);
            ways.extend(
                reference
                    .starts_with("&mut")
                    .then(|| format!("({{ let r = {value}; r.0 += 5; r.2[0] += 1; r.2[0] }})")),
            );
        }
        if let Some(target) = chain.get(1).filter(|_| base(&ty) != "[u32; 3]") {
            ways.push(number_in(&format!("{}{value}", "*".repeat(reference.matches('&').count() + 1)), target));
        }
        self.dice.pick(&ways)
    }
}
