//! The functions that llc makes up so that a program links with a C library: a `main` that takes `argc`
//! and `argv`, and constructors that register the destructors.

use mirl_ir::internal::{Body, Constructor, Inst, Origin};
use mirl_ir::{
    Data, Declaration, Function, Initializer, Item, Linkage, Opcode, Signature, Symbol, Type,
    Value, Visibility,
};

use super::Index;
use crate::error::{Error, Result};

/// What a `main` without parameters is called in the output.
pub(super) const ORIGINAL_MAIN: &str = "__original_main";

impl Index<'_> {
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

    /// Has a constructor of each priority hand that priority's destructors to `__cxa_atexit`.
    pub(super) fn register_destructors(&mut self, mut destructors: Vec<Constructor>, at: usize) {
        let origin = Origin::at(at);
        destructors.sort_by_key(|destructor| destructor.priority);
        for group in destructors.chunk_by(|a, b| a.priority == b.priority) {
            let priority = group[0].priority;
            let signature = Signature::new([Type::PTR], []);
            let mut maker = Maker::new(&signature, origin);
            for destructor in group.iter().rev() {
                maker.call(destructor.function, &[], Type::VOID);
            }
            let run = self.add_local(format!("call_dtors.{priority}"), signature, maker);

            let mut maker = Maker::new(&Signature::default(), origin);
            let (at_exit, handle) = self.declare_exit_support();
            let body = &mut maker.body;
            let args = [body.address(run, 0), body.constant(Type::PTR, 0), body.address(handle, 0)];
            let status = maker.call(at_exit, &args, Type::I32);
            maker.trap_unless_zero(status);
            let name = format!("register_call_dtors.{priority}");
            let register = self.add_local(name, Signature::default(), maker);
            self.module.add_constructor(register, priority);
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

    fn find_or_declare(&mut self, name: &str, declaration: Declaration) -> Symbol {
        let known = self.module.find(name);
        known.unwrap_or_else(|| self.module.declare(name, declaration).expect("the name is free"))
    }

    fn add_local(&mut self, mut name: String, signature: Signature, maker: Maker) -> Symbol {
        while self.module.find(&name).is_some() {
            name.push('_');
        }
        let mut declaration = Declaration::new(Function::new(signature), Linkage::Local);
        declaration.origin = maker.body.cursor;
        let symbol = self.find_or_declare(&name, declaration);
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
