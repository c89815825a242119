//! DWARF and source maps, read back from what mirl emits.

mod homes;
mod probes;
mod reader;
mod source_map;
mod truth;

use gimli::Operation::{
    Address, FrameOffset, Piece, StackValue, UnsignedConstant, WasmGlobal, WasmLocal, WasmStack,
};
use mirl::debug::{Encoding, Location, Member};
use mirl::{FunctionBuilder, Linkage, Module, Opcode, OptLevel, Options, Signature, Target, Type};
use mirl_tests::LEVELS;

use self::reader::{Described, Steps, custom_sections};

/// The module of a text, which is its own source.
fn described(text: &str) -> Module {
    let mut module = Module::parse(text).unwrap();
    module.describe_by_text("own.mirl", text);
    module
}

fn compile(module: &Module, level: OptLevel) -> Vec<u8> {
    mirl::compile(module, &Options::new().level(level).debug(true)).unwrap().into_bytes()
}

fn places<'a>(described: &Described<'a>, name: &str) -> Vec<Steps<'a>> {
    described.variable(name).places.iter().map(|(_, steps)| steps.clone()).collect()
}

const KINDS: &str = "mirl 1
var @first: i32 = 1
export var @counter: i32 = 7
export data @table align 4 = [i32 1, i32 2]
import func @use(ptr)
export func @f(%a: i32, %b: i32) -> i32 {
  %room = slot i64
entry:
  call @use(%room)
  var.set @first, %a
  %product = mul %a, %b
  %count = var.get @counter
  %sum = add %product, %count
  ret %sum
}
export func @frameless(%c: ptr) {
  call @use(@table)
  ret
}
";

#[test]
fn each_kind_of_location_reads_back() {
    for target in ["wasm32", "wasm64"] {
        let options = Options::new().target(Target::named(target).unwrap()).debug(true);
        let wasm = mirl::compile(&described(KINDS), &options).unwrap().into_bytes();
        let (found, wat) = (Described::read(&wasm), wasmprinter::print_bytes(&wasm).unwrap());
        let global = |name: &str| {
            let (_, rest) = wat.split_once(&format!("(global ${name} (;")).unwrap();
            vec![WasmGlobal { index: rest[..1].parse().unwrap() }, StackValue]
        };
        assert_eq!(places(&found, "b"), [[WasmLocal { index: 1 }, StackValue]]);
        assert_eq!(places(&found, "product"), [[WasmStack { index: 0 }, StackValue]]);
        assert_eq!(places(&found, "count"), [[WasmStack { index: 1 }, StackValue]]);
        assert_eq!(places(&found, "counter")[0], global("counter"));
        assert_eq!(places(&found, "table")[0], [Address { address: 1 << 16 }]);
        assert_eq!(places(&found, "room"), [[FrameOffset { offset: 0 }]]);
        assert_eq!(found.variable("room").frame_base, [WasmLocal { index: 2 }, StackValue]);
        assert_eq!(found.variable("c").frame_base, global("__stack_pointer"));
    }
}

#[test]
fn nothing_is_written_unasked() {
    let wasm = mirl::compile(&described(KINDS), &Options::new()).unwrap().into_bytes();
    assert!(custom_sections(&wasm).keys().all(|name| !name.starts_with(".debug")));
}

#[test]
fn a_range_ends_where_its_local_is_reused() {
    let wasm = compile(
        &described(
            "mirl 1\nexport func @f(%a: i32) -> i32 {\n  %b = mul %a, 3\n  %c = mul %b, %b\n  ret %c\n}",
        ),
        OptLevel::None,
    );
    let found = Described::read(&wasm);
    let in_first_local = |name| {
        found
            .variable(name)
            .places
            .iter()
            .find(|(_, steps)| steps[0] == WasmLocal { index: 0 })
            .unwrap()
            .0
            .clone()
    };
    assert_eq!(in_first_local("a").end, in_first_local("b").start);
}

#[test]
fn the_builder_states_variables_and_inlined_calls() {
    let mut module = Module::new();
    let info = module.debug_mut();
    let (file, int) = (info.file("odd \0 name.toy"), info.base_type("int", Encoding::Signed, 4));
    let pair = info.struct_type("pair", Some(8));
    info.add_member(pair, Member::new("second", int, 4));
    let (outer, inner) =
        (info.function("outer", file, 1, None), info.function("inner", file, 20, None));
    let (total, both) = (info.local("total", int, outer, 2), info.local("both", pair, inner, 21));
    let function = module
        .declare_function("outer", Linkage::Export, Signature::new([Type::I32], [Type::I32]))
        .unwrap();

    let mut builder = FunctionBuilder::new(&mut module, function);
    let (given, again, done) = (
        builder.block_params(builder.entry_block())[0],
        builder.create_block(),
        builder.create_block(),
    );
    let (var, five) = (builder.declare_var(Type::I32), builder.iconst(Type::I32, 5));
    builder.debug_var(total, var);
    builder.set_location(Location::new(outer, 2, 1));
    builder.def_var(var, five);
    builder.jump(again, &[]);
    builder.switch_to_block(again);
    let (mut inside, mut part) = (Location::new(inner, 22, 1), mirl::debug::Part::from(both));
    inside.inlined_at = Some(builder.inlined_call(Location::new(outer, 3, 1)));
    (part.inlined_at, part.bytes) = (inside.inlined_at, Some((4, 4)));
    builder.debug_value(part, five);
    builder.set_location(inside);
    let old = builder.use_var(var);
    let new = builder.binary(Opcode::Mul, old, old);
    builder.def_var(var, new);
    builder.set_location(Location::new(outer, 4, 1));
    let is_small = builder.binary(Opcode::Slt, new, given);
    builder.brif(is_small, again, &[], done, &[]);
    builder.switch_to_block(done);
    builder.ret(&[new]);
    builder.finish().unwrap();
    insta::assert_snapshot!(module);

    // With any pipeline the variables have no homes, and are followed through the locals.
    let options = Options::new().pipeline(OptLevel::None.pipeline()).debug(true);
    let wasm = mirl::compile(&module, &options).unwrap().into_bytes();
    let found = Described::read(&wasm);
    assert_eq!(found.inlined, [("inner".to_owned(), 3)]);
    let piece = Piece { size_in_bits: 32, bit_offset: None };
    assert_eq!(places(&found, "both"), [[piece, UnsignedConstant { value: 5 }, StackValue, piece]]);
    let at_line = |line| found.rows.iter().find(|row| row.line == line).unwrap().address;
    let shown = found.variable("total").places.iter().find(|(code, _)| code.contains(&at_line(22)));
    assert_eq!(shown.unwrap().1, [WasmLocal { index: 1 }, StackValue]);
}

#[test]
fn the_optimiser_states_what_it_inlines() {
    let text = "mirl 1\nfunc @twice(%x: i32) -> i32 {\n  %y = mul %x, %x\n  ret %y\n}\nexport func @f(%a: i32) -> i32 {\n  %b = call @twice(%a)\n  ret %b\n}";
    let wasm = compile(&described(text), OptLevel::Speed);
    let found = Described::read(&wasm);
    assert_eq!(found.inlined, [("twice".to_owned(), 7)]);
    assert_eq!(places(&found, "x"), [[WasmLocal { index: 0 }, StackValue]]);
}

/// Each level calls the next twice, and all of it folds away.
#[test]
fn facts_do_not_multiply_by_inlining() {
    let level = |n| {
        format!(
            "func @f{n}(%x: i32) -> i32 {{\n  %y = call @f{0}(%x)\n  %z = call @f{0}(%y)\n  ret %z\n}}\n",
            n + 1
        )
    };
    let text = format!(
        "mirl 1\nexport {}func @f100(%x: i32) -> i32 {{\n  ret %x\n}}",
        (0..100).map(level).collect::<String>()
    );
    assert!(compile(&described(&text), OptLevel::Speed).len() < 1000);
}

#[test]
fn scopes_nest_to_any_depth() {
    let mut module = Module::new();
    let info = module.debug_mut();
    let (file, int) = (info.file("deep.toy"), info.base_type("int", Encoding::Signed, 4));
    let mut scope = info.function("deep", file, 1, None);
    for line in 0..50_000 {
        scope = info.block(scope);
        info.local("x", int, scope, line);
    }
    let function = module.declare_function("deep", Linkage::Export, Signature::default()).unwrap();
    let mut builder = FunctionBuilder::new(&mut module, function);
    builder.set_location(Location::new(scope, 9, 1));
    builder.ret(&[]);
    builder.finish().unwrap();
    assert_eq!(Described::read(&compile(&module, OptLevel::None)).variables.len(), 200);
}

#[test]
fn llvm_metadata_becomes_facts() {
    insta::glob!("cases/*.ll", |path| {
        let text = std::fs::read(path).unwrap();
        let [plain, module] = [false, true].map(|debug| {
            mirl_llvm::ReadOptions::new().debug(debug).read(&text).unwrap().into_module().unwrap()
        });
        assert!(plain.debug().is_empty());
        insta::assert_snapshot!(module);
        assert_eq!(Module::parse(&module.to_string()).unwrap().to_string(), module.to_string());
        for level in LEVELS {
            let plain = mirl::compile(&plain, &Options::new().level(level)).unwrap().into_bytes();
            let wasm = compile(&module, level);
            assert_eq!(plain[reader::code_range(&plain)], wasm[reader::code_range(&wasm)]);
            assert!(!Described::read(&wasm).rows.is_empty());
        }
    });
}
