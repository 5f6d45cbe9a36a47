//! Group operations. Every way of doing one associates floats as [`fold::group`] does.

use super::code::{Code, stored, type_name};
use super::writer::Writer;
use super::{Family, arithmetic};
use crate::ir::*;

const WARP: usize = 32;
pub(super) const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";

#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// NVIDIA's shuffles within each warp, and then among the warps' totals.
    Shuffles,
    /// Subgroup functions, which promise no order and so only serve integers.
    Subgroups,
    /// One work-item does it all, since on a CPU each barrier costs a loop over the group.
    Serial,
    /// A barrier after each doubling of the distance.
    Steps,
}

/// A reduction or scan.
#[derive(Clone, Copy)]
pub(super) struct Collective {
    pub op: GroupOp,
    pub how: Combine,
    pub scalar: Scalar,
    pub items: usize,
}

impl Writer<'_> {
    /// `a` combined with `b`, which have exactly their type.
    pub(super) fn combine(&mut self, how: Combine, a: Code, b: Code) -> Code {
        let ty = a.ty;
        match how {
            Combine::Add if ty.scalar.is_float() => a.infix("+", &b, ty),
            Combine::Add => arithmetic::integer(BinaryOp::Add, a, b, ty),
            Combine::And => a.infix("&", &b, ty),
            Combine::Or => a.infix("|", &b, ty),
            _ => {
                let (mut function, sign) =
                    if how == Combine::Min { ("min".to_owned(), '|') } else { ("max".to_owned(), '&') };
                if ty.scalar.is_float() {
                    let (float, bits) = (type_name(ty), type_name(ty.scalar.unsigned()));
                    // Drivers differ on which zero `fmin` and `fmax` prefer.
                    function = self.helper(format!("rust_{float}_{function}"), |_, name| {
                        format!(
                            "{float} {name}({float} x, {float} y) {{
    return x == y ? as_{float}(as_{bits}(x) {sign} as_{bits}(y)) : f{function}(x, y);
}}"
                        )
                    });
                }
                Code::call(&function, &[a, b], ty)
            }
        }
    }

    pub(super) fn group(&mut self, op: GroupOp, operands: &[Operand], ty: Scalar) -> Code {
        let (scalar, items, device) = (stored(ty).scalar, self.kernel.group_items(), &self.options.device);
        let mut arguments = vec![self.operand(operands[0])];
        let (GroupOp::Reduce(how) | GroupOp::InclusiveScan(how) | GroupOp::ExclusiveScan(how)) = op else {
            arguments.extend([self.exact(operands[1]), self.scratch_array(scalar, 1, false)]);
            return Code::call(&self.broadcast(scalar), &arguments, ty);
        };
        if device.family == Family::Nvidia && ty == Scalar::Bool && op == GroupOp::Reduce(how) && items % WARP == 0 {
            return Code::call(&self.vote(matches!(how, Combine::And | Combine::Min)), &arguments, ty);
        }
        let in_any_order = scalar.is_integer() && scalar.bytes() >= 4 && !matches!(how, Combine::And | Combine::Or);
        let method = match device.family {
            Family::Nvidia if items % WARP == 0 => Method::Shuffles,
            _ if in_any_order && device.has_subgroups() => Method::Subgroups,
            Family::Cpu => Method::Serial,
            _ => Method::Steps,
        };
        // Warps' totals take so little room that each operation has its own, and needs no barrier to free them.
        let shuffles = method == Method::Shuffles;
        arguments.push(self.scratch_array(scalar, if shuffles { items / WARP } else { items + 1 }, shuffles));
        let again = shuffles && self.loops > 0;
        let name = format!("rust_{ty}_{op:?}{}", if again { "_in_loop" } else { "" });
        let name = self.helper(name.replace('(', "_").replace(')', "").to_lowercase(), |writer, name| {
            let (collective, ty) = (Collective { op, how, scalar, items }, type_name(scalar));
            let identity = Code::constant(fold::identity(how, writer.kernel.type_of(operands[0]).scalar)).text;
            let body = match method {
                Method::Shuffles => writer.with_shuffles(collective, &identity, again),
                Method::Subgroups => writer.with_subgroups(collective, &identity),
                Method::Serial => writer.serially(collective, &identity),
                Method::Steps => writer.in_steps(collective, &identity),
            };
            let id = writer.linear_id();
            format!("{ty} {name}({ty} x, __local {ty} *shared) {{\n    uint id = {id};\n{body}\n}}")
        });
        Code::call(&name, &arguments, ty)
    }

    pub(super) fn linear_id(&self) -> String {
        match self.kernel.group_size.unwrap_or([1; 3]) {
            [_, 1, 1] => "get_local_id(0)".to_owned(),
            [x, _, 1] => format!("get_local_id(1) * {x} + get_local_id(0)"),
            [x, y, _] => format!("(get_local_id(2) * {y} + get_local_id(1)) * {x} + get_local_id(0)"),
        }
    }

    pub(super) fn scratch_array(&mut self, scalar: Scalar, count: usize, own: bool) -> Code {
        let name = match own {
            true => format!("rust_totals{}", self.scratch.len()),
            false => format!("rust_shared_{}{count}", type_name(scalar)),
        };
        if self.scratch.iter().all(|(known, ..)| *known != name) {
            self.scratch.push((name.clone(), scalar, count));
        }
        Code::atom(name, scalar)
    }

    fn combined(&mut self, collective: Collective, a: &str, b: &str) -> String {
        self.combine(collective.how, Code::atom(a, collective.scalar), Code::atom(b, collective.scalar)).text
    }

    fn broadcast(&mut self, scalar: Scalar) -> String {
        let (ty, id) = (type_name(scalar), self.linear_id());
        self.helper(format!("rust_{ty}_broadcast"), |_, name| {
            format!(
                "{ty} {name}({ty} x, uint source, __local {ty} *shared) {{
    if ({id} == source) *shared = x;
    {BARRIER}
    x = *shared;
    {BARRIER}
    return x;
}}"
            )
        })
    }

    /// NVIDIA's barrier that also combines a `bool`.
    fn vote(&mut self, all: bool) -> String {
        let (what, operator) = if all { ("all", "and") } else { ("any", "or") };
        self.helper(format!("rust_group_{what}"), |_, name| {
            format!(
                "bool {name}(uint x) {{
    asm volatile(\"{{ .reg .pred p; setp.ne.u32 p, %0, 0; barrier.red.{operator}.pred p, 0, p; selp.u32 %0, 1, 0, p; }}\"
        : \"+r\"(x) :: \"memory\");
    return x;
}}"
            )
        })
    }

    /// A function that gives what another lane of the warp passes to it.
    pub(super) fn shuffle(&mut self, scalar: Scalar) -> String {
        let ty = type_name(scalar);
        self.helper(format!("rust_{ty}_shuffle"), |writer, name| {
            let word = if scalar == Scalar::U32 { String::new() } else { writer.shuffle(Scalar::U32) };
            let body = match scalar.bytes() {
                _ if scalar == Scalar::U32 => {
                    "asm volatile(\"shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;\" : \"+r\"(x) : \"r\"(lane));\n    return x;".to_owned()
                }
                8 => format!("return as_{ty}((uint2)({word}(as_uint2(x).x, lane), {word}(as_uint2(x).y, lane)));"),
                4 => format!("return as_{ty}({word}(as_uint(x), lane));"),
                _ => format!("return {word}(x, lane);"),
            };
            format!("{ty} {name}({ty} x, uint lane) {{\n    {body}\n}}")
        })
    }

    pub(super) fn with_shuffles(&mut self, collective: Collective, identity: &str, again: bool) -> String {
        let Collective { op, scalar, items, .. } = collective;
        let (ty, shuffle, warps) = (type_name(scalar), self.shuffle(scalar), items / WARP);
        let distances = |limit| (0..5).map(|step| 1usize << step).take_while(move |&distance| distance < limit);
        let reduces = matches!(op, GroupOp::Reduce(_));
        let mut lines = vec!["uint lane = id % 32, warp = id / 32;".to_owned(), format!("{ty} left;")];
        let [into_x, into_total] = ["x", "total"].map(|own| self.combined(collective, "left", own));
        let exchange = |distance| format!("left = {shuffle}(x, lane ^ {distance}); x = {into_x};");
        let extend = |from: &str, place: &str, distance: usize, update: &str| {
            format!("left = {shuffle}({from}, ({place} & ~{}) - 1); if ({place} & {distance}) {update};", distance - 1)
        };
        let (update_x, update_total) = (format!("x = {into_x}"), format!("total = {into_total}"));
        lines.extend(distances(WARP).map(|by| if reduces { exchange(by) } else { extend("x", "lane", by, &update_x) }));
        if warps > 1 {
            lines.extend(["if (lane == 31) shared[warp] = x;".to_owned(), BARRIER.to_owned()]);
            lines.push(format!("{ty} total = shared[lane % {warps}];"));
            lines.extend(again.then(|| BARRIER.to_owned()));
        }
        if reduces && warps.is_power_of_two() {
            lines.extend((warps > 1).then(|| "x = total;".to_owned()));
            lines.extend(distances(warps).map(exchange));
        } else if warps > 1 {
            for distance in distances(warps) {
                lines.extend((!reduces && scalar.is_float()).then(|| extend("total", "warp", distance, &update_x)));
                lines.push(extend("total", "lane", distance, &update_total));
            }
            lines.push(match reduces {
                true => format!("x = {shuffle}(total, {});", warps - 1),
                false => format!("left = {shuffle}(total, warp - 1);"),
            });
            lines.extend((!reduces && !scalar.is_float()).then(|| format!("if (warp > 0) {update_x};")));
        }
        if matches!(op, GroupOp::ExclusiveScan(_)) {
            lines.push(format!("x = {shuffle}(x, lane - 1);"));
            lines.push(format!("if (lane == 0) x = warp > 0 ? left : {identity};"));
        }
        format!("    {}\n    return x;", lines.join("\n    "))
    }

    /// The work-items of a subgroup need not have adjacent ids, so the first one goes through all operands in order.
    fn with_subgroups(&mut self, collective: Collective, identity: &str) -> String {
        let Collective { op, how, scalar, items } = collective;
        let computed = type_name(if how == Combine::Add { scalar.unsigned() } else { scalar });
        let (ty, how) = (type_name(scalar), format!("{how:?}").to_lowercase());
        let with_part = self.combined(collective, "total", "part");
        let (scan, result) = match op {
            GroupOp::Reduce(_) => (String::new(), format!("shared[{items}]")),
            _ => {
                let kind = if matches!(op, GroupOp::InclusiveScan(_)) { "inclusive" } else { "exclusive" };
                let lines = format!(
                    "part = sub_group_scan_{kind}_{how}(own);\n            if (i < {items}) shared[i] = {with_part};\n            "
                );
                (lines, "shared[id]".to_owned())
            }
        };
        format!(
            "    shared[id] = x;
    {BARRIER}
    if (get_sub_group_id() == 0) {{
        {ty} part, total = {identity};
        for (uint first = 0; first < {items}; first += get_sub_group_size()) {{
            uint i = first + get_sub_group_local_id();
            {computed} own = i < {items} ? shared[i] : {identity};
            {scan}part = sub_group_reduce_{how}(own);
            total = {with_part};
        }}
        if (get_sub_group_local_id() == 0) shared[{items}] = total;
    }}
    {BARRIER}
    return {result};"
        )
    }

    pub(super) fn serially(&mut self, collective: Collective, identity: &str) -> String {
        let (items, last) = (collective.items, collective.items - 1);
        let (work, result) = if matches!(collective.op, GroupOp::Reduce(_)) {
            let pair = self.combined(collective, "shared[i]", "shared[i + d]");
            let work = format!(
                "for (uint i = 0; i + d < {items}; i += 2 * d) shared[i] = {pair};\n        shared[{items}] = shared[0];"
            );
            (work, format!("shared[{items}]"))
        } else {
            let pair = self.combined(collective, "shared[(i & -d) - 1]", "shared[i]");
            let mut work = format!("for (uint i = d; i < {items}; i = (i + 1) | d) shared[i] = {pair};");
            if matches!(collective.op, GroupOp::ExclusiveScan(_)) {
                work += &format!(
                    "\n        for (uint i = {last}; i > 0; i--) shared[i] = shared[i - 1];\n        shared[0] = {identity};"
                );
            }
            (work, "shared[id]".to_owned())
        };
        format!(
            "    shared[id] = x;
    {BARRIER}
    if (id == 0) {{
        for (uint d = 1; d < {items}; d *= 2)
            {work}
    }}
    {BARRIER}
    return {result};"
        )
    }

    pub(super) fn in_steps(&mut self, collective: Collective, identity: &str) -> String {
        let (items, pair) = (collective.items, self.combined(collective, "shared[(id & -d) - 1]", "shared[id]"));
        let result = match collective.op {
            GroupOp::Reduce(_) => format!("shared[{}]", items - 1),
            GroupOp::InclusiveScan(_) => "shared[id]".to_owned(),
            _ => format!("id > 0 ? shared[id - 1] : {identity}"),
        };
        format!(
            "    shared[id] = x;
    {BARRIER}
    for (uint d = 1; d < {items}; d *= 2) {{
        if (id & d) shared[id] = {pair};
        {BARRIER}
    }}
    x = {result};
    {BARRIER}
    return x;"
        )
    }
}
