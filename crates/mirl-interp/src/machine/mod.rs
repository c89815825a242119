//! The state of a running module, and the loop that steps through it.
//!
//! Invariant: the module is verified, so operands have the types and numbers that their shapes state.
//! Calls nest on a stack of our own, never on the host's.

mod calls;
mod control;
mod effects;
mod entities;
mod exceptions;
mod heap;
mod image;
mod instantiate;
mod references;

use mirl_ir::internal::Body;
use mirl_ir::{Block, Item, Layouts, Module, Opcode, Symbol, Target, Value};

pub use self::calls::HostCall;
use self::entities::{Entities, entity};
use self::exceptions::Exception;
use self::heap::Heap;
use crate::memory::Memory;
use crate::ops::{Evaluator, Operand};
use crate::{Bits, Error, Trap};

type Host<'a> = Box<dyn FnMut(HostCall<'_>) -> Option<Vec<Bits>> + 'a>;

/// One instance of a module. Its memory and globals last from call to call.
///
/// It has a stack of 1 MiB, and memory grows to 1 GiB. Calls nest up to 100,000 deep. The heap holds 2²⁵ objects,
/// fields and elements.
pub struct Interpreter<'a> {
    module: &'a Module,
    target: Target,
    evaluator: Evaluator<'a>,
    memory: Memory,
    /// For each symbol its address, if it has one.
    symbols: Vec<u64>,
    /// For each symbol its value, if it is a global.
    globals: Vec<Bits>,
    entities: Entities,
    heap: Heap,
    /// The function at each address, from 1 on.
    table: Vec<Symbol>,
    /// The start function and the constructors that have yet to run, the next one last.
    constructors: Vec<Symbol>,
    frames: Vec<Frame<'a>>,
    /// Each exception to which a handler has taken a reference.
    exceptions: Vec<Exception>,
    host: Host<'a>,
    fuel: u64,
}

impl std::fmt::Debug for Interpreter<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Interpreter")
            .field("target", &self.target.name())
            .field("pages", &self.memory.pages())
            .field("fuel", &self.fuel)
            .finish_non_exhaustive()
    }
}

/// One call of a function.
struct Frame<'a> {
    function: Symbol,
    body: &'a Body,
    block: Block,
    /// The position in the block of the next instruction.
    next: usize,
    values: Vec<Bits>,
    slots: Vec<u64>,
    variadic_arguments: u64,
    /// The top of the stack once the function has returned.
    caller_stack_top: u64,
    /// Whether the function or its call has promised not to throw, or one whose place it has taken by a tail call.
    is_nothrow: bool,
}

/// Why a run ends without results.
enum Stop {
    Trapped(Trap),
    Uncaught(Exception),
}

impl From<Trap> for Stop {
    fn from(trap: Trap) -> Self {
        Self::Trapped(trap)
    }
}

impl<'a> Interpreter<'a> {
    /// Verifies `module` and instantiates it. There is no host, and no limit on fuel.
    pub fn new(module: &'a Module, target: &Target) -> Result<Self, Error> {
        module.verify().and_then(|()| module.verify_layout(target)).map_err(Error::Invalid)?;
        let mut constructors = module.constructors().to_vec();
        constructors.sort_by_key(|constructor| constructor.priority);
        let types = module.types();
        let is_start = |&symbol: &Symbol| matches!(&module.declaration(symbol).item, Item::Function(it) if it.start);
        let constructors = constructors.iter().rev().map(|found| found.function);
        let mut interpreter = Self {
            module,
            target: target.clone(),
            evaluator: Evaluator { types, layouts: Layouts::new(types, target) },
            memory: Memory::new(),
            symbols: Vec::new(),
            globals: vec![Bits::default(); module.symbols().len()],
            entities: Entities::default(),
            heap: Heap::default(),
            table: Vec::new(),
            constructors: constructors.chain(module.symbols().filter(is_start)).collect(),
            frames: Vec::new(),
            exceptions: Vec::new(),
            host: Box::new(|_| None),
            fuel: u64::MAX,
        };
        interpreter.load_image()?;
        interpreter.instantiate()?;
        Ok(interpreter)
    }

    /// Has `host` answer calls to imported functions with their results, or with `None` for [`Trap::Host`].
    #[must_use]
    pub fn with_host(self, host: impl FnMut(HostCall<'_>) -> Option<Vec<Bits>> + 'a) -> Self {
        Self { host: Box::new(host), ..self }
    }

    /// Allows so many instructions to run from now on. One more ends its call with [`Trap::OutOfFuel`].
    pub fn set_fuel(&mut self, instructions: u64) {
        self.fuel = instructions;
    }

    /// Calls the function `name`, of any linkage, after the module's start function and constructors if they have not run.
    /// Each argument is cut to the width of its parameter.
    pub fn call(&mut self, name: &str, arguments: &[Bits]) -> Result<Vec<Bits>, Error> {
        let found = self.module.find(name);
        let (function, signature) = (found.zip(found.and_then(|it| self.module.signature(it))))
            .ok_or_else(|| Error::NoFunction(name.to_owned()))?;
        let (found, expected) = (arguments.len(), signature.params.len());
        if found != expected {
            return Err(Error::Arguments { found, expected });
        }
        while let Some(constructor) = self.constructors.pop() {
            self.run(constructor, &[])?;
        }
        let typed = signature.params.iter().zip(arguments);
        let typed = typed.map(|(param, bits)| Operand { ty: param.ty, bits: bits.clone() });
        self.run(function, &typed.collect::<Vec<_>>())
    }

    fn run(&mut self, function: Symbol, arguments: &[Operand]) -> Result<Vec<Bits>, Error> {
        let stack_top = self.memory.stack_top;
        let mut outcome = self.enter(function, arguments, false).map_err(Stop::from);
        while let Ok(None) = outcome {
            outcome = self.step();
        }
        let innermost = self.frames.last().map_or(function, |frame| frame.function);
        self.frames.clear();
        self.memory.stack_top = stack_top;
        let name = |symbol| self.module.name(symbol).to_owned();
        outcome.map(Option::unwrap_or_default).map_err(|stop| match stop {
            Stop::Trapped(trap) => Error::Trapped { function: name(innermost), trap },
            Stop::Uncaught(Exception { tag, payload }) => {
                Error::Uncaught { tag: name(tag), payload }
            }
        })
    }

    /// Runs one instruction. Gives the results of the outermost function, if that has returned.
    fn step(&mut self) -> Result<Option<Vec<Bits>>, Stop> {
        self.fuel = self.fuel.checked_sub(1).ok_or(Trap::OutOfFuel)?;
        let frame = self.frame_mut();
        let (body, value) = (frame.body, frame.body.insts(frame.block)[frame.next]);
        frame.next += 1;
        let (inst, ty) = (body.inst(value), body.ty(value));
        let operands = self.operands(body.operands(value));
        if operands.iter().any(|it| it.ty.is_reference() && !self.has_type(&it.bits, it.ty)) {
            return Err(Trap::Mistyped(inst.opcode).into());
        }
        if let Some(call) = body.call_info(value) {
            return Ok(self.call_instruction(call.callee, inst.flags, operands)?);
        }
        if let Some(kind) = inst.opcode.terminator_kind() {
            return self.terminate(kind, inst, operands);
        }
        let result = self.apply(inst, ty, &operands)?;
        self.define([value], [result]);
        Ok(None)
    }

    fn frame(&self) -> &Frame<'a> {
        self.frames.last().expect("a function is running")
    }

    fn frame_mut(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a function is running")
    }

    fn define(
        &mut self,
        values: impl IntoIterator<Item = Value>,
        all_bits: impl IntoIterator<Item = Bits>,
    ) {
        let frame = self.frame_mut();
        for (value, bits) in values.into_iter().zip(all_bits) {
            frame.values[value.as_bits() as usize] = bits;
        }
    }

    fn operands(&self, values: &[Value]) -> Vec<Operand> {
        let body = self.frame().body;
        values.iter().map(|&value| Operand { ty: body.ty(value), bits: self.read(value) }).collect()
    }

    fn read(&self, value: Value) -> Bits {
        let frame = self.frame();
        let inst = frame.body.inst(value);
        match inst.opcode {
            Opcode::Const => self.constant(frame.body, value),
            Opcode::Entity => entity(inst.symbol(), inst.bits()),
            Opcode::Address if frame.body.ty(value).is_reference() => {
                self.function_reference(inst.symbol())
            }
            Opcode::Address => self.address(inst.symbol(), inst.offset()),
            Opcode::SlotAddress => {
                self.pointer(frame.slots[inst.slot().as_bits() as usize], inst.offset())
            }
            _ => frame.values[value.as_bits() as usize].clone(),
        }
    }

    fn constant(&self, body: &Body, constant: Value) -> Bits {
        let ty = body.ty(constant);
        let words = 0..ty.constant_bits().div_ceil(64);
        let stated = Bits::pack(words.map(|index| body.constant_word(constant, index).into()), 64);
        // A pointer is stated in 64 bits, whatever its width.
        let (stride, width) = (ty.constant_lane_bits(), self.evaluator.width(ty.lane_type()));
        let lanes = (0..ty.lane_count()).map(|lane| stated.field((lane * stride).into(), width));
        Bits::pack(lanes, width)
    }

    fn address(&self, symbol: Symbol, offset: i64) -> Bits {
        self.pointer(self.symbols[symbol.as_bits() as usize], offset)
    }

    fn pointer(&self, base: u64, offset: i64) -> Bits {
        Bits::wrap(base.wrapping_add_signed(offset), self.pointer_width())
    }

    fn pointer_width(&self) -> u64 {
        self.target.pointer_bits().into()
    }
}
