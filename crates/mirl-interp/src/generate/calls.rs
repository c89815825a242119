//! Signatures, calls, and the start and the end of each function.
//!
//! Invariant: a function calls only those after it, and itself only while it has steps left.

use mirl_ir::{
    Alias, Convention, Extension, Features, Flags, Function, Global, Linkage, Module, Opcode,
    Param, Signature, Symbol, Type, Value,
};

use super::inputs::Inputs;
use super::memory::Place;
use super::palette::{self, Palette};
use super::random::Random;
use super::writer::Writer;
use super::{ENTRY, World, skeleton};

/// How often, in one run, a function may go round a loop or call itself.
const STEPS: i64 = 5;
/// How many calls a function has, apart from those that it returns through.
const CALLS: u32 = 2;

pub(super) struct Callee {
    pub(super) symbol: Symbol,
    /// Another name for it. Without one its address is never taken, so the compiler may choose its convention.
    pub(super) alias: Option<Symbol>,
    /// Its first parameter is the address of a region.
    signature: Signature,
    /// What every call passes after the fixed arguments.
    variadic: Vec<Type>,
    /// The global that counts its steps down.
    pub(super) steps: Symbol,
}

pub(super) fn declare(random: &mut Random, module: &mut Module, palette: &Palette) -> Vec<Callee> {
    let mut results: Vec<Param> = Vec::new();
    let callee = |position| {
        // Functions with the same results can end in a call to one another.
        if position == 0 || random.one_in(2) {
            let count = random.pick(&[0, 1, 1, 1, 2, 4]);
            results = (0..count).map(|_| param(random, palette)).collect();
        }
        // With another extension it can no longer be a jump.
        if let Some(result) = results.first_mut().filter(|_| random.one_in(8)) {
            *result = result.ty.into();
        }
        let mut params = vec![Type::PTR.into()];
        params.extend(random.several(0..5, |random| param(random, palette)));
        let mut signature = Signature::new(params, results.clone());
        signature.variadic = random.one_in(5);
        signature.convention = random.pick(&[Convention::C, Convention::C, Convention::Fast]);
        let most = if signature.variadic { 4 } else { 0 };
        let symbol =
            super::declare(module, &format!("f{position}"), Function::new(signature.clone()));
        Callee {
            symbol,
            alias: (!random.one_in(3))
                .then(|| super::declare(module, &format!("f{position}.alias"), Alias::new(symbol))),
            signature,
            variadic: random.several(0..most + 1, |random| palette.any(random)),
            steps: super::declare(module, &format!("f{position}.steps"), Global::new(Type::I32)),
        }
    };
    (0..3).map(callee).collect()
}

fn param(random: &mut Random, palette: &Palette) -> Param {
    let ty = if random.one_in(5) { palette::int(random) } else { palette.any(random) };
    let extension = random.pick(&[Extension::None, Extension::Zero, Extension::Sign]);
    Param::new(ty, if ty.is_int() { extension } else { Extension::None })
}

impl<'a> Writer<'a> {
    /// Writes the callee at `position`.
    pub(super) fn function(
        module: &'a mut Module,
        world: &'a World<'a>,
        random: &'a mut Random,
        inputs: &'a mut Inputs,
        position: usize,
    ) {
        let callee = &world.callees[position];
        let mut writer = Self::new(module, callee.symbol, world, random, inputs);
        (writer.position, writer.calls_left) = (position, CALLS);
        writer.take_arguments(callee);
        if writer.random.one_in(2) {
            let (variable, zero) =
                (writer.builder.declare_var(Type::I64), writer.number(Type::I64, 0));
            writer.builder.def_var(variable, zero);
            writer.own_sum = Some(variable);
        }
        if writer.random.one_in(3) || world.has_plain_addresses {
            let place = writer.new_slot();
            writer.open(place);
        }
        writer.declare_variables();
        writer.keep_an_exception();
        writer.blocks();
        writer.finish();
    }

    /// Writes the entry, which calls every function. It comes last, as it needs the size of a row.
    pub(super) fn entry(
        module: &'a mut Module,
        world: &'a World<'a>,
        random: &'a mut Random,
        inputs: &'a mut Inputs,
        skeletons: &[Symbol],
    ) {
        let signature = Signature::new([Type::I32], [Type::I64]);
        let entry =
            module.declare_function(ENTRY, Linkage::Export, signature).expect("the name is new");
        let mut writer = Self::new(module, entry, world, random, inputs);
        let work = writer.builder.create_block();
        writer.builder.switch_to_block(work);
        for callee in &world.callees {
            let steps = writer.number(Type::I32, STEPS);
            writer.builder.set_global(callee.steps, steps);
        }
        for callee in &world.callees {
            writer.catch_everything(|writer| writer.call_and_produce(Opcode::Call, callee));
        }
        for &skeleton in skeletons {
            writer.catch_everything(|writer| writer.call_skeleton(skeleton));
        }
        // A trap leaves the frame on the stack, and a few large ones would use that up.
        if writer.random.one_in(8) && !world.is_risky {
            writer.far_access();
        }
        writer.commit_sum();
        world.regions.iter().for_each(|&region| writer.digest(Place::Global(region)));
        let sum = writer.builder.get_global(world.sum);
        writer.builder.ret(&[sum]);
        writer.choose_row();
        writer.builder.jump(work, &[]);
        writer.finish();
    }

    fn call_skeleton(&mut self, skeleton: Symbol) {
        let turns = self.number(Type::I32, STEPS);
        self.builder.set_global(self.world.turns, turns);
        let args = [(); skeleton::PARAMS]
            .map(|()| self.input_from(Type::I32, |random| random.below(4).into()));
        for result in self.builder.call(skeleton, &args) {
            self.produce(result);
        }
    }

    fn choose_row(&mut self) {
        let entry = self.builder.entry_block();
        self.builder.switch_to_block(entry);
        let row = self.builder.block_params(entry)[0];
        let offset = self.with_number(Opcode::Mul, row, self.inputs.row_size() as i64);
        let inputs = self.builder.address(self.world.inputs, 0);
        let start = self.builder.binary(Opcode::PtrAdd, inputs, offset);
        self.builder.set_global(self.world.row, start);
    }

    fn take_arguments(&mut self, callee: &Callee) {
        let params = self.builder.block_params(self.builder.entry_block()).to_vec();
        self.places.push(Place::Pointer(params[0]));
        params[1..].iter().for_each(|&param| self.produce(param));
        if callee.signature.variadic {
            let slot = self.builder.create_slot(Type::PTR, 1, None);
            let list = self.builder.slot_address(slot, 0);
            let first = self.builder.instruction(Opcode::VaStart, &[]);
            self.builder.store(list, first);
            for &ty in &callee.variadic {
                let argument = self.builder.typed_instruction(Opcode::VaArg, ty, &[list]);
                self.produce(argument);
            }
        }
    }

    pub(super) fn call_statement(&mut self, opcode: Opcode) -> Option<()> {
        let callee = self.random.choose(&self.world.callees[self.position + 1..])?;
        self.calls_left = self.calls_left.checked_sub(1)?;
        self.call_and_produce(opcode, callee);
        Some(())
    }

    fn call_and_produce(&mut self, opcode: Opcode, callee: &Callee) {
        let place = self.random.pick(&self.places);
        let args = self.arguments(callee, place);
        // A call that touches no frame may say so, even where nothing can come of it.
        let flags = if matches!(place, Place::Global(_)) {
            self.random.pick(&[Flags::empty(), Flags::TAIL])
        } else {
            Flags::empty()
        };
        for result in self.call(opcode, callee, &args, flags) {
            self.produce(result);
        }
    }

    /// Returns, in one of three ways: plainly, through a later function, or through this one.
    pub(super) fn leave(&mut self) {
        let (own, later) =
            self.world.callees[self.position..].split_first().expect("this is a callee");
        if self.random.one_in(5) {
            self.observe_pending();
            let [again, done] = [(); 2].map(|()| self.builder.create_block());
            let has_steps = self.take_step();
            self.builder.brif(has_steps, again, &[], done, &[]);
            self.builder.switch_to_block(again);
            self.leave_through(own);
            self.builder.switch_to_block(done);
        }
        let types =
            |callee: &Callee| callee.signature.results.iter().map(|it| it.ty).collect::<Vec<_>>();
        let alike = later.iter().filter(|callee| types(callee) == types(own));
        match self.random.choose(alike) {
            Some(callee) if self.random.one_in(2) => self.leave_through(callee),
            _ => {
                let results = self.values(own.signature.results.iter().map(|result| result.ty));
                self.wind_up();
                self.builder.ret(&results);
            }
        }
    }

    fn leave_through(&mut self, callee: &Callee) {
        let place = Place::Global(self.random.pick(&self.world.regions));
        let args = self.arguments(callee, place);
        self.wind_up();
        let opcode = self.random.pick(&[Opcode::Call, Opcode::CallIndirect]);
        let strongest = if self.can_jump(opcode, callee) { Flags::MUST_TAIL } else { Flags::TAIL };
        let flags = self.random.pick(&[Flags::empty(), Flags::TAIL, strongest]);
        let results = self.call(opcode, callee, &args, flags);
        self.builder.ret(&results);
    }

    /// Whether a tail call of `callee` is sure to be possible.
    fn can_jump(&self, opcode: Opcode, callee: &Callee) -> bool {
        let (own, theirs) = (&self.world.callees[self.position], &callee.signature);
        let is_direct = opcode == Opcode::Call || callee.alias.is_none();
        if is_direct && callee.symbol == own.symbol && !theirs.variadic {
            return true;
        }
        let is_scalar = |param: &Param| !param.ty.is_aggregate();
        let is_expanded = |param: &Param| {
            theirs.convention == Convention::Fast && self.world.palette.cells.of(param.ty).is_some()
        };
        self.world.target.features().contains(Features::TAIL_CALL)
            && theirs.results == own.signature.results
            && (theirs.convention == own.signature.convention
                || theirs.results.iter().all(is_scalar))
            && callee.variadic.is_empty()
            && theirs.params.iter().all(|param| is_scalar(param) || is_expanded(param))
    }

    fn wind_up(&mut self) {
        if let Some(&place @ Place::Slot(_)) = self.places.last() {
            self.digest(place);
        }
        self.commit_sum();
    }

    fn arguments(&mut self, callee: &Callee, place: Place) -> Vec<Value> {
        let fixed = callee.signature.params[1..].iter().map(|param| param.ty);
        let mut args = vec![self.start_of(place)];
        args.extend(self.values(fixed.chain(callee.variadic.iter().copied())));
        args
    }

    fn call(
        &mut self,
        opcode: Opcode,
        callee: &Callee,
        args: &[Value],
        flags: Flags,
    ) -> Vec<Value> {
        let Some(alias) = callee.alias.filter(|_| opcode == Opcode::CallIndirect) else {
            return self.builder.with_flags(flags).call(callee.symbol, args);
        };
        let mut address = self.builder.address(self.random.pick(&[callee.symbol, alias]), 0);
        if self.takes_risk() {
            let is_null = self.input_from(Type::I1, |random| u64::from(random.one_in(4)).into());
            let null = self.number(Type::PTR, 0);
            address = self.select(is_null, null, address);
        } else if self.random.one_in(2) {
            let position =
                self.world.callees.iter().take_while(|it| it.symbol != callee.symbol).count();
            let offset = position as i64 * i64::from(self.world.target.pointer_bits() / 8);
            let cell = self.builder.address(self.world.table, offset);
            address = self.builder.load(Type::PTR, cell);
        }
        self.builder.with_flags(flags).call_indirect(&callee.signature, address, args)
    }
}
