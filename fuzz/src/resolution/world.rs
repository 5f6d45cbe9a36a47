//! The items that the programs of a batch share. Types are their text.

use super::Dice;

/// Each has a number of its own, in a field that has the name of its `Deref` target's, but for `C`.
pub const STRUCTS: [&str; 5] = ["A", "B", "C", "G<A>", "G<u32>"];
/// How many constants there are of each struct.
pub const SAMPLES: usize = 4;
pub const BUILT_IN: [&str; 5] = ["u32", "i64", "[u32; 3]", "Option<u32>", "(u32, u32)"];

/// A trait's second method may call its first, so the two have different names. Some are also those of std's methods.
const FIRST_NAMES: [&str; 5] = ["tag", "weight", "len", "count_ones", "is_some"];
const SECOND_NAMES: [&str; 5] = ["area", "abs", "is_empty", "unwrap", "count"];
const RECEIVERS: [&str; 4] = ["self", "&self", "&self", "&mut self"];
const TRAITS: usize = 3;

/// Marked whatever else is.
const FIXED: &str = "\
#[device] #[derive(Clone, Copy)] struct Holder<R> { held: R }
#[device] struct Slot<'a, T: ?Sized>(&'a T);
#[device] struct SlotMut<'a, T: ?Sized> { at: &'a mut T }
#[device] fn pass<T>(value: T) -> T { value }
#[device] impl<R> Holder<R> { fn swapped(self, other: R) -> R { other } }
#[device] #[derive(Clone, Copy)] enum Side { Left, right, MIDDLE, pair(u32, u32), Rec { n: u32 } }
#[device] #[derive(Clone, Copy, PartialEq, Eq)] struct P(u32, u32);
const SIDES: [Side; 5] = [Side::Left, Side::right, Side::MIDDLE, Side::pair(3, 1), Side::Rec { n: 4 }];
#[device] fn side(x: u32) -> Side { SIDES[x as usize % 5] }
#[device] fn twice(x: u32) -> u32 { x * 2 }
#[device] fn thrice(x: u32) -> u32 { x * 3 }";

pub struct Method {
    /// The type that it is implemented for, behind its references, or `None` if that is generic.
    pub base: Option<String>,
    pub name: &'static str,
}

pub struct Trait {
    pub name: String,
    /// Names and receivers.
    pub methods: [(&'static str, &'static str); 2],
    pub implementors: Vec<String>,
}

/// An impl of one of std's traits.
pub struct Operator {
    /// An expression in `$0` and `$1` that uses it and gives a number.
    pub usage: &'static str,
    pub operands: Vec<String>,
}

#[derive(Default)]
pub struct World {
    pub lacks_marks: bool,
    pub items: Vec<String>,
    pub methods: Vec<Method>,
    pub traits: Vec<Trait>,
    pub operators: Vec<Operator>,
    /// Each type with `Deref`, its target, and whether it has `DerefMut`.
    derefs: Vec<(&'static str, &'static str, bool)>,
}

/// The type behind one reference, and whether that is mutable.
pub fn referent(ty: &str) -> Option<(&str, bool)> {
    ty.strip_prefix("&mut ").map(|rest| (rest, true)).or_else(|| ty.strip_prefix('&').map(|rest| (rest, false)))
}

pub fn base(ty: &str) -> &str {
    referent(ty).map_or(ty, |(inner, _)| base(inner))
}

/// The number in `value`, which has type `ty`, found without calling anything of the world's.
pub fn number_in(value: &str, ty: &str) -> String {
    let value = format!("({}{value})", "*".repeat(ty.matches('&').count()));
    match base(ty) {
        "u32" | "i64" => format!("({value} as u32)"),
        "[u32; 3]" | "[u32]" => format!("{value}[0]"),
        "Option<u32>" => format!("(if let Some(n) = {value} {{ n }} else {{ 9 }})"),
        "C" => format!("{value}.own"),
        _ => format!("{value}.0"),
    }
}

impl World {
    pub fn new(dice: &mut Dice, lacks_marks: bool) -> Self {
        let mut world = Self { lacks_marks, items: FIXED.lines().map(str::to_owned).collect(), ..Self::default() };
        world.declare_structs(dice);
        for (position, ty) in STRUCTS.into_iter().enumerate() {
            let sample = |number| format!("const SAMPLE_{position}_{number}: {ty} = {};", literal(dice, ty, "1"));
            world.items.extend((0..SAMPLES).map(sample));
        }
        world.declare_derefs(dice);
        (0..TRAITS).for_each(|number| world.declare_trait(dice, number));
        (0..6).for_each(|_| world.declare_inherent(dice));
        (0..4).for_each(|_| world.declare_operators(dice));
        world
    }

    pub fn mark(&self, dice: &mut Dice) -> &'static str {
        if self.lacks_marks && dice.chance(20) { "" } else { "#[device] " }
    }

    fn add(&mut self, dice: &mut Dice, item: String) {
        self.items.push(format!("{}{item}", self.mark(dice)));
    }

    /// What a type dereferences or unsizes to, and whether it does so mutably too.
    pub fn target(&self, ty: &str) -> Option<(&'static str, bool)> {
        let own = self.derefs.iter().find(|(from, ..)| *from == ty).map(|&(_, to, mutably)| (to, mutably));
        own.or((ty == "[u32; 3]").then_some(("[u32]", true)))
    }

    /// The type, and each that it dereferences to.
    pub fn chain<'a>(&'a self, ty: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(ty), |ty| self.target(ty).map(|(target, _)| target))
    }

    fn declare_structs(&mut self, dice: &mut Dice) {
        let structs = [
            ("", "A", "(u32, u32, [u32; 3], (u32, u32));", "A(self.0 + 100, self.1, self.2, self.3)"),
            ("", "B", "(u32, A);", "B(self.0 + 200, self.1)"),
            ("", "C", " { own: u32, inner: B }", "C { own: self.own + 300, inner: self.inner }"),
            ("<T: Copy>", "G<T>", "(u32, T);", "G(self.0 + 400, self.1)"),
        ];
        for (generics, name, fields, clone) in structs {
            let (derives_clone, derives_eq) = (dice.chance(60), dice.chance(60) && name == "A");
            let derives = [(true, "Copy"), (derives_clone, "Clone"), (derives_eq, "PartialEq")];
            let derives: Vec<_> = derives.into_iter().filter_map(|(has, name)| has.then_some(name)).collect();
            self.items.push(format!("#[device] #[derive({})] struct {name}{fields}", derives.join(", ")));
            if !derives_clone {
                self.add(dice, format!("impl{generics} Clone for {name} {{ fn clone(&self) -> Self {{ {clone} }} }}"));
            }
            if derives_eq {
                let operands = ["A", "&A"].map(|ty| Operator { usage: "($0 == $1)", operands: vec![ty.to_owned(); 2] });
                self.operators.extend(operands);
            }
        }
    }

    fn declare_derefs(&mut self, dice: &mut Dice) {
        let of_a = dice.pick(&[("u32", "1"), ("[u32; 3]", "2"), ("[u32]", "2[1..]"), ("(u32, u32)", "3")]);
        let of_c = dice.pick(&[("B", "inner"), ("B", "inner"), ("A", "inner.1")]);
        for (generics, from, (to, field)) in
            [("", "A", of_a), ("", "B", ("A", "1")), ("", "C", of_c), ("<T>", "G<T>", ("T", "1"))]
        {
            if dice.chance(15) {
                continue;
            }
            let mutably = dice.chance(70);
            self.add(dice, format!("impl{generics} Deref for {from} {{ type Target = {to}; fn deref(&self) -> &{to} {{ &self.{field} }} }}"));
            if mutably {
                self.add(dice, format!("impl{generics} DerefMut for {from} {{ fn deref_mut(&mut self) -> &mut {to} {{ &mut self.{field} }} }}"));
            }
            match from {
                "G<T>" => self.derefs.extend([("G<A>", "A", mutably), ("G<u32>", "u32", mutably)]),
                _ => self.derefs.push((from, to, mutably)),
            }
        }
    }

    /// A method's body, which changes `self` if it can.
    fn body(dice: &mut Dice, ty: &str, receiver: &str) -> String {
        let own = format!("{}{ty}", receiver.trim_end_matches("self"));
        if ty.contains('T') {
            return format!("{{ {} + size_of::<{}>() as u32 }}", dice.tag(), dice.pick(&["T", "Self"]));
        }
        let is_changed = own.starts_with("&mut") && !own.replace("&mut", "").contains('&');
        let number = number_in("self", &own);
        let change = if is_changed && !number.starts_with("((") && !number.starts_with("(if") {
            format!("{number} += 1; ")
        } else {
            String::new()
        };
        format!("{{ {change}{} + {number} }}", dice.tag())
    }

    fn declare_trait(&mut self, dice: &mut Dice, number: usize) {
        let name = format!("Trait{number}");
        let methods =
            [(dice.pick(&FIRST_NAMES), dice.pick(&RECEIVERS)), (dice.pick(&SECOND_NAMES), dice.pick(&RECEIVERS))];
        let [(first, first_receiver), (_, second_receiver)] = methods;
        let is_sized = methods.iter().any(|(_, receiver)| *receiver == "self");
        let can_call = first_receiver == "&self" || first_receiver == second_receiver;
        let defaults = [
            dice.chance(40).then(|| format!("{{ {} + Self::K }}", dice.tag())),
            dice.chance(70).then(|| {
                format!(
                    "{{ {} + {} }}",
                    dice.tag(),
                    if can_call { format!("self.{first}() / 7") } else { "Self::K".to_owned() }
                )
            }),
        ];
        let declared = methods.iter().zip(&defaults).map(|((name, receiver), body)| {
            format!("fn {name}({receiver}) -> u32 {} ", body.as_deref().unwrap_or(";"))
        });
        let (declared, is_marked) = (declared.collect::<String>(), !self.lacks_marks || dice.chance(85));
        let has_slices = !is_sized && dice.chance(40);
        let mark = if !is_marked {
            ""
        } else if has_slices {
            "#[device(slices)] "
        } else {
            "#[device] "
        };
        let bound = if is_sized { ": Sized" } else { "" };
        self.items.push(format!(
            "{mark}trait {name}{bound} {{ const K: u32 = {number}; fn made() -> u32 {{ {} }} {declared}}}",
            dice.tag()
        ));
        let by = |form: &str| format!("{first}_by_{form}{number}");
        let (mark, call) = (if is_marked { "#[device] " } else { "" }, format!("{{ value.{first}() + T::K }}"));
        self.items.push(format!("{mark}fn {}<T: {name}>(mut value: T) -> u32 {call}", by("value")));

        let mut implementors: Vec<_> = has_slices.then(|| (String::new(), "[u32]".to_owned())).into_iter().collect();
        let lower = format!("<T: Trait{}>", number.saturating_sub(1));
        match dice.below(10) {
            0 => implementors.push(("<T>".to_owned(), "T".to_owned())),
            1 => implementors.push(("<T: Copy>".to_owned(), "T".to_owned())),
            2 if number > 0 => implementors.push((lower, "T".to_owned())),
            kind => {
                let generic =
                    [("<T>", "G<T>"), ("<T>", "&T"), ("<T>", "&mut T"), ("<T>", "Option<T>"), ("<T>", "[T; 3]")];
                let generic = generic.get(kind - 2).map(|&(generics, ty)| (generics.to_owned(), ty.to_owned()));
                let overlaps = |ty: &str| {
                    generic.as_ref().is_some_and(|(_, own)| ty.starts_with(own.split('T').next().unwrap_or_default()))
                };
                for _ in 0..5 {
                    let ty = random_type(dice);
                    if !overlaps(&ty) && implementors.iter().all(|(_, known)| *known != ty) {
                        implementors.push((String::new(), ty));
                    }
                }
                implementors.extend(generic);
            }
        }
        for (generics, ty) in &implementors {
            let mut members =
                if dice.chance(50) { format!("const K: u32 = {}; ", dice.below(900)) } else { String::new() };
            if dice.chance(25) {
                members += &format!("fn made() -> u32 {{ {} }} ", dice.tag());
            }
            for ((method, receiver), default) in methods.into_iter().zip(&defaults) {
                if default.is_none() || dice.chance(40) {
                    members += &format!("fn {method}({receiver}) -> u32 {} ", Self::body(dice, ty, receiver));
                }
                self.methods.push(Method { base: (!ty.contains('T')).then(|| base(ty).to_owned()), name: method });
            }
            let mark = if is_marked { self.mark(dice) } else { "" };
            self.items.push(format!("{mark}impl{generics} {name} for {ty} {{ {members}}}"));
        }
        let implementors = implementors.into_iter().map(|(_, ty)| ty.replace('T', dice.pick(&["A", "u32"]))).collect();
        self.traits.push(Trait { name, methods, implementors });
    }

    fn declare_inherent(&mut self, dice: &mut Dice) {
        let (generics, ty) =
            dice.pick(&[("", "A"), ("", "B"), ("", "C"), ("<T>", "G<T>"), ("", "G<u32>"), ("", "G<A>")]);
        let name =
            if dice.chance(70) { self.methods[dice.below(self.methods.len())].name } else { dice.pick(&FIRST_NAMES) };
        let receiver = dice.pick(&RECEIVERS);
        let method = format!("fn {name}({receiver}) -> u32 {}", Self::body(dice, ty, receiver));
        let tag = dice.tag();
        let member =
            if dice.chance(80) { method } else { format!("const K: u32 = {tag}; fn made() -> u32 {{ {tag} }}") };
        self.add(dice, format!("impl{generics} {ty} {{ {member} }}"));
        self.methods.push(Method { base: Some(ty.replace('T', "A")), name });
    }

    /// Impls of one of std's traits that differ only in their references, or in types of one shape.
    fn declare_operators(&mut self, dice: &mut Dice) {
        // `$L` and `$R` are the types, and `$N` is a number.
        let (usage, item) = dice.pick(&[
            ("($0 + $1)", "Add<$R> for $L { type Output = u32; fn add(self, other: $R) -> u32 { $N } }"),
            ("($0 << $1)", "Shl<$R> for $L { type Output = u32; fn shl(self, other: $R) -> Self::Output { $N } }"),
            ("(-$0)", "Neg for $L { type Output = u32; fn neg(self) -> u32 { $N } }"),
            ("($0 == $1)", "PartialEq<$R> for $L { fn eq(&self, other: &$R) -> bool { $N / 1000 % 2 == 0 } }"),
            ("({ let mut l = $0; l *= $1; l.0 })", "MulAssign<$R> for $L { fn mul_assign(&mut self, other: $R) { self.0 = $N; } }"),
            ("$0[$1]", "Index<$R> for $L { type Output = u32; fn index(&self, other: $R) -> &u32 { &$T } }"),
            ("P::from($0).0", "From<$L> for P { fn from(this: $L) -> P { P($T, 0) } }"),
            ("({ let p: P = $0.into(); p.0 })", "From<$L> for P { fn from(this: $L) -> P { P($T, 0) } }"),
            ("({ let mut s = 0; for n in $0 { s += n; } s })", "IntoIterator for $L { type Item = u32; type IntoIter = std::iter::Once<u32>; fn into_iter(self) -> Self::IntoIter { std::iter::once($N) } }"),
        ]);
        let (left, right) =
            (dice.pick(&["A", "B", "G<A>", "G<u32>"]), dice.pick(&["A", "B", "u32", "[u32; 3]", "(u32, u32)"]));
        for _ in 0..3 {
            let is_by_value = item.starts_with(['M', 'P']) || item.starts_with("Index");
            let left = if is_by_value { left.to_owned() } else { with_references(dice, left) };
            let right =
                if right == "[u32; 3]" && dice.chance(40) { "&[u32]".to_owned() } else { with_references(dice, right) };
            let own = if is_by_value { format!("&{left}") } else { left.clone() };
            let (tag, number) = (dice.tag().to_string(), number_in("self", &own));
            let header = item.split(" {").next().unwrap_or_default().replace("$L", &left).replace("$R", &right);
            if self.items.iter().any(|known| known.contains(&format!("impl {header} {{")))
                || header == "PartialEq<A> for A"
            {
                continue;
            }
            let item = item.replace("$L", &left).replace("$R", &right).replace("$N", &format!("({tag} + {number})"));
            self.add(dice, format!("impl {}", item.replace("$T", &tag)));
            let operands = if usage.contains("$1") { vec![left, right] } else { vec![left] };
            self.operators.push(Operator { usage, operands });
        }
    }
}

fn with_references(dice: &mut Dice, ty: &str) -> String {
    format!("{}{ty}", dice.pick(&["", "", "", "&", "&", "&mut ", "&&"]))
}

pub fn random_type(dice: &mut Dice) -> String {
    let ty = if dice.chance(70) { dice.pick(&STRUCTS) } else { dice.pick(&BUILT_IN) };
    with_references(dice, ty)
}

/// A value with random numbers in it, and the `u32` that `x` gives.
pub fn literal(dice: &mut Dice, ty: &str, x: &str) -> String {
    let [a, b, c] = [(); 3].map(|()| dice.below(90));
    match ty {
        "A" => format!("A({x} + {a}, {b}, [{c}, 4, 5], (6, 7))"),
        "B" => format!("B({a}, {})", literal(dice, "A", x)),
        "C" => format!("C {{ own: {a}, inner: {} }}", literal(dice, "B", x)),
        "G<A>" => format!("G({a}, {})", literal(dice, "A", x)),
        "G<u32>" => format!("G({a}, {x} + {b})"),
        "i64" => format!("{x} as i64 + {a}"),
        "[u32; 3]" => format!("[{x}, {a}, {b}]"),
        "Option<u32>" => format!("Some({x} + {a})"),
        "(u32, u32)" => format!("({a}u32, {x})"),
        _ => format!("{x} + {a}"),
    }
}
