//! Mutable variables while a body is built: a log of their definitions and uses.
//!
//! A use gives the variable's value if that is known from the same block. Otherwise it gives a
//! placeholder, a parameter of no block, which SSA construction replaces.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

use super::FunctionBuilder;
use super::ssa::Construction;
use crate::body::{Body, Inst};
use crate::debug::Part;
use crate::{Block, Opcode, Type, Value, VerifyCause};

crate::ids::ids! {
    /// A mutable variable of one function, which exists only while its body is built.
    Var "var" by super::tag::strip;
}

/// A variable is given `value`, or is read into the placeholder `value`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub(super) var: Var,
    pub(super) block: Block,
    pub(super) value: Value,
    pub(super) is_definition: bool,
}

#[derive(Debug)]
struct State {
    ty: Type,
    /// The block of the latest access, and the value since then.
    latest: Option<(Block, Value)>,
}

/// The mutable variables of one body, until they become SSA.
#[derive(Debug, Default)]
pub struct Variables {
    states: PrimaryMap<Var, State>,
    pub(super) log: Vec<Access>,
    /// Whether a variable that was never defined is arbitrary, and not zero.
    pub(super) starts_arbitrary: bool,
    pub(super) shown: Shown,
    pub(super) construction: Construction,
}

/// What a debugger shows each variable as.
pub(super) type Shown = SecondaryMap<Var, SmallVec<[Part; 1]>>;

impl Variables {
    /// Variables that hold arbitrary values until they are defined.
    pub fn arbitrary_at_first() -> Self {
        Self { starts_arbitrary: true, ..Self::default() }
    }

    /// Adds a variable.
    pub fn declare(&mut self, ty: Type) -> Var {
        self.states.push(State { ty, latest: None })
    }

    /// Gives `var` a value, after all the accesses in `block` so far.
    #[inline]
    pub fn define(&mut self, var: Var, block: Block, value: Value) {
        self.record(Access { var, block, value, is_definition: true });
    }

    /// The value of `var` after all the accesses in `block` so far. It may be a placeholder.
    #[inline]
    pub fn read(&mut self, body: &mut Body, var: Var, block: Block) -> Value {
        match self.states[var] {
            State { latest: Some((known_in, value)), .. } if known_in == block => value,
            State { ty, .. } => {
                let value = placeholder(body, ty);
                self.record(Access { var, block, value, is_definition: false });
                value
            }
        }
    }

    /// The value of `var` in `block`, if that was the last to access it. This makes no use of the variable.
    pub fn peek(&self, var: Var, block: Block) -> Option<Value> {
        self.states[var].latest.filter(|&(known_in, _)| known_in == block).map(|(_, value)| value)
    }

    /// Has `part` bound to each parameter that merges `var`. Says whether there is such a variable.
    pub fn show(&mut self, var: Var, part: Part) -> bool {
        self.states.is_valid(var).then(|| self.shown[var].push(part)).is_some()
    }

    /// What `var` is shown as.
    #[inline]
    pub fn parts(&self, var: Var) -> &[Part] {
        &self.shown[var]
    }

    /// Replaces every placeholder, and adds the parameters that this takes. No variable is left, and the buffers serve
    /// the next body.
    pub fn resolve(&mut self, body: &mut Body) {
        super::ssa::construct(body, self);
        self.states.clear();
        self.log.clear();
        self.shown.clear();
    }

    fn record(&mut self, access: Access) {
        self.states[access.var].latest = Some((access.block, access.value));
        self.log.push(access);
    }
}

pub(super) fn placeholder(body: &mut Body, ty: Type) -> Value {
    body.make(Inst::new(Opcode::Param, &[]), ty)
}

/// Mutable variables.
impl FunctionBuilder<'_> {
    /// Adds a variable. Until it is defined, it is zero or null. An aggregate, or a reference without null, is arbitrary.
    #[track_caller]
    pub fn declare_var(&mut self, ty: Type) -> Var {
        if !self.module.types().is_value_type(ty) {
            self.invalid_type("a variable", ty);
        }
        self.tag.put(self.variables.declare(ty))
    }

    /// Gives `var` a new value, from here on.
    #[track_caller]
    pub fn def_var(&mut self, var: Var, value: Value) {
        let Some(var) = self.own_var(var) else { return };
        let Some(value) = self.own(value, self.body.value_count()) else { return };
        let (expected, found) = (self.variables.states[var].ty, self.body.ty(value));
        if self.is_terminated() {
            return self.fail(VerifyCause::Terminated, None);
        }
        // A value without a type that follows a mistake is the stand-in for it.
        if !self.module.types().is_subtype(found, expected)
            && (found != Type::VOID || self.errors.is_empty())
        {
            let [found, expected] = [found, expected].map(|ty| self.module.type_name(ty));
            let what = format!("the value for {var}");
            return self.fail(VerifyCause::Type { what, found, expected }, None);
        }
        for part in SmallVec::<[Part; 1]>::from_slice(self.variables.parts(var)) {
            self.bind(part, value, false);
        }
        self.variables.define(var, self.block, value);
    }

    /// The value that `var` has here.
    #[track_caller]
    pub fn use_var(&mut self, var: Var) -> Value {
        match self.own_var(var) {
            Some(var) => self.tag.put(self.variables.read(&mut self.body, var, self.block)),
            None => self.any(Type::VOID),
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn own_var(&mut self, var: Var) -> Option<Var> {
        self.own(var, self.variables.states.len())
    }
}
