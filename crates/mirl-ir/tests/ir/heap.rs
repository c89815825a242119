//! Heap types: their groups, their identity, subtyping, and what happens to them in a merge.

use mirl_ir::{HeapDefinition, HeapField, HeapType, HeapTypesDraft, Module, Type};

fn parse(lines: &[&str]) -> Module {
    Module::parse(&format!("mirl 1\n{}", lines.join("\n"))).unwrap()
}

fn named(module: &Module, name: &str) -> HeapType {
    module.types().heap_types().find(|&heap| module.types().heap_name(heap) == Some(name)).unwrap()
}

#[test]
fn the_order_of_declaration_changes_no_group() {
    let mut lines = [
        "heap $leaf extends $node = struct { ref null $forest, ref $text }",
        "heap $forest = array ref $leaf",
        "heap $node open = struct { ref null $forest }",
        "heap $text = array i8",
    ];
    let expected = "mirl 1

heap $text = array i8
rec {
  heap $forest = array ref $leaf
  heap $node open = struct { ref null $forest }
  heap $leaf extends $node = struct { ref null $forest, ref $text }
}
";
    for turn in 0..8 {
        lines.rotate_left(1);
        lines.swap(0, turn % 3);
        assert_eq!(parse(&lines).to_string(), expected);
    }
}

#[test]
fn equal_types_are_one_unless_a_group_tells_them_apart() {
    let mut module = Module::new();
    let boxed = || HeapDefinition::structure([Type::I32]);
    let first = module.add_heap_type("a", boxed()).unwrap();
    let same = module
        .add_heap_type("b", HeapDefinition::structure([HeapField::new(Type::I32).named("x")]));
    assert_eq!(same, Ok(first));

    let mut draft = HeapTypesDraft::new();
    let members = ["c", "d"].map(|name| draft.declare(name));
    members.iter().for_each(|&member| draft.define(member, boxed()));
    draft.group(&members);
    let added = module.add_heap_types(draft).unwrap();
    let [c, d] = members.map(|member| added.get(member));
    assert!(first != c && c != d && module.types().heap_types().len() == 3);
}

#[test]
fn a_type_that_names_itself_is_not_one_that_names_an_equal_type() {
    let module = parse(&[
        "heap $a = array ref null $a",
        "heap $b = array ref null $b",
        "heap $c = array ref null $a",
    ]);
    assert_eq!(
        module.to_string(),
        "mirl 1\n\nheap $a = array ref null $a\nheap $c = array ref null $a\n"
    );
}

#[test]
fn common_supertypes() {
    let module = parse(&[
        "heap $shape open = struct {}",
        "heap $circle extends $shape = struct { f64 }",
        "heap $box extends $shape = struct { f64, f64 }",
        "heap $text = array i8",
        "heap $code = func ()",
    ]);
    let [shape, circle, boxed, text, code] =
        ["shape", "circle", "box", "text", "code"].map(|it| named(&module, it));
    let both = |a, b| module.types().common_supertype(a, b);
    assert_eq!(both(circle.reference(), boxed.nullable()), Some(shape.nullable()));
    assert_eq!(both(circle.reference(), text.reference()), Some(HeapType::Eq.reference()));
    assert_eq!(both(circle.reference(), HeapType::None.nullable()), Some(circle.nullable()));
    assert_eq!(both(HeapType::NoFunc.reference(), code.reference()), Some(code.reference()));
    assert_eq!(both(code.reference(), HeapType::None.reference()), None);
}

#[test]
fn a_merge_joins_equal_groups_and_renumbers_the_rest() {
    let list = "heap $list = struct { ref null $list }";
    let mut module =
        parse(&["heap $text = array i8", list, "import func @f(anyref) -> ref null $list"]);
    let other = parse(&[
        list,
        "heap $box = struct { ref null $list }",
        "var @empty: ref $box = struct.new $box(null)",
        "export func @f(%x: anyref) -> ref null $list {\nref.test %x is ref $box\nret null\n}",
    ]);
    module.merge(&other).unwrap();
    module.verify().unwrap();
    let text = module.to_string();
    assert_eq!(module.types().heap_types().len(), 3);
    assert!(
        text.contains("ref.test %x is ref $box") && text.contains("struct.new $box(null)"),
        "{text}"
    );
}

#[test]
fn each_broken_rule_is_named() {
    let chain: Vec<String> =
        (1..=64).map(|it| format!("heap $t{it} open extends $t{} = struct {{}}", it - 1)).collect();
    let deep = format!("heap $t0 open = struct {{}}\n{}", chain.join("\n"));
    let texts = [
        "heap $a = struct { i1 }",
        "heap $a = struct { ref $b }",
        "heap $a = struct { $a }",
        "heap $a = struct {}\nheap $b extends $a = struct {}",
        "heap $a open extends $a = struct {}",
        "heap $a open = struct { i32 }\nheap $b extends $a = struct {}",
        "heap $a open = struct { mut anyref }\nheap $b extends $a = struct { mut eqref }",
        "heap $a open = array i8\nheap $b extends $a = struct {}",
        "heap $a open = func (anyref)\nheap $b extends $a = func (eqref)",
        "rec {\nheap $a = array ref $b\n}\nheap $b = array ref $a",
        "rec {\nheap $b extends $a = struct {}\nheap $a open = struct {}\n}",
        "heap $a = array i8\ntype $a = [4 x i8]",
        "type $a = struct { externref }",
        "type $a = union { root, i32 }",
        "heap $a = struct {}\nfunc @f(%a: ref $a) { struct.get %a, size }",
        "rec {\nheap $a = struct {",
        &deep,
    ];
    let message = |text| format!("{}\n", Module::parse(&format!("mirl 1\n{text}")).unwrap_err());
    insta::assert_snapshot!(texts.map(message).concat());
}

#[test]
fn a_long_cycle_and_a_deep_constant_take_no_stack() {
    let count = 20_000;
    let ring = (0..count)
        .map(|it| format!("heap $t{it} = struct {{ ref null $t{} }}\n", (it + 1) % count));
    let nest = format!("var @deep: i32 = {}1{}\n", "add(1, ".repeat(count), ")".repeat(count));
    let module = parse(&[&ring.collect::<String>(), &nest]);
    module.verify().unwrap();
    assert_eq!(module.types().group(named(&module, "t0")).len(), count);
    assert!(module.to_string().ends_with(&nest));
}
