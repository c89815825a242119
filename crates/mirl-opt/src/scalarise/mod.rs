//! Scalar replacement: the fields of the structs and short arrays that do not escape become variables.
//!
//! Objects may meet in block parameters, with one another and with null. Each allocation and each such parameter is then
//! a *name* with variables of its own, which an edge copies. One more variable, the *tag*, has a bit for each kind of
//! object, and answers tests. The allocations are left for the next sweep.
//! Cost: three sweeps, a bounded number of variables for each name, and the construction of SSA.

mod webs;

use cranelift_entity::SecondaryMap;
use mirl_ir::Opcode::*;
use mirl_ir::internal::{Body, Inst, Variables};
use mirl_ir::{Block, Edge, Flags, Type, Types, Value, Var};
use rustc_hash::FxHashMap;

use self::webs::{Cell, Kind, Web, Webs, cell_of};
use crate::references::{initial_member, is_allocation};
use crate::work::{Context, Known, Work};

/// Says whether it changed anything.
pub(crate) fn run(cx: &Context<'_>, work: &mut Work) -> bool {
    if !work.body.values().any(|value| is_allocation(&work.body, value)) {
        return false;
    }
    work.analyse(Known::Cfg);
    let (types, Work { body, cfg, variables, .. }) = (cx.module.types(), work);
    let Some(webs) = Webs::find(types, body, cfg.order()) else { return false };
    let (vars, replacements, insts) = Default::default();
    let mut rewriter = Rewriter {
        types,
        block: body.entry(),
        body,
        variables,
        webs: &webs,
        vars,
        replacements,
        insts,
    };
    cfg.order().iter().for_each(|&block| rewriter.rewrite(block));
    let Rewriter { replacements, .. } = rewriter;
    for &block in cfg.order() {
        body.map_bound(block, |bound| replacements[bound].or(Some(bound)));
    }
    variables.resolve(body);
    true
}

struct Rewriter<'a> {
    types: &'a Types,
    body: &'a mut Body,
    variables: &'a mut Variables,
    webs: &'a Webs,
    block: Block,
    /// For each name its tag, and then a variable for each cell of its web.
    vars: FxHashMap<Value, Vec<Var>>,
    replacements: SecondaryMap<Value, Option<Value>>,
    insts: Vec<Value>,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, block: Block) {
        self.block = block;
        for param in self.body.params(block).to_vec() {
            if let Some(web) = self.webs.of(param) {
                let values =
                    Vec::from_iter(web.variable_types().map(|ty| self.body.add_param(block, ty)));
                self.define(param, web, values);
            }
        }
        for inst in self.body.insts(block).to_vec() {
            for operand in self.body.operands_mut(inst) {
                *operand = self.replacements[*operand].unwrap_or(*operand);
            }
            self.body.cursor = self.body.origin(inst);
            self.instruction(inst);
        }
        self.body.set_insts(block, &self.insts);
        self.insts.clear();
        self.body.edges(block).for_each(|edge| self.pass_variables(edge));
    }

    fn instruction(&mut self, value: Value) {
        let (inst, ty) = (*self.body.inst(value), self.body.ty(value));
        let object = if is_allocation(self.body, value) {
            Some(value)
        } else {
            self.body.operands(value).first().copied()
        };
        let Some((object, web)) = object.and_then(|it| Some((it, self.webs.of(it)?))) else {
            return self.insts.push(value);
        };
        let cell = |this: &Self| {
            web.position(cell_of(this.types, this.body, value)?).map(|position| 1 + position)
        };
        let replacement = match inst.opcode {
            StructSet | ArraySet => {
                let stored = *self.body.operands(value).last().expect("a write has its value last");
                return cell(self).into_iter().for_each(|at| {
                    self.variables.define(self.var(object, at), self.block, stored)
                });
            }
            StructGet | ArrayGet => {
                let held = self.read(object, cell(self).expect("each read has its cell"));
                // A subtype may narrow the field.
                let is_exact = self.types.is_subtype(self.body.ty(held), ty);
                if is_exact {
                    held
                } else {
                    self.emit(Inst::new(RefCast, &[held]).with_flags(Flags::UNCHECKED), ty)
                }
            }
            ArrayLen => self.body.constant(ty, web.length().unwrap_or(0).into()),
            RefIsNull => self.test(object, web.tags(|kind| kind == Kind::Null)),
            RefTest => {
                self.test(object, web.tags(|kind| kind.has_type(self.types, inst.tested_type())))
            }
            RefCast => {
                self.body.inst_mut(value).flags = Flags::UNCHECKED;
                return self.insts.push(value);
            }
            _ => {
                let values = self.initial_values(web, value);
                self.define(value, web, values);
                return self.insts.push(value);
            }
        };
        self.replacements[value] = Some(replacement);
    }

    /// What the variables are for an allocation, null or `any`. The cells that it lacks are arbitrary.
    fn initial_values(&mut self, web: &Web, object: Value) -> Vec<Value> {
        let kind = Kind::of(self.body, object);
        let tag = self.body.constant(Type::I32, web.tags(|own| Some(own) == kind));
        let member = |&Cell { owner, position, ty }: &Cell| {
            let has_cell = self.types.is_subtype(self.body.ty(object), owner.reference());
            initial_member(self.body, object, position)
                .filter(|_| has_cell)
                .unwrap_or_else(|| self.body.any(ty))
        };
        [tag].into_iter().chain(web.cells.iter().map(member)).collect()
    }

    fn pass_variables(&mut self, edge: Edge) {
        for position in 0..self.body.args(edge).len() {
            let (arg, param) = (
                self.body.args(edge)[position],
                self.body.params(self.body.destination(edge))[position],
            );
            self.body.args_mut(edge)[position] = self.replacements[arg].unwrap_or(arg);
            let Some(web) = self.webs.of(param) else { continue };
            let values = match self.body.opcode(arg).is_literal() {
                true => self.initial_values(web, arg),
                false => (0..=web.cells.len()).map(|at| self.read(arg, at)).collect(),
            };
            values.into_iter().for_each(|value| self.body.add_arg(edge, value));
        }
    }

    fn define(&mut self, name: Value, web: &Web, values: Vec<Value>) {
        let vars = Vec::from_iter(web.variable_types().map(|ty| self.variables.declare(ty)));
        vars.iter()
            .zip(values)
            .for_each(|(&var, value)| self.variables.define(var, self.block, value));
        self.vars.insert(name, vars);
    }

    fn var(&self, object: Value, position: usize) -> Var {
        self.vars[&self.webs.name(object)][position]
    }

    fn read(&mut self, object: Value, position: usize) -> Value {
        self.variables.read(self.body, self.var(object, position), self.block)
    }

    /// Whether the tag of `object` is among `tags`.
    fn test(&mut self, object: Value, tags: u64) -> Value {
        let (tag, [tags, zero]) =
            (self.read(object, 0), [tags, 0].map(|bits| self.body.constant(Type::I32, bits)));
        let common = self.emit(Inst::new(And, &[tag, tags]), Type::I32);
        self.emit(Inst::new(Ne, &[common, zero]), Type::I1)
    }

    fn emit(&mut self, inst: Inst, ty: Type) -> Value {
        *self.insts.push_mut(self.body.make(inst, ty))
    }
}
