//! What the code being written may use. Keeping to this is what gets programs past the borrow checker.

use super::Writer;
use super::types::Ty;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    None,
    Read,
    Write,
}

#[derive(Clone)]
pub enum Role {
    Value(Ty),
    /// A reference to a value of this type.
    Reference(Ty),
    /// A closure, with the access that calling it needs.
    Closure {
        parameters: Vec<Ty>,
        result: Ty,
        needs: Access,
    },
    /// The hash of what has happened so far, and in what order.
    Trace,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub role: Role,
    pub access: Access,
}

/// Somewhere that `break` can go.
#[derive(Clone)]
pub struct Label {
    pub name: String,
    pub is_loop: bool,
    pub value: Option<Ty>,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub labels: Vec<Label>,
    /// What `return` takes, where it may be used.
    pub result: Option<Ty>,
}

/// A variable's position in the scope, and what some code did with it.
pub type Use = (usize, Access);

impl Writer<'_> {
    /// Ends the variables, labels and loans that `write` begins.
    pub fn scoped<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.scope.clone();
        let written = write(self);
        self.scope = outer;
        self.uses.retain(|&(variable, _)| variable < self.scope.variables.len());
        written
    }

    pub fn fresh_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn declare(&mut self, name: &str, role: Role, access: Access) {
        self.restrict(Access::None, |variable| variable.name == name);
        self.scope.variables.push(Variable { name: name.to_owned(), role, access });
    }

    /// Allows no more than `access` to some variables for the rest of the scope.
    pub fn restrict(&mut self, access: Access, which: impl Fn(&Variable) -> bool) {
        for variable in self.scope.variables.iter_mut().filter(|variable| which(variable)) {
            variable.access = variable.access.min(access);
        }
    }

    /// The variables that allow `access`, with their positions.
    pub fn allowing(&self, access: Access) -> impl Iterator<Item = (usize, &Variable)> {
        self.scope.variables.iter().enumerate().filter(move |(_, variable)| variable.access >= access)
    }

    /// What `write` gives, and the variables that it used.
    pub fn watching<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> (R, Vec<Use>) {
        let before = self.uses.len();
        let written = write(self);
        (written, self.uses[before..].to_vec())
    }

    /// Treats these variables as borrowed for the rest of the scope.
    pub fn lend(&mut self, uses: &[Use]) {
        for &(position, used) in uses {
            let variable = &mut self.scope.variables[position];
            variable.access = variable.access.min(if used == Access::Write { Access::None } else { Access::Read });
        }
    }

    /// Writes code whose value may borrow whatever it uses.
    pub fn borrowing<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        let (written, uses) = self.watching(write);
        self.lend(&uses);
        written
    }
}
