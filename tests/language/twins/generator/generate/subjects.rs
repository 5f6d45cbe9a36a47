//! What a signature does not say: the types to try for a bound, and how to make the values that are not simply drawn.
//!
//! A new method of a known type needs nothing here. A new family of types needs one row in [`BOUNDS`].

/// The choices for a key. Those after `"|"` are tried only under `OXCL_TWINS_WIDE`.
pub type Row = (&'static str, &'static [&'static str]);

/// What a type parameter with these bounds stands for. With other bounds it is a `Spy`.
///
/// A choice is a type, or `= ` and an expression where the parameter is an argument's type. After each `;` it binds
/// another name. `Item` is the item of the iterators that are made.
pub const BOUNDS: &[Row] = &[
    ("Integer", &["i8", "u128", "|", "u64", "i128", "u32", "i64", "u8", "i16", "u16", "i32", "isize", "usize"]),
    ("Signed", &["i32", "i128", "|", "i8", "i16", "i64", "isize"]),
    ("Unsigned", &["u32", "|", "u128", "u8", "u16", "u64", "usize"]),
    ("Float", &["f32", "f64"]),
    ("ascii::Ascii", &["char", "u8"]),
    ("Atomic", &["AtomicI32", "AtomicF32", "|", "AtomicU64"]),
    ("AtomicInteger", &["AtomicU64", "|", "AtomicI32"]),
    // Vectors
    ("Vector", &["Float3", "UChar4", "|", "Float2", "Float4", "Double3", "Int2", "Int3", "UChar3"]),
    ("Vector+Neg", &["Float4", "Int2", "|", "Double2", "Int3"]),
    ("Vector<Lane:Integer>", &["Int3", "|", "UChar2", "UChar4"]),
    ("Vector<Lane:Float>", &["Float3", "|", "Float2", "Float4", "Double2", "Double3", "Double4"]),
    ("Spatial", &["Float3", "Double4", "|", "Float4", "Double3"]),
    ("Vector<Lane=L,Array=[L;2]>", &["Float2", "|", "UChar2"]),
    ("Vector<Lane=L,Array=[L;3]>", &["Int3", "|", "Double3"]),
    ("Vector<Lane=L,Array=[L;4]>", &["UChar4", "|", "Float4"]),
    ("Lane", &["i32", "|", "u8", "f32", "f64"]),
    // glam
    (
        "Glam",
        &[
            "Vec3",
            "Vec4",
            "IVec3",
            "oldest::Vec3A",
            "|",
            "Vec3A",
            "Vec2",
            "DVec2",
            "DVec3",
            "DVec4",
            "IVec2",
            "IVec4",
            "UVec2",
            "UVec3",
            "UVec4",
            "oldest::Vec3",
            "oldest::Vec4",
            "oldest::DVec4",
        ],
    ),
    ("Glam+Neg", &["Vec4", "IVec2", "|", "Vec3", "Vec3A", "DVec3", "IVec4", "oldest::Vec4"]),
    ("Glam<Lane:Integer>", &["IVec3", "|", "UVec2", "IVec4"]),
    ("Glam<Lane:Float>", &["Vec3", "Vec4", "|", "Vec2", "Vec3A", "DVec2", "DVec4", "oldest::Vec4", "oldest::Vec3A"]),
    ("Glam<Lane=L,Array=[L;2]>", &["Vec2", "IVec2", "|", "DVec2", "UVec2"]),
    ("Glam<Lane=L,Array=[L;3]>", &["Vec3A", "IVec3", "|", "Vec3", "DVec3", "UVec3", "oldest::Vec3A"]),
    ("Glam<Lane=L,Array=[L;4]>", &["Vec4", "UVec4", "|", "DVec4", "IVec4"]),
    ("Glam<Array=[f32;2]>", &["_"]),
    ("Glam<Array=[f32;3]>", &["_"]),
    ("Glam<Array=[f32;4]>", &["_"]),
    ("Glam<Array=[i32;2]>", &["_"]),
    ("Glam<Array=[i32;3]>", &["_"]),
    ("Glam<Array=[u32;2]>", &["_"]),
    ("Glam<Array=[u32;3]>", &["_"]),
    ("Glam<Array=[f64;2]>", &["_"]),
    ("Glam<Array=[f64;3]>", &["_"]),
    ("Glam<Array=[f64;4]>", &["_"]),
    ("GlamMask", &["BVec3A", "BVec4", "|", "BVec2", "BVec3", "BVec4A", "oldest::BVec4A"]),
    ("GlamMask<Array=[bool;2]>", &["BVec2"]),
    ("GlamMask<Array=[bool;3]>", &["BVec3", "|", "BVec3A"]),
    ("GlamMask<Array=[bool;4]>", &["BVec4A", "|", "BVec4"]),
    ("GlamMatrix", &["Mat2", "Mat3A", "Mat4", "|", "Mat3", "DMat2", "DMat3", "DMat4"]),
    ("GlamMat2", &["Mat2", "|", "DMat2", "oldest::Mat2"]),
    ("GlamMat3", &["Mat3", "|", "Mat3A", "DMat3", "oldest::Mat3"]),
    ("GlamMat4", &["Mat4", "|", "DMat4", "oldest::Mat4"]),
    ("GlamQuat", &["Quat", "|", "DQuat", "oldest::Quat"]),
    // Other crates. `file::T` is for the parameters of that name in one file.
    ("complex::T", &["f32", "|", "f64"]),
    ("complex::F", &["f32", "|", "f64"]),
    (
        "FixedMatrix",
        &[
            "Vector4<f32>",
            "Matrix2x3<f64>",
            "|",
            "Vector3<f32>",
            "Vector2<f64>",
            "Vector6<f32>",
            "RowVector3<f32>",
            "Matrix4<f32>",
        ],
    ),
    ("ColumnVector", &["Vector3<f32>", "|", "Vector4<f64>"]),
    ("SquareMatrix", &["Matrix2<f32>", "Matrix3<f64>", "Matrix4<f32>", "|", "Matrix1<f32>", "Matrix4<f64>"]),
    ("FixedPoint", &["Point3<f32>"]),
    ("nalgebra::T", &["f32", "|", "f64"]),
    ("nalgebra::U", &["i32"]),
    ("nalgebra_square::T", &["f32", "|", "f64"]),
    ("num_traits::Zero", &["f32", "Complex<f32>", "|", "u8", "i128"]),
    ("num_traits::One", &["u8", "Complex<f32>", "|", "f64"]),
    ("num_traits::Bounded", &["f32", "i8", "|", "u128"]),
    ("num_traits::Signed", &["f32", "i8"]),
    ("num_traits::Float", &["f32", "|", "f64"]),
    ("num_traits::FloatConst", &["f32", "f64"]),
    ("num_traits::PrimInt", &["i8", "|", "u64", "i128"]),
    ("num_traits::NumCast", &["i32", "|", "u64", "f32"]),
    ("num_traits::ToPrimitive", &["f32", "|", "f64", "i64", "u128"]),
    ("num_traits::FromPrimitive", &["i32", "|", "u8", "f32"]),
    ("num_traits::N", &["f64", "u32"]),
    ("num_traits::Saturating", &["i8", "|", "u64", "i128"]),
    ("num_traits::CheckedAdd", &["i8", "|", "u64", "i128"]),
    ("num_traits::CheckedSub", &["i8", "|", "u64", "i128"]),
    ("num_traits::CheckedMul", &["i8", "|", "u64", "i128"]),
    ("num_traits::CheckedDiv", &["i8", "|", "u64", "i128"]),
    ("num_traits::WrappingAdd", &["i8", "|", "u64", "i128"]),
    ("num_traits::WrappingSub", &["i8", "|", "u64", "i128"]),
    ("num_traits::WrappingMul", &["i8", "|", "u64", "i128"]),
    // std
    ("NonZeroInteger", &["NonZero<i8>", "|", "NonZero<u32>", "NonZero<u128>"]),
    ("NonZeroInteger<Value:Unsigned>", &["NonZero<u32>", "|", "NonZero<u128>"]),
    ("NonZeroInteger<Value:Signed>", &["NonZero<i8>"]),
    ("NonZeroOf<T>", &["NonZero<u32>; T = u32"]),
    // Operators. `OPERATORS` has more types.
    ("ops::Add<R>", &["i8; R = i8"]),
    ("ops::Sub<R>", &["u32; R = u32"]),
    ("ops::Mul<R>", &["Float2; R = f32"]),
    ("ops::Div<R>", &["i8; R = i8"]),
    ("ops::Rem<R>", &["f32; R = f32", "Vec4; R = f32"]),
    ("ops::BitAnd<R>", &["u8; R = u8"]),
    ("ops::BitOr<R>", &["bool; R = bool"]),
    ("ops::BitXor<R>", &["i64; R = i64"]),
    ("ops::Not", &["u8", "bool"]),
    ("ops::Neg", &["i8", "f32"]),
    // Indices
    (
        "SliceIndex<[T]>",
        &[
            "usize",
            "Range<usize>",
            "= inclusive_range(t)",
            "RangeFrom<usize>",
            "RangeToInclusive<usize>",
            "|",
            "RangeTo<usize>",
            "= ..",
        ],
    ),
    (
        "RangeBounds<usize>",
        &[
            "Range<usize>",
            "= inclusive_range(t)",
            "|",
            "RangeFrom<usize>",
            "RangeTo<usize>",
            "RangeToInclusive<usize>",
            "= ..",
        ],
    ),
    ("AsRef<[T]>", &["[Spy]"]),
    // Iterators
    (
        "Sum<Self::Item>",
        &[
            "f32; Item = f32",
            "u8; Item = u8",
            "Option<i8>; Item = Option<i8>",
            "Vec4; Item = Vec4",
            "i128; Item = i128",
            "|",
            "Result<f64, u8>; Item = Result<f64, u8>",
            "Float2; Item = Float2",
            "IVec2; Item = IVec2",
        ],
    ),
    (
        "Product<Self::Item>",
        &["f32; Item = f32", "Result<u8, u8>; Item = Result<u8, u8>", "|", "i64; Item = i64", "Vec3; Item = Vec3"],
    ),
    ("crate::probe::Try<Output=B>", &["Option<Spy>", "|", "Result<Spy, u8>"]),
    ("crate::probe::Try<Output=()>", &["Result<(), u8>", "|", "Option<()>"]),
    ("IntoIterator", &["[Spy; 2]", "|", "Option<Spy>"]),
];

/// The choices for the type parameters of a section or of an entry, where they are not those for their bounds.
pub const NAMED: &[Row] = &[
    ("Range", &["T = f32", "|", "T = i8", "T = char", "T = Spy"]),
    ("RangeInclusive", &["T = f32", "|", "T = i8", "T = char", "T = Spy"]),
    (
        "Clone",
        &[
            "T = Spy",
            "T = Option<Spy>",
            "T = [Spy; 2]",
            "T = (Spy, f32)",
            "T = Result<Spy, Spy>",
            "|",
            "T = Vec3A",
            "T = f16",
        ],
    ),
    ("Default", &["T = Spy", "T = (Option<u8>, [f32; 2], bool)", "T = Vec3A", "T = f16", "|", "T = char", "T = Int3"]),
    ("From", CONVERSIONS),
    ("Into", CONVERSIONS),
    ("TryFrom", CHECKED_CONVERSIONS),
    ("TryInto", CHECKED_CONVERSIONS),
    (
        "PartialEq",
        &[
            "T = f32; R = f32",
            "T = f16; R = f16",
            "T = Vec3A; R = Vec3A",
            "T = (Spy, Option<f16>); R = (Spy, Option<f16>)",
            "|",
            "T = [f32; 2]; R = [f32; 2]",
            "T = Range<u8>; R = Range<u8>",
        ],
    ),
    (
        "PartialOrd",
        &[
            "T = f32; R = f32",
            "T = f16; R = f16",
            "T = (Spy, Option<f16>); R = (Spy, Option<f16>)",
            "|",
            "T = [f32; 2]; R = [f32; 2]",
            "T = Result<i8, char>; R = Result<i8, char>",
        ],
    ),
    (
        "Ord",
        &[
            "T = Spy",
            "T = i8",
            "T = char",
            "T = bool",
            "|",
            "T = u64",
            "T = (Spy, i8)",
            "T = Option<Spy>",
            "T = [Spy; 2]",
            "T = Wrapping<i8>",
        ],
    ),
    ("free::min", &["T = Spy", "T = i8"]),
    ("free::max", &["T = Spy", "T = u64"]),
    ("free::repeat_n", &["T = Spy; count = below(t, 4)", "T = u8; count = below(t, 4)"]),
    ("str", &["this = \"dü\"", "|", "this = \"\""]),
    ("str::is_empty", &["this = text(t)"]),
    ("Slice::fill", &["T = Spy", "T = f32"]),
    ("Slice::clone_from_slice", &["T = Spy", "T = f32"]),
    ("Slice::contains", &["T = Spy", "T = f32"]),
    ("Slice::is_sorted", &["T = Spy", "T = f32"]),
    ("Sum", &["S = u8; A = u8; Item = u8"]),
    ("Product", &["P = Option<f32>; A = Option<f32>; Item = Option<f32>"]),
    ("Iterator::step_by", &["step = below(t, 4)"]),
    ("Iterator::flatten", &["Item = [Spy; 2]", "|", "Item = Option<Spy>"]),
    ("Iterator::copied", &["Item = &Spy"]),
    ("Iterator::cloned", &["Item = &Spy", "|", "Item = &u8; T = u8"]),
    ("Iterator::min", &["Item = Spy", "|", "Item = i8"]),
    ("Iterator::max", &["Item = Spy", "|", "Item = u64"]),
    ("GlamMatrix::determinant", &["M = Mat2", "M = Mat3", "M = Mat3A", "M = Mat4", "M = DMat4", "M = oldest::Mat3"]),
    ("GlamMatrix::inverse", &["M = Mat2", "M = Mat3", "M = Mat3A", "M = Mat4", "M = DMat4", "M = oldest::Mat3A"]),
    ("GlamQuat::mul_quat", &["Q = Quat", "Q = DQuat", "Q = oldest::Quat"]),
    ("GlamQuat::mul_vec3", &["Q = Quat", "Q = DQuat"]),
    ("GlamQuat::lerp", &["Q = Quat", "Q = DQuat"]),
    ("NumAsPrimitive", &["T = f32; U = i8; call = <f32 as num_traits::AsPrimitive<i8>>::as_(this)"]),
    ("NumTraits::cast", &["T = f32; U = i8", "|", "T = i64; U = u32"]),
    ("Matrix::cast", &["M = Vector2<i32>; U = f32", "M = Vector2<i32>; U = i8", "M = Matrix2x3<f64>; U = f32"]),
    ("Matrix::from_columns", &["M = Matrix2x3<f64>; columns = &draw::<[Vector2<f64>; 4]>(t)[..below(t, 5)]"]),
    ("Matrix::from_row_slice", &["M = Matrix2x3<f64>; data = &draw::<[f64; 7]>(t)[..below(t, 3) + 5]"]),
    ("Matrix::from_column_slice", &["M = Matrix2x3<f64>; data = &draw::<[f64; 7]>(t)[..below(t, 3) + 5]"]),
    (
        "Matrix::zip_map",
        &["M = Matrix2<f32>; other = draw::<Matrix2<i32>>(t); call = this.zip_map(&a0, |x, y| noted(t, x - y as f32))"],
    ),
    // Below its domain, libm gives numbers in place of NaN.
    ("Libm::acoshf", &["x = draw::<f32>(t).abs()"]),
    // Sections without twins, which have only operators.
    ("Wide", &["Self = u128", "Self = i128"]),
    ("Wrapping", &["Self = Wrapping<i8>", "|", "Self = Wrapping<u32>", "Self = Wrapping<i64>"]),
];

/// `Source` and `Target` stand for the two types of a conversion, whichever is `Self`.
const CONVERSIONS: &[&str] = &[
    "Source = i8; Target = i64",
    "Source = bool; Target = f32",
    "Source = u8; Target = char",
    "Source = Spy; Target = Option<Spy>",
    "Source = Vec3A; Target = [f32; 3]",
    "Source = [i32; 2]; Target = Int2",
    "|",
    "Source = f32; Target = f64",
    "Source = char; Target = u64",
    "Source = u32; Target = f64",
    "Source = Spy; Target = Spy",
];

const CHECKED_CONVERSIONS: &[&str] = &[
    "Source = i64; Target = u8",
    "Source = u32; Target = i32",
    "Source = u32; Target = char",
    "Source = i128; Target = u64",
    "Source = i8; Target = u128",
    "Source = char; Target = u8",
    "|",
    "Source = i8; Target = u64",
    "Source = u64; Target = i8",
    "Source = char; Target = u16",
];

/// Iterators of `Item`s, over the array `$_items` and as long as `$_len`. Each is double-ended and knows its length.
pub const ITERATORS: &[&str] = &[
    "$_items[..$_len].iter().map(move |item| noted(t, *item))",
    "Scripted::new(t, $_items, $_len)",
    "|",
    "$_items[..$_len].iter().copied()",
    "$_items.into_iter()",
    "(0..=$_len as u8).map(move |at| noted(t, $_items[at as usize % 4]))",
    "(0..$_len).rev().map(move |at| noted(t, $_items[at]))",
    "Scripted::new(t, $_items, $_len).rev()",
    "Scripted::new(t, $_items, $_len).skip(below(t, 3))",
    "Scripted::new(t, $_items, $_len).take(below(t, 4))",
    "Scripted::new(t, $_items, $_len).step_by(below(t, 3) + 1)",
    "Scripted::new(t, $_items, $_len).peekable()",
];

/// Statements that make a `this` of a type that cannot be drawn. `$` is an iterator.
pub const RECEIVERS: &[(&str, &str)] = &[
    ("Option<&'aT>", "let held = draw::<Option<Spy>>(t); let this = held.as_ref();"),
    ("Result<&'aT,E>", "let held = draw::<Spy>(t); let this = draw::<Result<(), u8>>(t).map(|()| &held);"),
    ("iter::Peekable<I>", "let mut this = $.peekable(); if draw(t) { see(t, this.peek()); }"),
    (
        "slice::ChunksExact<'a,T>",
        "let held = draw::<[Spy; 4]>(t); let mut this = held[..below(t, 5)].chunks_exact(below(t, 3) + 1); this.nth(below(t, 2));",
    ),
    (
        "slice::ChunksExactMut<'a,T>",
        "let mut held = draw::<[Spy; 4]>(t); let mut this = held[..below(t, 5)].chunks_exact_mut(below(t, 3) + 1); this.nth(below(t, 2));",
    ),
];

/// Arguments that must be constants.
pub const CONSTANTS: &[(&str, &str)] = &[("atomic::Ordering", "std::sync::atomic::Ordering::SeqCst")];

/// The function that uses up a result of each of these types. For any other iterator it is `use_exact`.
pub const DRIVERS: &[Row] = &[
    ("use_double_ended", &["Filter", "FilterMap", "Chain", "Flatten", "FlatMap", "Split", "ChunkBy"]),
    ("use_forward", &["MapWhile", "TakeWhile", "SkipWhile", "Scan"]),
    ("use_endless", &["Cycle", "Repeat", "RepeatWith", "FromFn", "Successors"]),
];

/// Methods that a section has, and some of its types lack.
pub const ABSENT: &[Row] = &[
    ("as_vec2", &["Vec2"]),
    ("as_dvec2", &["DVec2"]),
    ("as_ivec2", &["IVec2"]),
    ("as_uvec2", &["UVec2"]),
    ("as_vec3", &["Vec3", "Vec3A", "oldest::Vec3A"]),
    ("as_dvec3", &["DVec3"]),
    ("as_ivec3", &["IVec3"]),
    ("as_uvec3", &["UVec3"]),
    ("as_vec4", &["Vec4"]),
    ("as_dvec4", &["DVec4"]),
    ("as_ivec4", &["IVec4"]),
    ("as_uvec4", &["UVec4"]),
    ("perp", &["UVec2"]),
    ("perp_dot", &["UVec2"]),
];

/// Functions that are only as exact as OpenCL asks.
pub const APPROXIMATE: &[&str] = &[
    "cbrt",
    "hypot",
    "powf",
    "exp",
    "exp2",
    "exp_m1",
    "ln",
    "ln_1p",
    "log",
    "log2",
    "log10",
    "sin",
    "cos",
    "sin_cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "atan2",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "acosh",
    "atanh",
    "Libm::pow",
    "expm1",
    "exp10",
    "log1p",
    "sincos",
    "erf",
    "erfc",
    "tgamma",
    "lgamma",
    "lgamma_r",
    "lgammaf_r",
    "angle",
];

/// Functions that go on to compute with such results. So does each of those on a `Complex`.
pub const COMPOSITE: &[&str] = &[
    "from_angle",
    "from_scale_angle",
    "from_axis_angle",
    "from_scaled_axis",
    "to_axis_angle",
    "from_rotation_x",
    "from_rotation_y",
    "from_rotation_z",
    "Complex::cis",
    "Complex::from_polar",
    "Complex::to_polar",
    "Complex::norm",
    "Complex::arg",
    "Complex::finv",
    "Complex::fdiv",
    "Complex::expf",
    "Complex::powc",
    "Complex::sqrt",
];

/// Entries that may give either zero when they meet both, as `f32::min` may, or that go by the sign of a NaN.
pub const EITHER_ZERO: &[&str] = &[
    "Float::min",
    "Float::max",
    "NumFloat::min",
    "NumFloat::max",
    "GlamQuat::lerp",
    "fmin",
    "fmax",
    "Vector::min",
    "Vector::max",
    "Vector::clamp",
    "Vector::min_element",
    "Vector::max_element",
    "Atomic::fetch_min",
    "Atomic::fetch_max",
];

/// How `builtins.rs` reaches the entries that it cannot call by name.
pub const REACHED_BY: &[(&str, &str)] =
    &[("image_width", ".width"), ("image_height", ".height"), ("image_read", ".read"), ("image_write", ".write")];

/// The choices that this run tries.
pub fn tried(choices: &'static [&'static str], is_wide: bool) -> Vec<&'static str> {
    choices.iter().copied().take_while(|&choice| is_wide || choice != "|").filter(|&choice| choice != "|").collect()
}

pub fn find<T: Copy>(table: &[(&str, T)], key: &str) -> Option<T> {
    table.iter().find(|(known, _)| *known == key).map(|(_, value)| *value)
}
