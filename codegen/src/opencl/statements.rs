//! Writes statements. By now every `Break` and `Continue` names the innermost loop or scope.

use super::code::{Binds, Code, type_name};
use super::folding::Form;
use super::writer::Writer;
use super::{Family, arithmetic};
use crate::analysis::interval::Interval;
use crate::ir::*;

impl<'a> Writer<'a> {
    pub(super) fn block(&mut self, block: &'a [Statement]) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    /// Writes the inside of a pair of braces.
    fn nested(&mut self, write: impl FnOnce(&mut Self)) {
        let (mark, at) = (self.namer.mark(), self.at);
        self.depth += 1;
        write(self);
        self.depth -= 1;
        self.namer.release(mark);
        self.at = at;
    }

    fn declares(&self, statement: &Statement) -> bool {
        self.declarations.contains_key(&std::ptr::from_ref(statement))
    }

    /// The block from its first statement that puts something into the C.
    fn visible(&self, block: &'a [Statement]) -> &'a [Statement] {
        let silent = |statement: &&Statement| match &statement.kind {
            Stmt::Let(value, expr) => {
                self.forms[value.index()] != Form::Declared && !expr.has_effect() && !self.declares(statement)
            }
            _ => false,
        };
        &block[block.iter().take_while(silent).count()..]
    }

    /// The one statement that a block comes down to.
    fn only(&self, block: &'a [Statement]) -> Option<&'a Statement> {
        match self.visible(block) {
            [only, rest @ ..] if self.visible(rest).is_empty() && !self.declares(only) => Some(only),
            _ => None,
        }
    }

    fn statement(&mut self, statement: &'a Statement) {
        self.at = statement.at;
        let assigned = self.assigned(&statement.kind);
        let mut prefix = String::new();
        for (var, unwritten) in self.declarations.get(&std::ptr::from_ref(statement)).cloned().unwrap_or_default() {
            let VarInfo { ty, name } = &self.kernel.vars[var];
            let (ty, name) = (type_name(*ty), self.namer.local(name.as_deref().unwrap_or("value")));
            match unwritten {
                false if assigned == Some(var) => prefix = ty + " ",
                _ => self.line(&format!("{ty} {name}{};", if unwritten { " = 0" } else { "" })),
            }
            self.vars.insert(var, name);
        }
        match statement.kind {
            Stmt::Let(value, ref expr) => self.define(value, expr),
            Stmt::If(..) if let Some(var) = assigned => {
                let (name, chosen) = (self.vars[&var].clone(), self.chosen(&statement.kind));
                self.line(&format!("{prefix}{name} = {};", chosen.text));
            }
            Stmt::If(..) => self.branches(statement, ""),
            Stmt::Loop(label, ref body) => self.endless_loop(label, body),
            Stmt::For(ref counted) => self.counted_loop(counted),
            Stmt::Scope(_, ref body) => {
                self.line("do {");
                self.nested(|writer| writer.block(body));
                self.unmarked_line("} while (0);");
            }
            Stmt::Check(holds, site, ref words) if !statement.kind.is_jump() => {
                let line = format!("if ({}) {}", self.condition(holds, false).text, self.panic(site, words, true));
                self.line(&line);
            }
            ref simple => {
                let line = prefix + &self.simple(simple).unwrap_or_default();
                self.line(&line);
            }
        }
    }

    /// A statement that needs no braces, no condition and no new name.
    fn simple(&mut self, stmt: &Stmt) -> Option<String> {
        Some(match *stmt {
            Stmt::Set(var, operand) => self.assignment(&self.vars[&var].clone(), operand),
            Stmt::Store(address, operand) => self.store(address, operand),
            Stmt::Break(_) => "break;".to_owned(),
            Stmt::Continue(_) => "continue;".to_owned(),
            Stmt::Return => "return;".to_owned(),
            Stmt::Check(_, site, ref words) if stmt.is_jump() => self.panic(site, words, true),
            Stmt::Print(site, ref words) if self.kernel.sites[site].kind.prints() => self.print(site, words),
            Stmt::Print(site, ref words) => self.panic(site, words, false),
            Stmt::Barrier if self.global_atomics || !self.exchanged.is_empty() => {
                "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);".to_owned()
            }
            Stmt::Barrier => "barrier(CLK_LOCAL_MEM_FENCE);".to_owned(),
            Stmt::WriteImage(image, at, pixel) => self.write_image(image, at, pixel),
            _ => return None,
        })
    }

    pub(super) fn assignment(&mut self, place: &str, operand: Operand) -> String {
        let whole = self.operand(operand);
        let compound = match self.folded(operand) {
            Some(&Expr::Binary(op, left, _)) if whole.ty.scalar != Scalar::Bool && self.operand(left).text == place => {
                arithmetic::compound(place, op, &whole)
            }
            _ => None,
        };
        compound.unwrap_or_else(|| format!("{place} = {}", whole.text)) + ";"
    }

    fn define(&mut self, value: Value, expr: &Expr) {
        let ValueInfo { ty, ref name } = self.kernel.values[value];
        let form = self.forms[value.index()];
        if form != Form::Declared && !expr.has_effect() {
            return;
        }
        let code = if let Expr::WithLane(vector, ..) = *expr { self.operand(vector) } else { self.expr(expr, ty) };
        if form == Form::Unused {
            return self.line(&format!("{};", code.text));
        }
        let name = self.namer.local(&name.clone().unwrap_or_else(|| self.role(value, expr)));
        self.line(&format!("{} {name} = {};", type_name(ty), code.text));
        let variable = Code::atom(name, ty).within(code.range);
        if let Expr::WithLane(_, lane, operand) = *expr {
            let line = self.assignment(&variable.lane(lane).text, operand);
            self.line(&line);
        }
        self.values.insert(value, if ty.lanes > 1 { Code::atom(variable.text, ty) } else { variable });
    }

    /// A name for a value that the user gave none.
    fn role(&self, value: Value, expr: &Expr) -> String {
        match *expr {
            Expr::Thread(query, axis) => {
                let name = ["id", "threads", "local_id", "group_id"][query as usize];
                if self.kernel.rank == 1 {
                    name.to_owned()
                } else {
                    format!("{name}_{}", ["x", "y", "z"][usize::from(axis)])
                }
            }
            Expr::Get(var) => format!("old_{}", self.vars[&var]),
            _ if self.indices.contains(&value.into()) => "index".to_owned(),
            Expr::Load(address) => format!("{}_item", self.memories[&address.memory]),
            Expr::Atomic(..) => "old".to_owned(),
            _ if self.kernel.values[value].ty.scalar == Scalar::Bool => "holds".to_owned(),
            _ => "t".to_owned(),
        }
    }

    /// The variable that a statement does nothing but set, on every path.
    fn assigned(&self, stmt: &'a Stmt) -> Option<Var> {
        match stmt {
            Stmt::Set(var, _) => Some(*var),
            Stmt::If(_, then, otherwise) => match (&self.only(then)?.kind, &self.only(otherwise)?.kind) {
                (Stmt::Set(a, _), Stmt::Set(b, _)) if a == b => Some(*a),
                _ => None,
            },
            _ => None,
        }
    }

    /// What an `If` that only sets a variable sets it to.
    fn chosen(&mut self, stmt: &'a Stmt) -> Code {
        let set = |block| match self.only(block).map(|only| &only.kind) {
            Some(&Stmt::Set(_, operand)) => operand,
            _ => unreachable!("each arm sets the variable"),
        };
        let Stmt::If(condition, then, otherwise) = stmt else { unreachable!("it is a branch") };
        let (condition, a, b) = (*condition, set(then), set(otherwise));
        let ty = self.kernel.type_of(a);
        let truth =
            |operand: Operand| operand.as_const().filter(|_| ty.scalar == Scalar::Bool).map(|known| known.bits != 0);
        match (truth(a), truth(b)) {
            (_, Some(b)) => self.condition(condition, !b).infix(if b { "||" } else { "&&" }, &self.operand(a), ty),
            (Some(a), _) => self.condition(condition, a).infix(if a { "||" } else { "&&" }, &self.operand(b), ty),
            _ => arithmetic::select(&self.operand(condition), self.operand(a), self.operand(b), ty),
        }
    }

    fn branches(&mut self, statement: &'a Statement, lead: &str) {
        let Stmt::If(condition, then, otherwise) = &statement.kind else { return };
        self.at = statement.at;
        let truth = !self.visible(then).is_empty();
        let (mut then, otherwise) = if truth { (then, self.visible(otherwise)) } else { (otherwise, &[][..]) };
        let mut test = self.condition(*condition, truth);
        while otherwise.is_empty()
            && let Some(Stmt::If(also, inner, rest)) = self.only(then).map(|only| &only.kind)
            && rest.is_empty()
        {
            (test, then) = (test.infix("&&", &self.operand(*also), Scalar::Bool), inner);
        }
        let head = format!("{lead}if ({})", test.text);
        if lead.is_empty()
            && otherwise.is_empty()
            && let Some(only) = self.only(then).filter(|only| !self.options.line_marks || only.kind.is_jump())
            && let Some(line) = self.simple(&only.kind).map(|body| format!("{head} {body}"))
            && self.fits_on_a_line(&line)
        {
            return self.line(&line);
        }
        self.line(&(head + " {"));
        self.nested(|writer| writer.block(then));
        match self.only(otherwise) {
            Some(next @ Statement { kind: Stmt::If(..), .. }) => return self.branches(next, "} else "),
            _ if otherwise.is_empty() => {}
            _ => {
                self.unmarked_line("} else {");
                self.nested(|writer| writer.block(otherwise));
            }
        }
        self.unmarked_line("}");
    }

    fn endless_loop(&mut self, label: Label, mut body: &'a [Statement]) {
        let mut test: Option<Code> = None;
        // Tests that come first and only leave the loop are its condition.
        while let [first @ Statement { kind: Stmt::If(condition, then, otherwise), .. }, rest @ ..] = self.visible(body)
            && !self.declares(first)
            && let Some(stays) = [otherwise, then]
                .iter()
                .position(|arm| self.only(arm).is_some_and(|only| only.kind == Stmt::Break(label)))
            && let kept = [then, otherwise][stays]
            && (kept.is_empty() || rest.is_empty())
        {
            let holds = self.condition(*condition, stays == 0);
            test = Some(if let Some(earlier) = test { earlier.infix("&&", &holds, Scalar::Bool) } else { holds });
            body = if kept.is_empty() { rest } else { kept };
        }
        self.loop_head(&test.map_or("for (;;) {".to_owned(), |test| format!("while ({}) {{", test.text)));
        let first = self.legalised.endless.contains(&label).then(|| {
            let effect = match self.options.device.family {
                Family::Nvidia => "asm volatile(\"\")",
                _ => "do { volatile int running = 1; } while (0)",
            };
            self.helper("KEEP_LOOP".to_owned(), |_, name| {
                format!("// Drivers delete an endless loop that has no effect.\n#define {name} {effect}")
            }) + ";"
        });
        self.loop_body(first, body);
    }

    fn loop_head(&mut self, head: &str) {
        self.options.device.loop_hint().inspect(|hint| self.unmarked_line(hint));
        self.line(head);
    }

    fn loop_body(&mut self, first: Option<String>, body: &'a [Statement]) {
        self.loops += 1;
        self.nested(|writer| {
            first.inspect(|line| writer.line(line));
            writer.block(body);
        });
        self.loops -= 1;
        self.unmarked_line("}");
    }

    fn counted_loop(&mut self, counted: &'a ForLoop) {
        let ValueInfo { ty, ref name } = self.kernel.values[counted.counter];
        let (scalar, mark) = (ty.scalar, self.namer.mark());
        let (start, end) = (self.exact(counted.start), self.exact(counted.end));
        let i =
            self.namer.local(name.as_deref().filter(|name| *name != "_").unwrap_or(["i", "j", "k"][self.loops % 3]));
        let any = Code::atom(i.clone(), ty);
        let test = |op, bound: &Code| arithmetic::compare(op, any.clone(), bound.clone(), scalar).text;
        let (below, from, mut first) = (test(CompareOp::Lt, &end), &start.text, None);
        let head = match counted.walk {
            Walk::Up => format!("{from}; {below}; {i}++"),
            Walk::UpInclusive if end.range.high < scalar.max_value() => {
                format!("{from}; {}; {i}++", test(CompareOp::Le, &end))
            }
            Walk::UpInclusive => {
                let more = self.namer.local("more");
                format!("{from}, {more} = {}; {more}; {more} = {below}, {i} += {more}", test(CompareOp::Le, &end))
            }
            Walk::Down if scalar.is_signed() && end.range.low.min(start.range.low) == scalar.min_value() => {
                first = Some(format!("{i}--;"));
                format!("{}; {};", end.text, test(CompareOp::Gt, &start))
            }
            Walk::Down => {
                let stepped = Code::new(format!("{i}--"), Binds::Atom, ty);
                format!("{}; {};", end.text, arithmetic::compare(CompareOp::Gt, stepped, start.clone(), scalar).text)
            }
            Walk::Step { step, fits } => match self.exact(step) {
                step if fits || scalar.holds(end.range.high - 1 + step.range.high) => {
                    format!("{from}; {below}; {i} += {}", step.text)
                }
                step => format!("{from}; {below}; {i} = add_sat({i}, {})", step.typed(scalar).text),
            },
        };
        self.values.insert(counted.counter, any.within(Interval::of_counter(start.range, end.range, counted.walk)));
        if let Some(turns) = counted.unroll {
            self.unmarked_line(&format!("#pragma unroll {turns}"));
        }
        self.loop_head(&format!("for ({} {i} = {head}) {{", type_name(ty)));
        self.loop_body(first, &counted.body);
        self.namer.release(mark);
    }
}
