//! Writes random Rust that passes the type and borrow checkers, ends, and has one meaning.

mod buffers;
mod calls;
mod expression;
mod family;
mod iterator;
mod literal;
mod pattern;
mod place;
mod rows;
mod scope;
mod statement;
mod template;
mod text;
mod types;
mod values;

use fastrand::Rng;

pub use family::{Family, IMPORTS};
use scope::{Access, Scope, Use};
use types::{FLOATS, OTHER_SCALARS, SIGNED, Ty, UNSIGNED};

/// How deep expressions nest at most. The deeper one is, the likelier it is to be a leaf.
const MAX_DEPTH: u32 = 5;

/// What a program is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// A function of two numbers, over the whole language
    Values,
    /// A kernel over slices, with index arithmetic, in each of its variants
    Buffers,
}

/// The items of one program. The same family and number always give the same text.
pub fn program(kind: Kind, family: &Family, number: usize) -> String {
    let mut writer = Writer::new(family, &number.to_string());
    text::indent(&match kind {
        Kind::Values => writer.value_program(),
        Kind::Buffers => writer.buffer_program(number % 2 == 1),
    })
}

/// The state of writing one program.
struct Writer<'a> {
    family: &'a Family,
    /// Sets it apart from the family's other programs.
    name: String,
    rng: Rng,
    scope: Scope,
    /// What the code so far has done with the variables in scope.
    uses: Vec<Use>,
    /// The program's own functions, as entries like those of `calls`.
    helpers: Vec<String>,
    elements: Option<buffers::Elements>,
    names: u32,
    depth: u32,
    /// How many more statements and compound expressions may be written.
    fuel: u32,
    /// How many more operations may be likely to panic. A panic hides whatever would follow it.
    risks: u32,
}

impl<'a> Writer<'a> {
    fn new(family: &'a Family, name: &str) -> Self {
        let seed = name.bytes().fold(family.seed, |seed, byte| Rng::with_seed(seed).u64(..) ^ u64::from(byte));
        let mut rng = Rng::with_seed(seed);
        let (name, risks) = (name.to_owned(), rng.u32(0..=2));
        let (scope, uses, helpers) = Default::default();
        Self { family, name, rng, scope, uses, helpers, elements: None, names: 0, depth: 0, fuel: 0, risks }
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn take_risk(&mut self) -> bool {
        self.risks.checked_sub(1).map(|left| self.risks = left).is_some()
    }

    /// A type that nests at most `depth` deep, a family's own types aside.
    fn random_type(&mut self, depth: u32) -> Ty {
        let part = |this: &mut Self| {
            let depth = if this.chance(40) { depth - 1 } else { 0 };
            this.random_type(depth)
        };
        match self.rng.u8(..if depth == 0 { 10 } else { 24 }) {
            0..4 => Ty::Scalar(self.pick(&UNSIGNED)),
            4..7 => Ty::Scalar(self.pick(&SIGNED)),
            7..9 => Ty::Scalar(self.pick(&FLOATS)),
            9 => Ty::Scalar(self.pick(&OTHER_SCALARS)),
            10..12 => Ty::Tuple((0..self.rng.u8(2..=3)).map(|_| part(self)).collect()),
            12..17 => Ty::Array(Box::new(part(self)), self.rng.usize(1..=4)),
            17..19 => Ty::Adt(self.family.definitions[0].clone(), vec![part(self)]),
            _ => {
                let definition = self.pick(&self.family.definitions);
                Ty::Adt(definition.clone(), (0..definition.parameters).map(|_| part(self)).collect())
            }
        }
    }

    /// A type that suits a template's letter, and that a variable is likely to have.
    fn familiar_type(&mut self, letter: char) -> Ty {
        let known = self.find_place(Access::Read, |ty| ty.suits(letter)).filter(|_| self.chance(65));
        let mut ty = known.map(|place| place.ty);
        loop {
            match ty.filter(|ty| ty.suits(letter)) {
                Some(ty) => return ty,
                None => ty = Some(self.chance(30)).map(|nests| self.random_type(nests.into())),
            }
        }
    }
}
