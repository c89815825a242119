//! Mutable variables while a body is built: a log of their definitions and uses.
//!
//! A use gives the variable's value if that is known from the same block. Otherwise it gives a
//! placeholder, a parameter of no block, which SSA construction replaces.

use cranelift_entity::{PrimaryMap, entity_impl};

use super::FunctionBuilder;
use crate::body::{Body, Inst};
use crate::{Block, Opcode, Type, Value, VerifyCause};

/// A mutable variable of one function, which exists only while its body is built.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(u32);
entity_impl!(Var, "var");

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

#[derive(Debug, Default)]
pub(super) struct Variables {
    states: PrimaryMap<Var, State>,
    pub(super) log: Vec<Access>,
}

impl Variables {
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
    /// Adds a variable. Until it is defined, a scalar or vector is zero and an aggregate is arbitrary.
    pub fn declare_var(&mut self, ty: Type) -> Var {
        if !self.module.types().is_value_type(ty) {
            let found = self.module.type_name(ty);
            self.fail(VerifyCause::InvalidType { what: "a variable", found }, None);
        }
        self.variables.states.push(State { ty, latest: None })
    }

    /// Gives `var` a new value, from here on.
    pub fn def_var(&mut self, var: Var, value: Value) {
        let cause = match self.variables.states.get(var) {
            None => VerifyCause::Foreign(var.to_string()),
            _ if !self.owns_value(value) => VerifyCause::Foreign(value.to_string()),
            _ if self.is_terminated() => VerifyCause::Terminated,
            Some(state) if state.ty != self.body.ty(value) => VerifyCause::Type {
                what: format!("the value for {var}"),
                found: self.module.type_name(self.body.ty(value)),
                expected: self.module.type_name(state.ty),
            },
            Some(_) => {
                return self.variables.record(Access {
                    var,
                    block: self.block,
                    value,
                    is_definition: true,
                });
            }
        };
        self.fail(cause, None);
    }

    /// The value that `var` has here.
    pub fn use_var(&mut self, var: Var) -> Value {
        match self.variables.states.get(var) {
            Some(&State { latest: Some((block, value)), .. }) if block == self.block => value,
            Some(&State { ty, .. }) => {
                let value = placeholder(&mut self.body, ty);
                self.variables.record(Access {
                    var,
                    block: self.block,
                    value,
                    is_definition: false,
                });
                value
            }
            None => {
                self.fail(VerifyCause::Foreign(var.to_string()), None);
                self.body.any(Type::I32)
            }
        }
    }
}
