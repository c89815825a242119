//! The functions that llc makes up so that a program links with a C library: a `main` that takes `argc`
//! and `argv`, constructors of the one type that a linker calls, and constructors that register the destructors.

use mirl_ir::internal::{Body, Inst, Origin};
use mirl_ir::{
    Data, Declaration, Function, Initializer, Item, Linkage, Opcode, Signature, Symbol, Type,
    Value, Visibility,
};

use super::Index;
use crate::error::{Error, Result};

/// What a `main` without parameters is called in the output.
pub(super) const ORIGINAL_MAIN: &str = "__original_main";

/// A constructor or a destructor.
#[derive(Clone, Copy, Debug)]
pub(super) struct Structor {
    pub(super) function: Symbol,
    pub(super) priority: u32,
    /// What it is for. It runs only if this module's definition of that is the one in the program.
    pub(super) key: Option<Symbol>,
}

impl Index {
    /// Adds the `main` that a C library calls.
    pub(super) fn wrap_main(&mut self, original: Symbol) -> Result<()> {
        let &Declaration { linkage, visibility, origin, .. } = self.module.declaration(original);
        let signature = Signature::new([Type::I32, Type::PTR], [Type::I32]);
        let mut maker = Maker::new(&signature, origin);
        let status = maker.call(original, &[], Type::I32);
        let mut declaration = Declaration::new(Function::new(signature), linkage);
        declaration.visibility = visibility;
        declaration.origin = origin;
        let taken = |_| Error::redefined(origin.offset().unwrap_or(0), '@', "main");
        let main = self.module.declare("main", declaration).map_err(taken)?;
        self.module.set_body(main, maker.finish(&[status]));
        Ok(())
    }

    /// Adds a constructor. One that has a result, or lies outside its key's comdat, is called by a new one.
    pub(super) fn add_constructor(&mut self, Structor { mut function, priority, key }: Structor) {
        let key = key.map(|key| self.module.declaration(key));
        if key.is_some_and(|key| !key.linkage.is_definition()) {
            return;
        }
        let (comdat, result) = (key.and_then(|key| key.comdat), self.result_of(function));
        let own = self.module.declaration(function);
        if result != Type::VOID || comdat.is_some() && comdat != own.comdat {
            let mut maker = Maker::new(&Signature::default(), own.origin);
            maker.call(function, &[], result);
            let name = format!("{}.constructor", self.module.name(function));
            function = self.add_local(name, Signature::default(), maker);
            self.module.declaration_mut(function).comdat = comdat;
        }
        self.module.add_constructor(function, priority);
    }

    fn result_of(&self, function: Symbol) -> Type {
        let result =
            self.module.signature(function).and_then(|signature| signature.results.first());
        result.map_or(Type::VOID, |result| result.ty)
    }

    /// Has a constructor hand each run of destructors with one priority and one key to `__cxa_atexit`.
    pub(super) fn register_destructors(&mut self, mut destructors: Vec<Structor>, at: usize) {
        let origin = Origin::at(at);
        destructors.sort_by_key(|destructor| destructor.priority);
        for group in destructors.chunk_by(|a, b| (a.priority, a.key) == (b.priority, b.key)) {
            let Structor { priority, key, .. } = group[0];
            let suffix = key.map_or(priority.to_string(), |key| {
                format!("{priority}.{}", self.module.name(key))
            });
            let signature = Signature::new([Type::PTR], []);
            let mut maker = Maker::new(&signature, origin);
            for destructor in group.iter().rev() {
                maker.call(destructor.function, &[], self.result_of(destructor.function));
            }
            let run = self.add_local(format!("call_dtors.{suffix}"), signature, maker);

            let mut maker = Maker::new(&Signature::default(), origin);
            let (at_exit, handle) = self.declare_exit_support();
            let body = &mut maker.body;
            let args = [body.address(run, 0), body.constant(Type::PTR, 0), body.address(handle, 0)];
            let status = maker.call(at_exit, &args, Type::I32);
            maker.trap_unless_zero(status);
            let name = format!("register_call_dtors.{suffix}");
            let register = self.add_local(name, Signature::default(), maker);
            self.add_constructor(Structor { function: register, priority, key });
        }
    }

    /// `__cxa_atexit` and `__dso_handle`.
    fn declare_exit_support(&mut self) -> (Symbol, Symbol) {
        let at_exit = Function::new(Signature::new([Type::PTR; 3], [Type::I32]));
        let handle = Item::from(Data::new(Initializer::new(), 1));
        let mut handle = Declaration::new(handle, Linkage::WeakImport);
        handle.visibility = Visibility::Hidden;
        let at_exit =
            self.find_or_declare("__cxa_atexit", Declaration::new(at_exit, Linkage::Import));
        (at_exit, self.find_or_declare("__dso_handle", handle))
    }

    fn add_local(&mut self, name: String, signature: Signature, maker: Maker) -> Symbol {
        let mut declaration = Declaration::new(Function::new(signature), Linkage::Local);
        declaration.origin = maker.body.cursor;
        let symbol = self.declare_new(name, declaration);
        self.module.set_body(symbol, maker.finish(&[]));
        symbol
    }
}

/// Makes a body of one block.
struct Maker {
    body: Body,
}

impl Maker {
    fn new(signature: &Signature, origin: Origin) -> Self {
        let mut body = Body::default();
        body.cursor = origin;
        let entry = body.add_block();
        for param in &signature.params {
            body.add_param(entry, param.ty);
        }
        Self { body }
    }

    fn emit(&mut self, inst: Inst, ty: Type) -> Value {
        self.body.append(self.body.entry(), inst, ty)
    }

    fn call(&mut self, callee: Symbol, args: &[Value], result: Type) -> Value {
        let call = self.body.list(Opcode::Call, args.iter().copied());
        self.emit(call.with_symbol(callee), result)
    }

    fn trap_unless_zero(&mut self, status: Value) {
        let zero = self.body.constant(Type::I32, 0);
        let failed = self.emit(Inst::new(Opcode::Ne, &[status, zero]), Type::I1);
        self.emit(Inst::new(Opcode::TrapIf, &[failed]), Type::VOID);
    }

    fn finish(mut self, results: &[Value]) -> Body {
        let ret = self.body.list(Opcode::Ret, results.iter().copied());
        self.emit(ret, Type::VOID);
        self.body
    }
}
