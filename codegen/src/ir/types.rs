use std::fmt;

/// A kind of number. In memory a `Bool` is one byte, 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

impl Scalar {
    /// The size in memory.
    pub const fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The size in bits.
    pub const fn bits(self) -> u32 {
        self.bytes() as u32 * 8
    }

    /// Whether this is `F32` or `F64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is an integer of either sign.
    pub const fn is_integer(self) -> bool {
        !self.is_float() && !matches!(self, Self::Bool)
    }

    /// The integer of `bytes` bytes: 1, 2, 4 or 8.
    pub const fn integer(bytes: usize, signed: bool) -> Self {
        let (with_sign, without) = match bytes {
            1 => (Self::I8, Self::U8),
            2 => (Self::I16, Self::U16),
            4 => (Self::I32, Self::U32),
            _ => (Self::I64, Self::U64),
        };
        if signed { with_sign } else { without }
    }

    /// The unsigned integer of the same size.
    pub const fn unsigned(self) -> Self {
        Self::integer(self.bytes(), false)
    }

    /// The least value of an integer or `Bool`.
    pub const fn min_value(self) -> i128 {
        if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 }
    }

    /// The greatest value of an integer or `Bool`.
    pub const fn max_value(self) -> i128 {
        match self {
            Self::Bool => 1,
            _ => (1 << (self.bits() - self.is_signed() as u32)) - 1,
        }
    }

    /// Whether an integer or `Bool` can have this value.
    pub const fn holds(self, value: i128) -> bool {
        self.min_value() <= value && value <= self.max_value()
    }
}

/// A scalar, or one of OpenCL's vectors. There are no vectors of `Bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type {
    /// The kind of each lane.
    pub scalar: Scalar,
    /// 1, 2, 3, 4, 8 or 16.
    pub lanes: u8,
}

impl Type {
    /// The size as an element of a C array, where three lanes take the room of four.
    pub const fn bytes(self) -> usize {
        self.scalar.bytes() * (self.lanes as usize).next_power_of_two()
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }
}

/// A scalar that is known while compiling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Const {
    /// Its kind.
    pub scalar: Scalar,
    /// Its bytes, extended with zeros.
    pub bits: u64,
}

impl Const {
    /// An integer, wrapped to fit `scalar`.
    pub const fn int(scalar: Scalar, value: i128) -> Self {
        Self { scalar, bits: value as u64 & (u64::MAX >> (64 - scalar.bits())) }
    }

    /// A float, rounded to `scalar`.
    pub const fn float(scalar: Scalar, value: f64) -> Self {
        let bits = if matches!(scalar, Scalar::F32) { (value as f32).to_bits() as u64 } else { value.to_bits() };
        Self { scalar, bits }
    }

    /// `true` or `false`.
    pub const fn bool(value: bool) -> Self {
        Self { scalar: Scalar::Bool, bits: value as u64 }
    }

    /// The integer with every bit set, or `true`.
    pub const fn ones(scalar: Scalar) -> Self {
        if matches!(scalar, Scalar::Bool) { Self::bool(true) } else { Self::int(scalar, -1) }
    }

    /// The value of an integer or `Bool`.
    pub const fn as_int(self) -> i128 {
        let spare = 64 - self.scalar.bits();
        if self.scalar.is_signed() { ((self.bits << spare) as i64 >> spare) as i128 } else { self.bits as i128 }
    }

    /// The value of a float.
    pub const fn as_float(self) -> f64 {
        if matches!(self.scalar, Scalar::F32) {
            f32::from_bits(self.bits as u32) as f64
        } else {
            f64::from_bits(self.bits)
        }
    }
}

/// A position in the user's Rust source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// The path, as `file!()` gives it.
    pub file: &'static str,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
