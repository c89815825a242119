//! A runtime that is merged into a program.

use mirl::{
    FunctionBuilder, Linkage, Module, ModuleSource, Opcode, OptLevel, Options, Signature, Type,
};
use mirl_tests::{LEVELS, Runner, Val};

/// `gap(n)` allocates `n` bytes in a loop, and gives the distance between the first two allocations.
fn program() -> Module {
    let mut module = Module::new();
    let [alloc, gap] = [Type::PTR, Type::I32].map(|result| Signature::new([Type::I32], [result]));
    let alloc = module.declare_function("alloc", Linkage::Import, alloc).unwrap();
    let round = module.declare_function("round", Linkage::Local, Signature::default()).unwrap();
    let gap = module.declare_function("gap", Linkage::Export, gap).unwrap();
    let mut b = FunctionBuilder::new(&mut module, round);
    b.instruction(Opcode::Trap, &[]);
    b.finish().unwrap();

    let mut b = FunctionBuilder::new(&mut module, gap);
    let size = b.block_params(b.entry_block())[0];
    let (previous, zero) = (b.declare_var(Type::I32), b.iconst(Type::I32, 0));
    let (again, done) = (b.create_block(), b.create_block());
    b.jump(again, &[]);

    b.switch_to_block(again);
    let (first, address) = (b.use_var(previous), b.call(alloc, &[size])[0]);
    let second = b.convert(Opcode::PtrToInt, Type::I32, address);
    b.def_var(previous, second);
    let is_first = b.binary(Opcode::Eq, first, zero);
    b.brif(is_first, again, &[], done, &[]);

    b.switch_to_block(done);
    let distance = b.binary(Opcode::Sub, second, first);
    b.ret(&[distance]);
    b.finish().unwrap();
    module
}

fn assert_is_inlined(runtime: &impl ModuleSource) {
    let mut module = program();
    module.merge(runtime).unwrap();
    // A hidden function is inlined in a loop, and a local one at its only call.
    for inlining_level in [OptLevel::Speed, OptLevel::Size] {
        for level in LEVELS {
            let compiled = mirl::compile(&module, &Options::new().level(level)).unwrap();
            let results = Runner::new(compiled.bytes()).call("gap", &[Val::I32(13)]).unwrap();
            assert_eq!(results[0].i32(), Some(16));
            let wat = wasmprinter::print_bytes(compiled.bytes()).unwrap();
            assert!(level != inlining_level || !wat.contains("$alloc"), "{wat}");
        }
        module.internalise(|_| false);
    }
}

#[test]
fn a_runtime_in_mirl_text_is_inlined() {
    let text = "mirl 1
        import data @__heap_base
        var @next: ptr = @__heap_base

        func @round(%size: i32) -> i32 {
          %more = add %size, 7
          %rounded = and %more, -8
          ret %rounded
        }

        export hidden func @alloc(%size: i32) -> ptr {
          %start = var.get @next
          %rounded = call @round(%size)
          %end = ptr.add %start, %rounded
          var.set @next, %end
          ret %start
        }";
    assert_is_inlined(&Module::parse(text).unwrap());
}

#[test]
fn a_runtime_in_llvm_ir_is_inlined() {
    let text = r#"
        target triple = "wasm32-unknown-unknown"
        @arena = internal global [64 x i8] zeroinitializer, align 8
        @next = internal addrspace(1) global ptr getelementptr (i8, ptr @arena, i32 8)

        define internal i32 @round(i32 %size) {
          %more = add i32 %size, 7
          %rounded = and i32 %more, -8
          ret i32 %rounded
        }

        define hidden ptr @alloc(i32 noundef %size) {
          %start = load ptr, ptr addrspace(1) @next
          %rounded = call i32 @round(i32 %size)
          %end = getelementptr i8, ptr %start, i32 %rounded
          store ptr %end, ptr addrspace(1) @next
          store i8 1, ptr %start
          ret ptr %start
        }"#;
    assert_is_inlined(&mirl_llvm::read(text.as_bytes()).unwrap());
}

#[test]
fn a_body_that_cannot_be_read_leaves_the_module_as_it_was() {
    let (mut module, text) = (program(), "define ptr @alloc(i32 %size) {\n  nonsense\n}");
    let error = module.merge(&mirl_llvm::read(text.as_bytes()).unwrap()).unwrap_err();
    assert!(matches!(error, mirl::MergeError::Read(_)), "{error}");
    assert_eq!(module.to_string(), program().to_string());
}
