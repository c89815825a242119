//! What the ready passes write, report and refuse. `cargo xtask spirv` runs their output.

use std::num::NonZeroU32;

use mirl_spirv::passes::{ClampIndices, CountBlocks, LimitLoops, StripDebug};
use mirl_spirv::{Error, Module, Op};

use crate::{RICH, START, assert_same, module, words};

fn limit(blocks: &str) -> Result<Module, Error> {
    let mut pass = LimitLoops::new(NonZeroU32::new(8).unwrap());
    module(&format!("{START} {blocks}; FunctionEnd")).transform(&mut pass)
}

fn count(module: &Module, op: Op) -> usize {
    module.instructions().filter(|at| at.op() == op).count()
}

#[test]
fn count_blocks_reports_a_free_binding_and_every_block() {
    for (set, binding) in [(0, 1), (3, 0)] {
        let mut pass = CountBlocks::new(set);
        let output = module(RICH).transform(&mut pass).unwrap();
        let blocks: Vec<_> = pass.counters().iter().map(|counter| counter.block).collect();
        assert_eq!((pass.binding(), &blocks[..]), (binding, &[20, 21, 22, 25, 23, 24, 26][..]));
        assert_eq!(pass.function_name(pass.counters()[0].function), Some("main"));
        assert_eq!(count(&output, Op::AtomicIAdd), 7);
    }
    let kernel = module("Capability 6; MemoryModel 2 2").transform(&mut CountBlocks::new(0));
    assert_eq!(
        kernel.unwrap_err().to_string(),
        "word 5: a kernel has no storage buffers to count in"
    );
}

#[test]
fn clamp_indices_tells_of_an_array_that_it_cannot_measure() {
    let mut pass = ClampIndices::new();
    assert_eq!(count(&module(RICH).transform(&mut pass).unwrap(), Op::ArrayLength), 1);
    assert!(pass.unclamped().is_empty());

    let physical = module(&RICH.replace("TypePointer 12 12", "TypePointer 12 5349"));
    assert_eq!(physical.transform(&mut pass).unwrap().words(), physical.words());
    assert_eq!(pass.unclamped(), [physical.definition(41).unwrap().offset()]);
}

#[test]
fn clamp_indices_clamps_a_constant_under_a_specialised_length() {
    let types = "SpecConstant 4 10 8; Constant 4 11 5; TypeArray 12 4 10; TypePointer 13 7 12; TypePointer 14 7 4;";
    let clamp = |decoration: &str, access: &str| {
        let start = START.replace("Function 1 9", &format!("{types} Function 1 9"));
        let start = start.replace("TypeVoid", &format!("{decoration} TypeVoid"));
        let text = format!(
            "{start} Label 20; Variable 13 21 7; Load 12 22 21; {access}; Return; FunctionEnd"
        );
        let mut pass = ClampIndices::new();
        (count(&module(&text).transform(&mut pass).unwrap(), Op::ULessThan), pass.unclamped().len())
    };
    for access in
        ["AccessChain 14 23 21 11", "CompositeExtract 4 23 22 5", "CompositeInsert 12 23 5 22 5"]
    {
        assert_eq!(clamp("", access), (1, 0), "{access}");
    }
    for first in ["AccessChain 14 23 21 5", "CompositeExtract 4 23 22 0"] {
        assert_eq!(clamp("", first), (0, 0), "{first}");
    }
    assert_eq!(clamp("Decorate 12 6 4;", "CompositeExtract 4 23 22 5"), (0, 1));
}

#[test]
fn clamp_indices_refuses_a_chain_whose_measuring_would_be_quadratic() {
    let clamp = |indices: usize| {
        let chain = format!("AccessChain 13 41 14 {}", "5 ".repeat(indices));
        let nested = RICH.replace("TypeRuntimeArray 10 4", "TypeRuntimeArray 10 11");
        module(&nested.replace("AccessChain 13 41 14 5 40", &chain))
            .transform(&mut ClampIndices::new())
    };
    assert_eq!(count(&clamp(255).unwrap(), Op::ArrayLength), 127);
    assert!(clamp(256).unwrap_err().to_string().ends_with("this has more than 255 indices"));
}

#[test]
fn strip_debug_keeps_only_the_strings_that_are_used() {
    let stripped = module(RICH).transform(&mut StripDebug::new()).unwrap();
    let ops =
        [Op::Extension, Op::String, Op::Source, Op::Name, Op::MemberName, Op::Line, Op::NoLine];
    assert_eq!(ops.map(|op| count(&stripped, op)), [0; 7]);
    assert_eq!([Op::ExtInstImport, Op::ExtInst].map(|op| count(&stripped, op)), [1, 1]);

    let printing =
        "Extension 'SPV_KHR_non_semantic_info'; ExtInstImport 3 'NonSemantic.DebugPrintf';
        MemoryModel 0 1; String 4 '%d'; TypeVoid 2; ExtInst 2 5 3 1 4";
    let input = module(&printing.replace("String", "String 1 'a.comp'; String"));
    assert_same(&input.transform(&mut StripDebug::new()).unwrap(), printing);
}

#[test]
fn an_endless_loop_returns_and_promises_no_count() {
    let output = limit(
        "Label 20; Branch 21; Label 21; LoopMerge 22 21 80 64 16; Branch 21; Label 22; Unreachable",
    );
    let start = START.replace("Function 1 9", "Constant 4 102 1; Constant 4 103 8; Function 1 9");
    let expected = "Label 20; Branch 21; Label 21; Phi 4 100 5 20 101 21; IAdd 4 101 100 102;
        ULessThan 3 104 101 103; LoopMerge 22 21 80 0 1; BranchConditional 104 21 22;
        Label 22; Return; FunctionEnd";
    assert_same(&output.unwrap(), &format!("{start} {expected}"));
}

#[test]
fn limit_loops_refuses_what_it_cannot_end_soundly() {
    let unstructured = limit("Label 20; Branch 21; Label 21; Branch 21").unwrap_err();
    assert_eq!(
        unstructured.to_string(),
        "word 48: this block closes a cycle that is no structured loop"
    );

    let unknown_value = limit(
        "Label 20; Branch 21; Label 21; LoopMerge 24 23 0; BranchConditional 6 22 23;
        Label 22; 65000 4 50; Branch 24; Label 23; Branch 21; Label 24; IAdd 4 51 50 50; Return",
    );
    assert!(unknown_value.unwrap_err().to_string().contains("%50 cannot be carried out of a loop"));
}

#[test]
fn a_long_row_of_loops_needs_no_deep_stack() {
    let loops = (0..20_000).map(|i| {
        let (header, merge) = (20 + 2 * i, 21 + 2 * i);
        format!("Branch {header}; Label {header}; LoopMerge {merge} {header} 0; Branch {header}; Label {merge};")
    });
    let mut words =
        words(&format!("{START} Label 19; {} Return; FunctionEnd", loops.collect::<String>()));
    words[3] = 50_000;
    let output =
        Module::from_words(words).unwrap().transform(&mut LimitLoops::new(NonZeroU32::MAX));
    assert_eq!(count(&output.unwrap(), Op::BranchConditional), 20_000);
}
