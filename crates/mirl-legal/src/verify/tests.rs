//! Breaks correct legal IR as a faulty lowering would, and sees the verifier name the rule.

use mirl_ir::Opcode::{self, *};
use mirl_ir::internal::{Body, Inst};
use mirl_ir::{
    Block, Catch, Edge, Features, Flags, Module, Slot, Symbol, Target, Type, Value, Verifier,
};

use crate::legal::Legal;
use crate::{Context, FunctionId, LegalFunction, Legaliser, RuleError, Simd};

const SOURCE: &str = "mirl 1
    import func @callee(i64) -> i32
    data @local thread_local align 4 = zeros 8
    var @global: i32 = 0
    func @f(%p: ptr, %n: i64, %x: f64, %v: <4 x i32>) -> i32 {
      %cell = slot i16
    entry:
      %small = load i16 %cell
      %word = load i32 %p
      %signed = sext %small to i32
      %product = mul %word, %signed
      %whole = fptosi.sat %x to i32
      %called = call @callee(%n)
      %old = atomic.add @local, %whole
      %lanes = add %v, %v
      %mixed = shuffle %lanes, %v, <0, 5, 2, 7>
      %sine = sin %x
      var.set @global, %old
      %is_small = icmp.ult %word, 9
      %chosen = select %is_small, %called, %old
      switch %product, exit(%chosen) [0: left, 1: right, 2: left, 3: last]
    left:
      %less = sub %word, %called
      br_if %is_small, right, exit(%less)
    right:
      br left
    last:
      %result = call musttail @callee(%n)
      ret %result
    exit(%answer: i32):
      ret %answer
    }";

const LEFT: u32 = 1;
const RIGHT: u32 = 2;

fn threaded() -> Target {
    Target::named("wasm32-wasip1-threads").unwrap().with_features(Features::all())
}

/// Legalises the source with every feature, has `damage` change the result, and verifies that for `target`.
fn verify(target: &Target, damage: impl FnOnce(&mut Legal)) -> std::result::Result<(), RuleError> {
    verify_text(SOURCE, target, damage)
}

fn verify_text(
    source: &str,
    target: &Target,
    damage: impl FnOnce(&mut Legal),
) -> std::result::Result<(), RuleError> {
    let (module, full) = (Module::parse(source).unwrap(), threaded());
    let (symbol, mut verifier) = (module.find("f").unwrap(), Verifier::new());
    let cx = Context::new(&module, &full).unwrap();
    let mut legaliser = Legaliser::new(&cx);
    legaliser
        .function(verifier.function(&module, symbol, module.body(symbol).unwrap()).unwrap())
        .unwrap();
    damage(legaliser.storage_mut());
    let cx = Context::new(&module, target).unwrap();
    LegalFunction::new(&cx, FunctionId::Symbol(symbol), legaliser.storage_mut()).verify()
}

/// Damages the first instruction with `opcode`, and expects that it breaks `rule`.
#[track_caller]
fn breaks(rule: &str, opcode: Opcode, damage: impl FnOnce(&mut Body, Value)) {
    let mut culprit = None;
    let error = verify(&threaded(), |legal| {
        let inst = *culprit.insert(first(&legal.body, opcode));
        damage(&mut legal.body, inst);
    });
    let error = error.expect_err(rule);
    assert_eq!(
        (error.rule().name(), error.instruction().map(|(inst, _)| inst)),
        (rule, culprit),
        "{error}"
    );
}

#[track_caller]
fn graph_breaks(rule: &str, damage: impl FnOnce(&mut Legal)) {
    let error = verify(&threaded(), damage).expect_err(rule);
    assert_eq!(error.rule().name(), rule, "{error}");
}

fn first(body: &Body, opcode: Opcode) -> Value {
    *body
        .blocks()
        .flat_map(|block| body.insts(block))
        .find(|&&inst| body.opcode(inst) == opcode)
        .unwrap()
}

fn param(body: &Body, position: usize) -> Value {
    body.params(body.entry())[position]
}

fn set_immediate(body: &mut Body, inst: Value, immediate: u32) {
    *body.inst_mut(inst) = body.inst(inst).with_immediate(immediate);
}

#[test]
fn the_message_names_the_function_the_instruction_and_the_rule() {
    assert_eq!(verify(&threaded(), |_| ()), Ok(()));
    let mut product = None;
    let error = verify(&threaded(), |Legal { body, .. }| {
        let inst = *product.insert(first(body, Mul));
        body.operands_mut(inst)[1] = param(body, 1);
    });
    let (error, product) = (error.unwrap_err(), product.unwrap());
    assert_eq!(
        error.to_string(),
        format!(
            "`f`: {product} (`mul`) in block0 breaks the rule `operands`: the operands are (i32, i64), expected (i32, i32)"
        )
    );
    assert!(SOURCE[error.offset().unwrap()..].starts_with("%product"));
}

#[test]
fn an_operation_that_the_machine_lacks() {
    breaks("stage", Mul, |body, inst| body.inst_mut(inst).opcode = Umin);
    breaks("stage", MachineSelect, |body, inst| body.inst_mut(inst).opcode = Select);
    breaks("operation", Mul, |body, inst| body.inst_mut(inst).opcode = Fmul);
    breaks("operation", FptosiSat, |body, inst| body.inst_mut(inst).opcode = Bitcast);
    breaks("operation", SextPart, |body, inst| body.inst_mut(inst).set_part_bytes(4));
    breaks("operation", Vector, |body, inst| {
        set_immediate(body, inst, Simd::Plain(Udiv).to_immediate())
    });
    breaks("operation", Vector, |body, inst| {
        set_immediate(body, inst, Simd::Replace(4).to_immediate())
    });
    breaks("operation", ByteShuffle, |body, inst| {
        let indices = body.constant(body.ty(inst), 32);
        set_immediate(body, inst, indices.as_bits());
    });
    breaks("flags", Call, |body, inst| body.inst_mut(inst).flags = Flags::TAIL);
}

#[test]
fn wrong_types() {
    breaks("machine-type", LoadPart, |body, inst| body.set_type(inst, Type::I16));
    breaks("results", Ult, |body, inst| body.set_type(inst, Type::I64));
    breaks("operands", MachineSelect, |body, inst| body.operands_mut(inst)[2] = param(body, 1));
    breaks("operands", GlobalSet, |body, inst| body.operands_mut(inst)[0] = param(body, 2));
    breaks("operands", Load, |body, inst| body.operands_mut(inst)[0] = param(body, 1));
    breaks("operands", Vector, |body, inst| {
        set_immediate(body, inst, Simd::Plain(Shl).to_immediate())
    });
}

#[test]
fn a_feature_that_the_row_lacks() {
    for feature in ["sign-ext", "nontrapping-fptoint", "simd128", "tail-call"] {
        let target = threaded()
            .with_features(Features::all().disable(Features::from_name(feature).unwrap()));
        assert_eq!(verify(&target, |_| ()).unwrap_err().rule(), &super::Rule::Feature(feature));
    }
    let one_thread = threaded().with_features(Features::all().disable(Features::ATOMICS));
    assert_eq!(verify(&one_thread, |_| ()).unwrap_err().rule(), &super::Rule::Threads);
}

#[test]
fn wrong_accesses() {
    breaks("access-size", Load, |body, inst| body.inst_mut(inst).set_part_bytes(2));
    breaks("access-size", LoadPart, |body, inst| body.inst_mut(inst).set_part_bytes(8));
    breaks("access-size", AtomicAdd, |body, inst| body.inst_mut(inst).set_part_bytes(8));
    breaks("alignment", Load, |body, inst| *body.inst_mut(inst) = body.inst(inst).with_align(8));
    breaks("alignment", AtomicAdd, |body, inst| {
        *body.inst_mut(inst) = body.inst(inst).with_align(2)
    });
    breaks("displacement", Load, |body, inst| set_immediate(body, inst, param(body, 0).as_bits()));
    breaks("displacement", LoadPart, |body, inst| body.operands_mut(inst)[0] = param(body, 0));
    breaks("displacement", LoadPart, |body, inst| {
        let below = body.slot_address(Slot::from_bits(0), -1);
        body.set_type(below, Type::I32);
        set_immediate(body, inst, below.as_bits());
    });
    // The offset of the thread-local, without the base.
    breaks("address", AtomicAdd, |body, inst| {
        body.operands_mut(inst)[0] = body.operands(body.operands(inst)[0])[1]
    });
}

#[test]
fn names_of_nothing() {
    breaks("reference", Mul, |body, inst| body.operands_mut(inst)[0] = Value::from_bits(9999));
    breaks("reference", Call, |body, inst| {
        *body.inst_mut(inst) = body.inst(inst).with_symbol(Symbol::from_bits(99))
    });
    for opcode in [CallLibcall, GlobalSet, BrTable, Load] {
        breaks("reference", opcode, |body, inst| set_immediate(body, inst, 9999));
    }
}

#[test]
fn calls_that_do_not_fit_their_machine_type() {
    breaks("call", Call, |body, inst| {
        *body.inst_mut(inst) = body.with_operands(*body.inst(inst), &[])
    });
    breaks("call", CallLibcall, |body, inst| body.operands_mut(inst)[0] = param(body, 1));
    breaks("results", CallLibcall, |body, inst| body.set_type(inst, Type::F32));
    breaks("tail-call", Call, |body, inst| body.inst_mut(inst).flags = Flags::MUST_TAIL);
    breaks("signature", Ret, |body, inst| body.operands_mut(inst)[0] = param(body, 1));
    graph_breaks("signature", |legal| _ = legal.body.add_param(legal.body.entry(), Type::I32));
}

#[test]
fn wrong_control_flow() {
    let [left, right] = [LEFT, RIGHT].map(Block::from_bits);
    breaks("terminator", Sub, |body, inst| body.redefine(inst, Inst::new(Trap, &[]), Type::VOID));
    breaks("terminator", Br, |body, _| body.clear_edges(right));
    graph_breaks("terminator", |legal| legal.body.set_insts(right, &[]));
    graph_breaks("table", |legal| legal.tables[1] = 9);
    breaks("edge", BrIf, |body, _| body.set_args(body.edge(left, 1), &[]));
    graph_breaks("edge", |legal| {
        legal.body.set_destination(legal.body.edge(right, 0), legal.body.entry())
    });
    breaks("dominance", Mul, |body, inst| body.operands_mut(inst)[0] = inst);
    breaks("dominance", Ret, |body, inst| body.operands_mut(inst)[0] = first(body, Sub));
    graph_breaks("dominance", |legal| legal.body.place(right, first(&legal.body, Sub)));
}

#[test]
fn analyses_and_a_region_tree_of_another_graph() {
    let right = Block::from_bits(RIGHT);
    graph_breaks("analyses", |legal| legal.body.set_destination(legal.body.edge(right, 0), right));
    graph_breaks("regions", |legal| legal.regions = Default::default());
    // The tree of a graph whose two blocks form no cycle has no dispatch.
    graph_breaks("regions", |legal| {
        let (edge, left) = (legal.body.edge(right, 0), Block::from_bits(LEFT));
        legal.body.set_destination(edge, right);
        legal.structurise();
        let stale = std::mem::take(&mut legal.regions);
        legal.body.set_destination(edge, left);
        legal.structurise();
        legal.regions = stale;
    });
}

#[test]
fn an_invoke_returns_to_its_own_block_and_a_handler_to_a_landing_pad() {
    let source = "mirl 1
        import func @callee() -> (i32, i32)
        tag @error(i32, i32)
        func @f() -> i32 {
        entry:
          %a, %b = invoke @callee(), exit(%b) [@error: exit(payload 1), all: exit(0)]
        exit(%answer: i32):
          ret %answer
        }";
    assert_eq!(verify_text(source, &threaded(), |_| ()), Ok(()));
    let damages: [fn(&mut Body, [Edge; 3]); 5] = [
        |body, [returns, ..]| body.args_mut(returns).reverse(),
        |body, [returns, ..]| body.set_catch(returns, Catch::All),
        |body, [_, tagged, _]| body.args_mut(tagged).reverse(),
        |body, [_, tagged, all]| body.set_catch(all, body.catch(tagged).unwrap()),
        |body, [returns, ..]| body.set_catch(body.edge(body.destination(returns), 0), Catch::All),
    ];
    for damage in damages {
        let error = verify_text(source, &threaded(), |Legal { body, .. }| {
            let edges = [0, 1, 2].map(|position| body.edge(body.entry(), position));
            damage(body, edges);
        });
        assert_eq!(error.unwrap_err().rule().name(), "landing");
    }
}
