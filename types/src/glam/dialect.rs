//! What glam computes depends on the type, the release, the host's instruction set and glam's own features: `Vec4` and
//! `Vec3` round ties differently in one release and alike in the next. So oxcl runs glam on numbers that tell the
//! variants apart, and devices follow the variant that it finds.

/// The ways in which one vector type computes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    /// How `min` and `max` choose.
    pub lanewise: Extreme,
    /// How `min_element` and `max_element` choose, and in which order.
    pub across: (Extreme, Order),
    /// How `element_sum` adds.
    pub sum: Order,
    /// How `dot` adds its products.
    pub dot: Order,
    /// Whether `round` takes a tie to the even number, and not away from zero.
    pub rounds_ties_to_even: bool,
    /// Whether `floor`, `ceil`, `trunc` and `round` give 0.0 in place of -0.0.
    pub rounds_to_positive_zero: bool,
    /// Whether `normalize` divides by the length, and does not multiply by its reciprocal.
    pub normalize_divides: bool,
    /// Whether `cross` leaves the product that it subtracts unrounded.
    pub cross_fuses: bool,
    /// Whether `a % b` is `a - (a / b).floor() * b`.
    pub remainder_floors: bool,
}

/// How the lesser or greater of two numbers is chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extreme {
    /// The first if the comparison holds, and else the second.
    Compared,
    /// As by `f32::min`: a NaN loses.
    NanLoses,
    /// A NaN wins.
    NanWins,
}

/// An order in which lanes are combined: a step in each four bits, with the last step lowest. The step `4 * i + j` makes
/// lane `i` the combination of lanes `i` and `j`. The result is the first lane. A missing lane is zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Order(pub u16);

/// A vector of any type, widened.
type Lanes = [f64; 4];

impl Extreme {
    fn of(self, a: f64, b: f64, precedes: fn(&f64, &f64) -> bool) -> f64 {
        let keeps_first = match self {
            Self::Compared => false,
            Self::NanLoses => b.is_nan(),
            Self::NanWins => a.is_nan(),
        };
        if keeps_first || precedes(&a, &b) { a } else { b }
    }

    /// Whether it may give `real` where [`Self::of`] gives `expected`. Only a comparison says which zero it gives.
    fn allows(self, real: f64, expected: f64) -> bool {
        is_same(real, expected) || (self != Self::Compared && real == expected)
    }
}

impl Order {
    /// The orders that glam is known to use, the plain one first.
    fn known(lanes: usize) -> impl Iterator<Item = Self> {
        let orders: &[&[(u16, u16)]] = match lanes {
            2 => &[&[(0, 1)]],
            3 => &[&[(0, 1), (0, 2)], &[(1, 2), (0, 1)], &[(0, 2), (1, 2), (0, 1)], &[(0, 1), (2, 3), (0, 2)]],
            _ => &[
                &[(0, 1), (0, 2), (0, 3)],
                &[(2, 3), (1, 2), (0, 1)],
                &[(0, 1), (2, 3), (0, 2)],
                &[(0, 2), (1, 3), (0, 1)],
            ],
        };
        orders.iter().map(|steps| Self(steps.iter().fold(0, |order, (i, j)| order << 4 | i << 2 | j)))
    }

    fn combine(self, mut lanes: Lanes, operation: impl Fn(f64, f64) -> f64) -> f64 {
        for step in [8, 4, 0].map(|shift| usize::from(self.0 >> shift & 15)).into_iter().filter(|&step| step != 0) {
            lanes[step / 4] = operation(lanes[step / 4], lanes[step % 4]);
        }
        lanes[0]
    }
}

fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

impl Dialect {
    /// As one number, which the twins take apart.
    pub fn packed(self) -> usize {
        let Self { lanewise, across: (across, across_order), sum, dot, .. } = self;
        let fields = [
            (lanewise as usize, 2),
            (across as usize, 2),
            (across_order.0.into(), 12),
            (sum.0.into(), 12),
            (dot.0.into(), 12),
            (self.rounds_ties_to_even.into(), 1),
            (self.rounds_to_positive_zero.into(), 1),
            (self.normalize_divides.into(), 1),
            (self.cross_fuses.into(), 1),
        ];
        fields.into_iter().rev().fold(0, |packed, (field, bits)| packed << bits | field)
    }

    /// That of integers, which have only one.
    pub(super) fn plain(lanes: usize) -> Option<Self> {
        let order = Order::known(lanes).next()?;
        Some(Self {
            lanewise: Extreme::Compared,
            across: (Extreme::Compared, order),
            sum: order,
            dot: order,
            rounds_ties_to_even: false,
            rounds_to_positive_zero: false,
            normalize_divides: false,
            cross_fuses: false,
            remainder_floors: false,
        })
    }
}

/// The real methods of a vector of floats.
pub(super) struct Methods {
    pub lanes: usize,
    /// The first lanes of `min` and `max`.
    pub lanewise: fn(f64, f64) -> [f64; 2],
    /// `min_element` and `max_element`.
    pub across: fn(Lanes) -> [f64; 2],
    pub sum: fn(Lanes) -> f64,
    /// The dot product with ones.
    pub dot: fn(Lanes) -> f64,
}

impl Methods {
    /// Every vector whose lanes are among `values`.
    fn vectors(&self, values: [f64; 4]) -> impl Iterator<Item = Lanes> {
        let lane = move |number: usize, at| if at < self.lanes { values[number >> (2 * at) & 3] } else { 0.0 };
        (0..1 << (2 * self.lanes)).map(move |number| std::array::from_fn(|at| lane(number, at)))
    }

    /// The rule and the order in which `real` finds the least and the greatest of the first `lanes` lanes.
    fn extreme(&self, lanes: usize, real: impl Fn(Lanes) -> [f64; 2]) -> Option<(Extreme, Order)> {
        let rules = [Extreme::Compared, Extreme::NanLoses, Extreme::NanWins];
        let mut known = rules.into_iter().flat_map(|rule| Order::known(lanes).map(move |order| (rule, order)));
        known.find(|&(rule, order)| {
            self.vectors([f64::NAN, 0.0, -0.0, 1.0]).all(|lanes| {
                let expected = [f64::lt, f64::gt].map(|precedes| order.combine(lanes, |a, b| rule.of(a, b, precedes)));
                real(lanes).into_iter().zip(expected).all(|(real, expected)| rule.allows(real, expected))
            })
        })
    }

    /// The order in which `real` adds. A one is lost beside the large number, in both `f32` and `f64`.
    fn order(&self, real: fn(Lanes) -> f64) -> Option<Order> {
        const LARGE: f64 = (1_u128 << 100) as f64;
        Order::known(self.lanes).find(|order| {
            let mut vectors = self.vectors([LARGE, -LARGE, 1.0, -0.0]);
            vectors.all(|lanes| is_same(real(lanes), order.combine(lanes, |a, b| a + b)))
        })
    }

    /// What these methods show. The rest is plain.
    pub fn dialect(&self) -> Option<Dialect> {
        Some(Dialect {
            lanewise: self.extreme(2, |[x, y, ..]| (self.lanewise)(x, y))?.0,
            across: self.extreme(self.lanes, self.across)?,
            sum: self.order(self.sum)?,
            dot: self.order(self.dot)?,
            ..Dialect::plain(self.lanes)?
        })
    }
}

/// The dialect of a vector type.
macro_rules! measure {
    ($vector:ident i32 $count:tt) => { Dialect::plain($count) };
    ($vector:ident u32 $count:tt) => { Dialect::plain($count) };
    ($vector:ident $lane:tt $count:tt) => {{
        fn vector(lanes: [f64; 4]) -> $vector {
            $vector::from_array(std::array::from_fn(|at| lanes[at] as $lane))
        }
        let methods = dialect::Methods {
            lanes: $count,
            lanewise: |a, b| [$vector::min, $vector::max].map(|f| f(vector([a; 4]), vector([b; 4])).x.into()),
            across: |lanes| [vector(lanes).min_element(), vector(lanes).max_element()].map(f64::from),
            sum: |lanes| vector(lanes).element_sum().into(),
            dot: |lanes| vector(lanes).dot($vector::ONE).into(),
        };
        let mut inexact = (1..=16).map(|x| vector([x.into(), 0.1, 0.7, 1.3]));
        Some(Dialect {
            rounds_ties_to_even: $vector::splat(0.5).round().x == 0.0,
            rounds_to_positive_zero: $vector::splat(-0.25).ceil().x.is_sign_positive(),
            cross_fuses: dialect::measure!(@cross $count inexact),
            normalize_divides: inexact.any(|v| v.normalize() != v * v.length().recip()),
            remainder_floors: ($vector::splat(-1.0) % 3.0).x > 0.0,
            ..methods.dialect()?
        })
    }};
    (@cross 3 $vectors:ident) => { $vectors.clone().any(|v| v.cross(v).length_squared() != 0.0) };
    (@cross $count:tt $vectors:ident) => { false };
}

pub(super) use measure;
