//! Inlines calls of functions and closures.

use std::any::TypeId;
use std::rc::Rc;

use super::facts::{Adjustment, Callee, Fact, Facts, Given, LibraryCall};
use super::impls::own_impl;
use super::model::{Callable, Exit, Frame, Jumps, Kind, Opaque, Place, Value};
use super::{Flow, Lowering, MAX_CALL_DEPTH};
use crate::CompileError;
use crate::syntax::{Expr, ExprKind, FactId, Function, LabelId, LocalId, Pat, Receiver};

/// A call that has not returned.
pub(super) struct ActiveCall {
    /// The function at its generic arguments, if it is the user's.
    id: Option<TypeId>,
    pub name: &'static str,
    /// Whether an argument points to memory that other work-items write.
    pub borrows_from_group: bool,
}

impl Frame {
    pub fn new(
        function: &'static Function,
        facts: Option<Rc<Facts>>,
        types: Option<Rc<LibraryCall>>,
        exit: Rc<Exit>,
    ) -> Rc<Self> {
        let (locals, pins, labels) = Default::default();
        Rc::new(Self { function, facts, types, exit, tracks_caller: false.into(), locals, pins, labels })
    }

    pub fn local_name(&self, local: LocalId) -> &'static str {
        self.function.locals[local as usize]
    }

    pub fn set_local(&self, local: LocalId, place: Place) {
        self.locals.borrow_mut().insert(local, place);
    }

    pub fn set_jumps(&self, label: LabelId, jumps: Jumps) {
        self.labels.borrow_mut().insert(label, jumps);
    }

    pub fn jumps(&self, label: LabelId) -> Option<Jumps> {
        self.labels.borrow().get(&label).cloned()
    }

    /// Drops the variables, since a closure among them refers back to its frame.
    pub fn clear(&self) {
        self.locals.take();
        self.pins.take();
    }
}

impl Lowering<'_> {
    pub(super) fn local(&mut self, local: LocalId) -> Flow<Place> {
        let Some(place) = self.frame.locals.borrow().get(&local).cloned() else { return self.unreachable() };
        // The host renews the kernel's own `&mut [T]` parameters and fields after a barrier, so each use is a new borrow.
        if self.frame.exit.label.is_none()
            && self
                .frame
                .function
                .parameters
                .iter()
                .any(|parameter| matches!(*parameter, Pat::Bind(bound, ..) if bound == local))
            && let Place::Value(value) = &place
            && place.is_borrowed_from_group()
        {
            return Ok(Place::of(self.renewed(value)));
        }
        Ok(place)
    }

    pub(super) fn in_frame<T>(&mut self, frame: Rc<Frame>, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let checked = std::mem::replace(&mut self.checked, frame.facts.is_some());
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = lower(self);
        (self.frame, self.checked) = (outer, checked);
        result
    }

    /// The function that a path names, or the constant if it turns out to be one.
    pub(super) fn function(&mut self, name: &'static str, fact: Option<FactId>) -> Flow<Value> {
        let Some(fact) = fact else {
            let found = self.library.find("free", name).map(|found| Callable::Library(found, None));
            return Ok(Opaque::Function(found.unwrap_or(Callable::Intrinsic(name))).into());
        };
        let fact = self.fact(fact)?;
        match self.callee(&fact)? {
            Callee::Constant(constant) => self.item(&constant),
            _ => Ok(Opaque::Function(self.linked(name, &fact)?).into()),
        }
    }

    fn callee(&mut self, fact: &Fact) -> Flow<Callee> {
        let &Fact::Call(id, describe) = fact else { return self.refuse_other_version() };
        Ok(self.callees.entry(id).or_insert_with(|| describe(self.registry)).clone())
    }

    /// What the fact of a call stands for.
    pub(super) fn linked(&mut self, name: &'static str, fact: &Fact) -> Flow<Callable> {
        let &Fact::Call(id, _) = fact else { return self.refuse_other_version() };
        match self.callee(fact)? {
            Callee::Function(facts) => Ok(Callable::Function(id, facts)),
            Callee::Library(ref call) if let Given::Refused(reason) = &call.given => self.refuse(reason),
            Callee::Library(call) => match self.library.find(call.section, name) {
                Some(function) => Ok(Callable::Library(function, Some(call))),
                None => self.refuse(format!("`{name}` is not supported on a device")),
            },
            Callee::Constant(_) => self.refuse_other_version(),
            Callee::Refused(reason) => self.refuse(reason),
        }
    }

    pub(super) fn call_expr(&mut self, callee: &'static Expr, arguments: &'static [Expr]) -> Flow<Value> {
        if let (ExprKind::Callee("checked", None), [inner]) = (&callee.2, arguments) {
            let outer = std::mem::replace(&mut self.checked, true);
            let result = self.eval(inner);
            self.checked = outer;
            return result;
        }
        let mut function = self.place(callee, false).and_then(|place| self.innermost(&place))?.0;
        // On the way to an `FnMut`, Rust calls `DerefMut` and `IndexMut`.
        if callee.is_place() && !matches!(callee.2, ExprKind::Local(_)) && self.is_fn_mut(&function) {
            let mentions = self.mentions(callee);
            if !mentions.calls && !mentions.changes(|_| true) {
                function = self.place(callee, true).and_then(|place| self.innermost(&place))?.0;
            }
        }
        let arguments = self.eval_all(arguments)?;
        self.call_value(&function, arguments)
    }

    /// Calls the function or closure there.
    pub(super) fn call_value(&mut self, callee: &Place, mut arguments: Vec<Value>) -> Flow<Value> {
        let (callee, _) = self.innermost(callee)?;
        match &self.kind(&callee) {
            // No type of the user's can be called but through its `Deref`.
            Kind::Adt(_) => self.deref(&callee, false).and_then(|target| self.call_value(&target, arguments)),
            Kind::Closure(code) => self.call_closure(code, callee, arguments),
            Kind::Opaque(opaque) if let Opaque::Function(function) = &**opaque => self.call(function, arguments),
            Kind::Opaque(opaque) if let (Opaque::Body(body), Some(item)) = (&**opaque, arguments.pop()) => {
                self.run_turn(body, item)
            }
            _ => self.refuse(
                "a device has no function pointers; take `impl Fn` and pass a closure or a `#[device]` function",
            ),
        }
    }

    pub(super) fn call(&mut self, callee: &Callable, arguments: Vec<Value>) -> Flow<Value> {
        match callee {
            Callable::Function(id, facts) => {
                self.inline(Some(*id), facts.function, Some(facts.clone()), None, arguments)
            }
            Callable::Library(function, types) => {
                match (self.overridden(function, types.as_deref(), &arguments)?, &function.code) {
                    (Some(result), _) => Ok(result),
                    (None, Some(code)) => self.inline(None, code, None, types.clone(), arguments),
                    (None, None) => self.intrinsic(function.name, types.clone(), arguments),
                }
            }
            Callable::Intrinsic(name) => self.intrinsic(name, self.frame.types.clone(), arguments),
            Callable::Constructor(ty, variant) => Ok(Value::variant(*ty, *variant, arguments)),
        }
    }

    fn inline(
        &mut self,
        id: Option<TypeId>,
        function: &'static Function,
        facts: Option<Rc<Facts>>,
        types: Option<Rc<LibraryCall>>,
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        if let Some(first) = self.calls.iter().position(|active| id.is_some() && active.id == id) {
            let users = self.calls[first..].iter().filter(|active| active.id.is_some());
            let cycle = users.map(|active| active.name).chain([function.name]).map(str::to_owned).collect();
            return Err(CompileError::Recursion { at: self.at, cycle }.into());
        }
        self.scope(Some(function.name), |this, exit| {
            let frame = Frame::new(function, facts, types, exit.clone());
            frame.tracks_caller.set(function.tracks_caller);
            this.run(id, frame, function.parameters, arguments, &function.body)
        })
    }

    pub(super) fn run(
        &mut self,
        id: Option<TypeId>,
        frame: Rc<Frame>,
        parameters: &'static [Pat],
        arguments: Vec<Value>,
        body: &'static Expr,
    ) -> Flow<Value> {
        if self.calls.len() >= MAX_CALL_DEPTH {
            return Err(CompileError::TooLarge { at: self.at, what: "nested calls", limit: MAX_CALL_DEPTH }.into());
        }
        let arguments: Vec<_> = arguments.into_iter().map(Place::of).collect();
        let borrows_from_group = arguments.iter().any(Place::is_borrowed_from_group);
        self.calls.push(ActiveCall { id, name: frame.function.name, borrows_from_group });
        let result = self.in_frame(frame.clone(), |this| {
            parameters
                .iter()
                .zip(&arguments)
                .try_for_each(|(parameter, argument)| this.bind(parameter, argument, false))?;
            this.eval(body)
        });
        self.calls.pop();
        frame.clear();
        result
    }

    pub(super) fn method_call(
        &mut self,
        name: &'static str,
        facts: Option<[FactId; 2]>,
        arguments: &'static [Expr],
    ) -> Flow<Value> {
        let [receiver, rest @ ..] = arguments else { return self.unreachable() };
        let Some([call, adjustment]) = facts else {
            let (place, rest) = (self.place(receiver, false)?, self.eval_all(rest)?);
            return self.call_by_name(name, place, rest);
        };
        let callee = self.fact(call).and_then(|call| self.linked(name, &call))?;
        let mut adjustment = self.adjustment(adjustment)?;
        let drains = matches!(&callee, Callable::Library(function, Some(call)) if function.receiver == Receiver::Drained
            && !self.registry.impls.contains_key(&own_impl(call.section, call.this.id)));
        if drains && adjustment.derefs == 0 && !receiver.is_place() {
            adjustment = Adjustment::default();
        }
        let place = self.base(receiver, adjustment.borrow == Some(true))?;
        let mut all = vec![self.adjust(&place, adjustment)?];
        all.extend(self.eval_all(rest)?);
        self.call(&callee, all)
    }
}
