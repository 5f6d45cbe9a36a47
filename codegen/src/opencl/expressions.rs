//! Writes operands and the expressions folded into them.

use super::code::{Binds, Code, stored, type_name};
use super::folding::Form;
use super::writer::Writer;
use super::{Driver, Family, arithmetic};
use crate::analysis::interval::Interval;
use crate::ir::*;

impl<'a> Writer<'a> {
    /// The expression that is written in place of `operand`, if it has no variable.
    pub(super) fn folded(&self, operand: Operand) -> Option<&'a Expr> {
        let value = operand.as_value().filter(|value| self.forms[value.index()] == Form::Folded)?;
        self.definitions[value.index()]
    }

    pub(super) fn operand(&mut self, operand: Operand) -> Code {
        match (operand, self.folded(operand)) {
            (Operand::Const(constant), _) => Code::constant(constant),
            (Operand::Value(value), Some(expr)) => self.expr(expr, self.kernel.values[value].ty),
            (Operand::Value(value), None) => self.values[&value].clone(),
        }
    }

    /// The operand with exactly its value.
    pub(super) fn exact(&mut self, operand: Operand) -> Code {
        self.operand(operand).exact(self.kernel.type_of(operand).scalar)
    }

    /// The operand with exactly its type.
    pub(super) fn typed(&mut self, operand: Operand) -> Code {
        self.operand(operand).typed(self.kernel.type_of(operand).scalar)
    }

    /// The operand's bits as an unsigned number.
    pub(super) fn bits(&mut self, operand: Operand) -> Code {
        let scalar = self.kernel.type_of(operand).scalar;
        let code = self.operand(operand);
        if scalar.is_float() { code.reinterpreted(scalar.unsigned()) } else { code.exact(scalar.unsigned()) }
    }

    /// A condition that holds when `operand` is `truth`.
    pub(super) fn condition(&mut self, operand: Operand, truth: bool) -> Code {
        let boolean = Scalar::Bool;
        match self.folded(operand) {
            Some(&Expr::Not(a)) => self.condition(a, !truth),
            _ if truth => self.operand(operand),
            Some(&Expr::Compare(op, a, b)) if op <= CompareOp::Ne || !self.kernel.type_of(a).scalar.is_float() => {
                self.expr(&Expr::Compare(op.negated(), a, b), boolean.into())
            }
            Some(&Expr::Fits(op, a, b)) => self.overflows(op, a, b),
            Some(&Expr::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b)) => {
                let operator = if op == BinaryOp::And { "||" } else { "&&" };
                self.condition(a, false).infix(operator, &self.condition(b, false), boolean)
            }
            _ => self.operand(operand).prefixed("!", boolean),
        }
    }

    pub(super) fn expr(&mut self, expr: &Expr, ty: Type) -> Code {
        let kernel = self.kernel;
        match *expr {
            Expr::Copy(a) => self.operand(a),
            Expr::Neg(a) => arithmetic::negate(self.operand(a), ty),
            Expr::Not(a) if ty.scalar == Scalar::Bool => self.condition(a, false),
            Expr::Not(a) => arithmetic::complement(self.operand(a), ty),
            Expr::Binary(op, a, b) => self.binary(op, a, b, ty),
            Expr::Compare(op, a, b) => {
                arithmetic::compare(op, self.operand(a), self.operand(b), kernel.type_of(a).scalar)
            }
            Expr::Fits(op, a, b) => self.overflows(op, a, b).prefixed("!", ty),
            Expr::Select(condition, a, b) => {
                arithmetic::select(&self.operand(condition), self.operand(a), self.operand(b), ty)
            }
            Expr::Cast(a) => self.cast(a, ty),
            Expr::Bitcast(a) => {
                let from = stored(kernel.type_of(a));
                if from.lanes == ty.lanes && ty.lanes == 1 && from.scalar.is_integer() && ty.scalar.is_integer() {
                    return self.operand(a).exact(ty.scalar);
                }
                let code = self.operand(a).typed(from.scalar).reinterpreted(stored(ty));
                if ty.scalar == Scalar::Bool { code.within(Interval::of(Scalar::Bool)) } else { code }
            }
            Expr::Call(intrinsic, ref operands) => self.call(intrinsic, operands, ty),
            Expr::Vector(ref lanes) => self.vector(lanes, ty),
            Expr::Lane(a, lane) => self.operand(a).lane(lane),
            Expr::Get(var) => Code::atom(self.vars[&var].clone(), ty),
            Expr::Load(address) => self.load(address, ty),
            Expr::Input(input) => {
                let code = Code::atom(self.inputs[&input].clone(), stored(ty));
                if ty.scalar == Scalar::Bool { code.within(Interval::of(Scalar::Bool)) } else { code }
            }
            Expr::Grid(query, axis) | Expr::Thread(query, axis) => {
                let function = ["global_id", "global_size", "local_id", "group_id"][query as usize];
                let code = Code::atom(format!("get_{function}({axis})"), ty);
                match kernel.group_size.filter(|_| query == GridQuery::LocalId) {
                    Some(size) => code.within(Interval::new(0, i128::from(size[usize::from(axis)]) - 1)),
                    None => code,
                }
            }
            Expr::Atomic(op, address, ref operands, order) => self.atomic(op, address, operands, order, ty.scalar),
            Expr::Group(GroupOp::Mma(factors), ref operands) => self.mma(factors, operands, ty),
            Expr::Group(GroupOp::Subgroup(op), ref operands) => self.subgroup(op, operands, ty.scalar),
            Expr::Group(op, ref operands) => self.group(op, operands, ty.scalar),
            Expr::ReadImage(image, at) => {
                let function = self.image_reader(ty);
                Code::atom(format!("{function}({}, {})", self.images[&image].clone(), self.position(at).text), ty)
            }
            Expr::WithLane(..) => unreachable!("a lane is replaced by a statement"),
        }
    }

    /// PoCL reads the alpha that an integer image lacks as 0, where OpenCL says 1.
    fn image_reader(&mut self, pixel: Type) -> String {
        let function = format!("read_image{}", channel_suffix(pixel.scalar));
        if pixel.scalar.is_float() || !matches!(self.options.device.driver, Driver::Pocl(_)) {
            return function;
        }
        let ty = type_name(pixel);
        self.helper(format!("rust_{function}"), |_, name| {
            format!(
                "{ty} {name}(__read_only image2d_t image, int2 at) {{
    {ty} pixel = {function}(image, at);
    if (get_image_channel_order(image) != CLK_RGBA) pixel.w = 1;
    return pixel;
}}"
            )
        })
    }

    fn position(&mut self, at: [Operand; 2]) -> Code {
        self.vector(&at, Type { scalar: Scalar::I32, lanes: 2 })
    }

    pub(super) fn write_image(&mut self, image: Image, at: [Operand; 2], pixel: Operand) -> String {
        let (suffix, name) = (channel_suffix(self.kernel.images[image].channel), self.images[&image].clone());
        format!("write_image{suffix}({name}, {}, {});", self.position(at).text, self.operand(pixel).text)
    }

    fn binary(&mut self, op: BinaryOp, a: Operand, b: Operand, ty: Type) -> Code {
        if ty.scalar == Scalar::Bool {
            let operator = match op {
                BinaryOp::And => "&&",
                BinaryOp::Or => "||",
                _ => "!=",
            };
            return self.operand(a).infix(operator, &self.operand(b), ty);
        } else if ty.scalar.is_integer() {
            let right = if ty.lanes > 1 { self.typed(b) } else { self.operand(b) };
            return arithmetic::integer(op, self.operand(a), right, ty);
        }
        match op {
            BinaryOp::Rem => Code::call("fmod", &[self.operand(a), self.operand(b)], ty),
            BinaryOp::Div if self.approximates(ty) => match self.folded(b) {
                Some(Expr::Call(Intrinsic::Sqrt, root)) => {
                    let inverse = Code::call("native_rsqrt", &[self.operand(root[0])], ty);
                    let is_one = a == Const::float(ty.scalar, 1.0).into();
                    if is_one { inverse } else { self.operand(a).infix("*", &inverse, ty) }
                }
                _ => Code::call("native_divide", &[self.operand(a), self.operand(b)], ty),
            },
            // C repeats a scalar for each lane by itself.
            _ => match (self.splat(a), self.splat(b)) {
                (_, Some(b)) => self.operand(a).infix(op.symbol(), &self.operand(b), ty),
                (scalar, None) => self.operand(scalar.unwrap_or(a)).infix(op.symbol(), &self.operand(b), ty),
            },
        }
    }

    /// Whether floats of this type may use the `native_` functions.
    pub(super) fn approximates(&self, ty: Type) -> bool {
        self.kernel.fast_math && ty.scalar == Scalar::F32
    }

    fn splat(&self, operand: Operand) -> Option<Operand> {
        let Some(Expr::Vector(lanes)) = self.folded(operand) else { return None };
        lanes.iter().all(|lane| *lane == lanes[0]).then_some(lanes[0])
    }

    fn vector(&mut self, lanes: &[Operand], ty: Type) -> Code {
        let lanes: Vec<_> = lanes.iter().map(|&lane| self.exact(lane)).collect();
        let fields = lanes
            .iter()
            .map(|lane| lane.text.rsplit_once('.').filter(|(_, field)| ["x", "y", "z", "w"].contains(field)));
        if let Some(fields) = fields.collect::<Option<Vec<_>>>()
            && lanes.iter().all(|lane| lane.binds == Binds::Atom && lane.ty.scalar == ty.scalar)
            && fields.iter().all(|(vector, _)| *vector == fields[0].0 && !vector.contains('['))
        {
            return Code::atom(
                format!("{}.{}", fields[0].0, fields.iter().map(|(_, field)| *field).collect::<String>()),
                ty,
            );
        }
        let same = lanes.iter().all(|lane| lane.text == lanes[0].text);
        let literal = Code::call(&format!("({})", type_name(ty)), if same { &lanes[..1] } else { &lanes }, ty);
        Code::new(literal.text, Binds::Prefix, ty)
    }

    fn cast(&mut self, a: Operand, to: Type) -> Code {
        let from = self.kernel.type_of(a);
        if from == to {
            self.operand(a)
        } else if from.scalar.is_float() && to.scalar.is_integer() {
            self.saturating_cast(a, to)
        } else if to.lanes > 1 {
            Code::call(&format!("convert_{}", type_name(to)), &[self.operand(a)], to)
        } else if to.scalar.is_float() {
            self.exact(a).prefixed(&format!("({})", type_name(to)), to)
        } else if from.scalar.bytes() < to.scalar.bytes() && self.may_lose_wrap(a) {
            let function = self.helper("rust_opaque".to_owned(), |_, name| {
                format!("int {name}(int x) {{\n    asm(\"\" : \"+r\"(x));\n    return x;\n}}")
            });
            let hidden = Code::call(&function, &[self.exact(a)], Scalar::I32).within(Interval::of(from.scalar));
            arithmetic::convert(hidden, from.scalar, to.scalar)
        } else {
            arithmetic::convert(self.operand(a), from.scalar, to.scalar)
        }
    }

    /// Whether the driver must not see how a number was made. NVIDIA's compiler can take `a[(char)(x + 1)]` to follow
    /// `a[(char)x]`, though the sum wraps.
    fn may_lose_wrap(&self, operand: Operand) -> bool {
        let definition = operand.as_value().and_then(|value| self.definitions[value.index()]);
        self.options.device.family == Family::Nvidia
            && matches!(self.kernel.type_of(operand).scalar, Scalar::I8 | Scalar::I16)
            && !matches!(definition, Some(Expr::Load(_) | Expr::Input(_)))
    }
}

fn channel_suffix(channel: Scalar) -> &'static str {
    match channel {
        Scalar::F32 => "f",
        Scalar::I32 => "i",
        _ => "ui",
    }
}
