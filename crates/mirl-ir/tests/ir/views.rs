//! A body as code outside mirl reads it.

use mirl_ir::analysis::{CallGraph, Use, Uses};
use mirl_ir::{
    BodyReader, Callee, Definition, EdgeArg, Module, ModuleSource, Opcode, Overlay, Stage,
    TerminatorKind, Type, TypeKind,
};

const TEXT: &str = "mirl 1
import func @pair(i32) -> (i32, i64)
data @table = zeros 16
func @f(%x: i32, %p: ptr) -> i64 {
  %room = slot i64
entry:
  %a, %b = call @pair(%x)
  call_indirect %p(@table + 8, %room) : (ptr, ptr)
  %c = icmp.eq %a, 7
  br_if %c, done(%b), done(i64 -1)
done(%r: i64):
  ret %r
}";

#[test]
fn a_view_shows_calls_literals_and_edges() {
    let module = Module::parse(TEXT).unwrap();
    let [pair, table, f] = ["pair", "table", "f"].map(|name| module.find(name).unwrap());
    let body = module.body(f).unwrap();
    let (entry, &[x, p]) = (body.entry(), body.params(body.entry())) else { panic!() };
    let &[direct, indirect, test, branch] = body.instructions(entry) else { panic!() };

    let call = body.call_info(direct).unwrap();
    assert_eq!((call.callee, call.args), (Callee::Direct(pair), &[x][..]));
    let second = body.results(direct).nth(1).unwrap();
    assert_eq!(body.definition(second), Definition::Result(direct, 1));
    assert_eq!(body.definition(p), Definition::Param(entry, 1));

    let call = body.call_info(indirect).unwrap();
    let Callee::Indirect { address, signature } = call.callee else { panic!() };
    assert_eq!((address, body.signature(signature).params.len()), (p, 2));
    assert_eq!(body.as_address(call.args[0]), Some((table, 8)));
    assert_eq!(body.as_slot_address(call.args[1]), Some((body.slots().next().unwrap().0, 0)));

    assert_eq!((body.call_info(test), body.as_constant(body.operands(test)[1])), (None, Some(7)));
    assert!(TEXT[body.offset(test).unwrap()..].starts_with("%c = icmp.eq"));
    assert_eq!(body.terminator(entry), Some(branch));
    assert_eq!(body.opcode(branch).terminator_kind(), Some(TerminatorKind::Branch));
    let taken = body.edges(entry).next().unwrap();
    assert!(body.edge_args(entry, taken).eq([EdgeArg::Value(second)]));

    let uses = Uses::new(body);
    assert_eq!(uses.of(second), [Use::Arg(taken, 0)]);
    assert_eq!((uses.of(direct), uses.count(indirect)), (&[Use::Operand(test, 0)][..], 0));
}

#[test]
fn each_type_has_its_kind() {
    let module = Module::parse("mirl 1\nimport func @f([2 x i8])").unwrap();
    let array = module.signature(module.find("f").unwrap()).unwrap().params[0].ty;
    let types = [Type::VOID, Type::I1, Type::F16, Type::PTR, Type::PTR.by(3).unwrap(), array];
    let vector = TypeKind::Vector { lane: Type::PTR, lanes: 3 };
    use TypeKind::*;
    assert_eq!(types.map(Type::kind), [Void, Int(1), Float(16), Ptr, vector, Aggregate]);
}

#[test]
fn no_opcode_of_legal_ir_is_read() {
    for opcode in Opcode::all().filter(|opcode| opcode.stage() == Stage::Legal) {
        let error = Module::parse(&format!("mirl 1\nfunc @f() {{\n  {opcode}\n}}")).unwrap_err();
        assert!(error.to_string().contains(opcode.name()), "{error}");
    }
}

#[test]
fn the_call_graph_puts_callees_first_and_cuts_cycles() {
    let module = Module::parse(
        "mirl 1
         import func @host()
         func @top() { \n call @even() \n call @leaf() \n ret \n }
         func @even() { \n call @odd() \n ret \n }
         func @odd() { \n call @even() \n call @leaf() \n ret \n }
         func @leaf() { \n call @host() \n ret \n }",
    )
    .unwrap();
    let graph = CallGraph::new(&module);
    let names = |symbols: &[_]| symbols.iter().map(|&own| module.name(own)).collect::<Vec<_>>();
    assert_eq!(
        graph.levels().map(names).collect::<Vec<_>>(),
        [["leaf"], ["odd"], ["even"], ["top"]]
    );
    assert_eq!(names(graph.callees(module.find("leaf").unwrap())), ["host"]);
}

#[test]
fn an_overlay_changes_its_own_copy_alone() {
    let module = Module::parse(TEXT).unwrap();
    let (f, mut overlay) = (module.find("f").unwrap(), Overlay::new(&module));
    overlay.load(f).unwrap();
    let trap_at_once = |editor: &mut mirl_ir::BodyEditor<'_>| {
        editor.set_terminator(editor.view().entry(), Opcode::Trap, &[], &[]);
    };
    overlay.module_mut().edit_body(f, trap_at_once).unwrap();
    let edges = |body: mirl_ir::BodyView<'_>| body.edges(body.entry()).len();
    assert_eq!(edges(overlay.reader().read(f).unwrap().unwrap()), 0);
    assert_eq!(edges(module.body(f).unwrap()), 2);
}

#[test]
fn a_body_without_blocks_has_an_empty_graph() {
    let mut cfg = mirl_ir::analysis::Cfg::default();
    cfg.compute(mirl_ir::FunctionBody::default().view());
    assert!(cfg.order().is_empty());
}
