//! The builder's variables, against a direct run of the same program on any control flow.

use mirl_ir::internal::Body;
use mirl_ir::{Block, FunctionBuilder, Linkage, Module, Opcode, Signature, Type, Value, Var};
use proptest::prelude::*;
use rustc_hash::FxHashMap;

const VARIABLES: usize = 4;
const BLOCKS_RUN: usize = 200;

#[derive(Clone, Copy, Debug)]
enum Step {
    Set(usize, u32),
    Copy(usize, usize),
    Add(usize, usize),
    Observe(usize),
}

/// The steps of a block, and two numbers that pick its successors. None leads to the entry.
type Node = (Vec<Step>, [usize; 2]);

fn programs() -> impl Strategy<Value = Vec<Node>> {
    let step = prop_oneof![
        (0..VARIABLES, 1..1000u32).prop_map(|(to, number)| Step::Set(to, number)),
        (0..VARIABLES, 0..VARIABLES).prop_map(|(to, from)| Step::Copy(to, from)),
        (0..VARIABLES, 0..VARIABLES).prop_map(|(to, from)| Step::Add(to, from)),
        (0..VARIABLES).prop_map(Step::Observe),
    ];
    let steps = prop_oneof![Just(Vec::new()), prop::collection::vec(step, 0..4)];
    prop::collection::vec((steps, any::<[usize; 2]>()), 2..40)
}

/// A small program in which a long chain of empty blocks follows some of the nodes.
fn sparse_programs() -> impl Strategy<Value = Vec<Node>> {
    const CHAIN: usize = 150;
    (programs(), any::<u64>()).prop_map(|(mut program, stretched)| {
        program.truncate(12);
        let count = program.len();
        program.iter_mut().for_each(|(_, next)| *next = next.map(|pick| pick % (count - 1)));
        for node in (0..count).filter(|node| stretched >> (2 * node) & 3 == 0) {
            // A pick is one less than the node that it leads to.
            let first = program.len();
            let next = std::mem::replace(&mut program[node].1, [first - 1; 2]);
            program.extend((first..first + CHAIN).map(|own| (Vec::new(), [own; 2])));
            program.push((Vec::new(), next));
        }
        program
    })
}

fn successor(program: &[Node], node: usize, way: bool) -> usize {
    1 + program[node].1[usize::from(way)] % (program.len() - 1)
}

/// Builds one function of no parameters or results.
fn build(fill: impl FnOnce(&mut FunctionBuilder<'_>)) -> Body {
    let mut module = Module::new();
    let function = module.declare_function("f", Linkage::Export, Signature::default()).unwrap();
    let mut builder = FunctionBuilder::new(&mut module, function);
    fill(&mut builder);
    builder.finish().unwrap();
    module.stored_body(function).unwrap().clone()
}

fn observe(builder: &mut FunctionBuilder<'_>, var: Var) {
    let value = builder.use_var(var);
    builder.unary(Opcode::Barrier, value);
}

fn branch(builder: &mut FunctionBuilder<'_>, first: Block, second: Block) {
    let condition = builder.any(Type::I1);
    builder.brif(condition, first, &[], second, &[]);
}

fn set(builder: &mut FunctionBuilder<'_>, var: Var, number: i64) {
    let value = builder.iconst(Type::I32, number);
    builder.def_var(var, value);
}

/// Fills all blocks side by side, a step of each in turn, from the last block to the first.
fn build_program(builder: &mut FunctionBuilder<'_>, program: &[Node]) {
    let vars = [(); VARIABLES].map(|()| builder.declare_var(Type::I32));
    let mut blocks = vec![builder.entry_block()];
    blocks.resize_with(program.len(), || builder.create_block());
    for position in 0..4 {
        for (node, (steps, _)) in program.iter().enumerate().rev() {
            builder.switch_to_block(blocks[node]);
            match steps.get(position) {
                Some(&Step::Set(to, number)) => set(builder, vars[to], number.into()),
                Some(&Step::Copy(to, from)) => {
                    let value = builder.use_var(vars[from]);
                    builder.def_var(vars[to], value);
                }
                Some(&Step::Add(to, from)) => {
                    let operands = [to, from].map(|var| builder.use_var(vars[var]));
                    let sum = builder.instruction(Opcode::Add, &operands);
                    builder.def_var(vars[to], sum);
                }
                Some(&Step::Observe(var)) => observe(builder, vars[var]),
                None if position == steps.len() => {
                    let [first, second] =
                        [false, true].map(|way| blocks[successor(program, node, way)]);
                    branch(builder, first, second);
                }
                None => {}
            }
        }
    }
}

fn run_program(program: &[Node], ways: &[bool]) -> Vec<u32> {
    let (mut vars, mut node, mut seen) = ([0u32; VARIABLES], 0, Vec::new());
    for &way in ways {
        for &step in &program[node].0 {
            match step {
                Step::Set(to, number) => vars[to] = number,
                Step::Copy(to, from) => vars[to] = vars[from],
                Step::Add(to, from) => vars[to] = vars[to].wrapping_add(vars[from]),
                Step::Observe(var) => seen.push(vars[var]),
            }
        }
        node = successor(program, node, way);
    }
    seen
}

fn run_body(body: &Body, ways: &[bool]) -> Vec<u32> {
    let read = |values: &FxHashMap<Value, u32>, list: &[Value]| -> Vec<u32> {
        list.iter()
            .map(|value| body.as_constant(*value).map_or_else(|| values[value], |bits| bits as u32))
            .collect()
    };
    let (mut values, mut block, mut seen) = (FxHashMap::default(), body.entry(), Vec::new());
    for &way in ways {
        for &inst in body.insts(block).split_last().unwrap().1 {
            match read(&values, body.operands(inst))[..] {
                [first, second] => values.extend([(inst, first.wrapping_add(second))]),
                ref observed => seen.extend(observed),
            }
        }
        let edge = body.edge(block, way.into());
        block = body.destination(edge);
        let args = read(&values, body.args(edge));
        values.extend(body.params(block).iter().copied().zip(args));
    }
    seen
}

fn param_count(body: &Body) -> usize {
    body.blocks().map(|block| body.params(block).len()).sum()
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn variables_keep_their_values_on_any_graph(
        program in programs(),
        ways in prop::collection::vec(any::<bool>(), BLOCKS_RUN),
    ) {
        let body = build(|builder| build_program(builder, &program));
        prop_assert_eq!(run_body(&body, &ways), run_program(&program, &ways));
    }

    /// Few accesses among many blocks make live ranges that are bounded, and not walked.
    #[test]
    fn variables_keep_their_values_over_long_ranges(
        program in sparse_programs(),
        ways in prop::collection::vec(any::<bool>(), 10 * BLOCKS_RUN),
    ) {
        let body = build(|builder| build_program(builder, &program));
        prop_assert_eq!(run_body(&body, &ways), run_program(&program, &ways));
    }
}

#[test]
fn only_a_variable_that_changes_and_is_used_gets_a_parameter() {
    let body = build(|builder| {
        let [changed, steady, unused, copied] = [(); 4].map(|()| builder.declare_var(Type::I32));
        let [header, inside, exit] = [(); 3].map(|()| builder.create_block());
        [changed, steady, unused, copied].into_iter().for_each(|var| set(builder, var, 1));
        builder.jump(header, &[]);
        builder.switch_to_block(header);
        branch(builder, inside, exit);
        builder.switch_to_block(inside);
        set(builder, changed, 2);
        set(builder, unused, 2);
        let same = builder.use_var(copied);
        builder.def_var(copied, same);
        builder.jump(header, &[]);
        builder.switch_to_block(exit);
        [changed, steady, copied].into_iter().for_each(|var| observe(builder, var));
        builder.ret(&[]);
    });
    assert_eq!(param_count(&body), 1);
}

/// In the shapes below, work that grew as variables times blocks would take minutes.
const MANY: usize = 20_000;

#[test]
fn many_variables_live_across_many_blocks_that_share_an_exit() {
    let body = build(|builder| {
        let exit = builder.create_block();
        let vars: Vec<Var> = (0..MANY).map(|_| builder.declare_var(Type::I32)).collect();
        for &var in &vars {
            let [assign, next] = [(); 2].map(|()| builder.create_block());
            set(builder, var, 1);
            branch(builder, assign, next);
            builder.switch_to_block(assign);
            set(builder, var, 2);
            branch(builder, next, exit);
            builder.switch_to_block(next);
        }
        vars.into_iter().for_each(|var| observe(builder, var));
        builder.jump(exit, &[]);
        builder.switch_to_block(exit);
        builder.ret(&[]);
    });
    assert_eq!(param_count(&body), MANY);
}

/// The frontier of the left side's first block is the whole right side.
#[test]
fn a_ladder_gets_only_the_merges_that_it_needs() {
    const RUNGS: usize = 1000;
    const MERGED: usize = 900;
    // Rung `n` has the nodes `2n - 1` and `2n`, and each pick is one less than its node.
    let mut program = vec![(Vec::new(), [0, 1])];
    for next in (1..=RUNGS).map(|rung| 2 * rung.min(RUNGS - 1)) {
        program.extend([(Vec::new(), [next, next + 1]), (Vec::new(), [next + 1; 2])]);
    }
    for (node, number) in [(1, 1), (2 * MERGED - 3, 2), (2 * MERGED - 2, 3)] {
        program[node].0.push(Step::Set(0, number));
    }
    program[2 * MERGED].0.push(Step::Observe(0));
    let body = build(|builder| build_program(builder, &program));
    assert_eq!(param_count(&body), 1);
    for (crossing, expected) in [(5, 3), (MERGED - 1, 2)] {
        let ways = Vec::from_iter((0..RUNGS).map(|rung| rung == crossing));
        assert_eq!(run_body(&body, &ways), [expected]);
    }
}

#[test]
fn deeply_nested_loops_with_a_temporary_each() {
    let body = build(|builder| {
        let counter = builder.declare_var(Type::I32);
        let mut headers = Vec::new();
        for _ in 0..MANY {
            let temporary = builder.declare_var(Type::I32);
            let [header, inside] = [(); 2].map(|()| builder.create_block());
            builder.jump(header, &[]);
            builder.switch_to_block(header);
            set(builder, temporary, 1);
            builder.jump(inside, &[]);
            builder.switch_to_block(inside);
            observe(builder, temporary);
            headers.push(header);
        }
        observe(builder, counter);
        for header in headers.into_iter().rev() {
            let after = builder.create_block();
            set(builder, counter, 3);
            branch(builder, header, after);
            builder.switch_to_block(after);
        }
        builder.ret(&[]);
    });
    assert_eq!(param_count(&body), MANY);
}

/// Each counter is live across all the loops inside its own, and needs one parameter. One that gets its first value
/// in two arms needs another.
#[test]
fn deeply_nested_loops_with_a_counter_each() {
    for (is_tested_first, has_two_arms) in
        [(true, false), (false, false), (true, true), (false, true)]
    {
        let body = build(|builder| {
            let mut loops = Vec::new();
            for _ in 0..MANY / 2 {
                let counter = builder.declare_var(Type::I32);
                let [header, inside, after] = [(); 3].map(|()| builder.create_block());
                if has_two_arms {
                    let [first, second, join] = [(); 3].map(|()| builder.create_block());
                    branch(builder, first, second);
                    for (arm, number) in [(first, 1), (second, 2)] {
                        builder.switch_to_block(arm);
                        set(builder, counter, number);
                        builder.jump(join, &[]);
                    }
                    builder.switch_to_block(join);
                } else {
                    set(builder, counter, 0);
                }
                builder.jump(header, &[]);
                builder.switch_to_block(header);
                branch(builder, inside, if is_tested_first { after } else { inside });
                builder.switch_to_block(inside);
                loops.push((counter, header, after));
            }
            for (counter, header, after) in loops.into_iter().rev() {
                observe(builder, counter);
                set(builder, counter, 3);
                branch(builder, header, if is_tested_first { header } else { after });
                builder.switch_to_block(after);
            }
            builder.ret(&[]);
        });
        assert_eq!(param_count(&body), MANY / 2 * (1 + usize::from(has_two_arms)));
    }
}
