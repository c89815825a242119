//! The body editor: its edits, its def-use chains, and its refusals.

use mirl_ir::analysis::{Use, Uses};
use mirl_ir::{Block, BodyEditor, Flags, Module, Opcode, Type, Value};
use proptest::prelude::*;

const TEXT: &str = "mirl 1

import func @report(i32)

func @f(%x: i32, %y: i32) -> i32 {
entry:
  %sum = add %x, %y
  %quotient = udiv %sum, %y
  br done(%quotient)
done(%result: i32):
  ret %result
}
";

fn module() -> Module {
    Module::parse(TEXT).unwrap()
}

/// `edit` gets the entry's parameters and instructions.
fn edit(
    module: &mut Module,
    edit: impl FnOnce(&mut BodyEditor<'_>, [Value; 2], [Value; 3]),
) -> Result<(), String> {
    let edited = module.edit_body(module.find("f").unwrap(), |editor| {
        let body = editor.view();
        let (params, insts) = (body.params(body.entry()), body.instructions(body.entry()));
        let (params, insts) = (params.try_into().unwrap(), insts.try_into().unwrap());
        edit(editor, params, insts);
    });
    edited.map_err(|errors| errors.to_string())
}

fn guard_division(editor: &mut BodyEditor<'_>, [_, y]: [Value; 2], [_, quotient, _]: [Value; 3]) {
    let (entry, zero) = (editor.view().entry(), editor.constant(Type::I32, &[0]));
    let is_zero = editor.instruction(quotient, Opcode::Eq, &[y, zero]);
    let (rest, failure) = (editor.split_block(quotient), editor.create_block(&[Type::I32]));
    editor.brif(entry, is_zero, (failure, &[y]), (rest, &[]));
    editor.set_terminator(failure, Opcode::Ret, &[zero], &[]);
    let (ret, given) =
        (editor.view().terminator(failure).unwrap(), editor.view().params(failure)[0]);
    editor.call(ret, editor.module().find("report").unwrap(), &[given]);
    editor.set_flags(quotient, Flags::UNCHECKED);
    assert_eq!((editor.block_of(quotient), editor.uses().count(zero)), (Some(rest), 2));
}

#[test]
fn a_block_is_split_around_a_guard() {
    let mut module = module();
    edit(&mut module, guard_division).unwrap();
    let text = module.to_string();
    let words =
        text.lines().skip_while(|line| *line != "entry:").filter(|line| line.starts_with(' '));
    let opcodes =
        words.map(|line| line.rsplit("= ").next().unwrap().split_whitespace().next().unwrap());
    assert_eq!(opcodes.collect::<Vec<_>>().join(" "), "add icmp.eq br_if ret udiv br call ret");
    assert!(text.contains("udiv unchecked %sum, %y"), "{text}");
    assert_eq!(Module::parse(&text).unwrap().verify(), Ok(()));
}

#[test]
fn debug_info_follows_the_edits() {
    let mut module = module();
    module.describe_by_text("f.mirl", TEXT);
    edit(&mut module, |editor, [x, y], [sum, quotient, jump]| {
        editor.replace_uses(sum, x);
        editor.remove(sum);
        guard_division(editor, [x, y], [sum, quotient, jump]);
    })
    .unwrap_or_else(|error| panic!("{error}"));
    let text = module.to_string();
    assert!(!text.contains("%sum"), "{text}");
    assert_eq!(Module::parse(&text).unwrap().verify(), Ok(()));
}

#[test]
fn a_variable_follows_a_series_of_replacements() {
    let mut module = module();
    module.describe_by_text("f.mirl", TEXT);
    edit(&mut module, |editor, [x, y], [sum, ..]| {
        let other = editor.instruction(sum, Opcode::Xor, &[x, y]);
        for (old, new) in [(sum, other), (other, x)] {
            editor.replace_uses(old, new);
            editor.remove(old);
        }
    })
    .unwrap();
    assert!(!module.to_string().contains(", any"), "{module}");
}

#[test]
fn a_pass_can_add_slots_parameters_and_indirect_calls() {
    let mut module = module();
    edit(&mut module, |editor, [x, _], [sum, ..]| {
        let (entry, report) = (editor.view().entry(), editor.module().find("report").unwrap());
        let slot = editor.create_slot(Type::I32, 2, None);
        let address = editor.slot_address(slot, 2);
        let store = editor.instruction(sum, Opcode::Store, &[address, x]);
        editor.set_align(store, 2);

        let edge = editor.view().edges(entry).next().unwrap();
        let done = editor.view().destination(edge);
        let (callee, passed) =
            (editor.append_block_param(done, Type::PTR), editor.address(report, 0));
        editor.append_edge_arg(entry, edge, passed);
        let (ret, signature) =
            (editor.view().terminator(done).unwrap(), editor.module().signature(report));
        editor.call_indirect(ret, signature.unwrap(), callee, &[x]);
    })
    .unwrap();
    let text = module.to_string();
    for part in ["+ 2, %x, align 2", "br done(%quotient, @report)", "(%x) : (i32)"] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn a_mistake_is_named_and_leaves_the_function_as_it_was() {
    type Edit = fn(&mut BodyEditor<'_>, [Value; 2], [Value; 3]);
    let cases: [(Edit, &str); 9] = [
        (|editor, _, [sum, ..]| editor.remove(sum), "%sum is not unused"),
        (|editor, _, [.., jump]| editor.remove(jump), "no terminator"),
        (|editor, [x, _], _| editor.remove(x), "%x is not an instruction that stands in a block"),
        (|editor, _, [sum, quotient, _]| editor.replace_uses(sum, quotient), "%quotient"),
        (|editor, [x, _], [sum, ..]| _ = editor.instruction(sum, Opcode::Add, &[x]), "operand"),
        (|editor, _, [sum, ..]| _ = editor.instruction(sum, Opcode::Trap, &[]), "terminator"),
        (|editor, [x, _], [sum, ..]| editor.set_use(Use::Operand(sum, 2), x), "the use"),
        (|editor, _, [sum, ..]| editor.replace_uses(sum, Value::from_bits(999)), "v999"),
        (|editor, _, _| editor.jump(editor.view().entry(), Block::from_bits(9), &[]), "block9"),
    ];
    for (mistake, words) in cases {
        let mut module = module();
        let error = edit(&mut module, mistake).unwrap_err();
        assert!(error.contains(words), "{error}");
        assert_eq!(module.to_string(), TEXT);
    }
}

#[test]
fn an_editor_that_only_reads_has_changed_nothing() {
    edit(&mut module(), |editor, [x, _], [sum, ..]| {
        editor.set_use(Use::Operand(sum, 0), x);
        editor.set_flags(sum, Flags::empty());
        assert!(!editor.has_changed());
        editor.set_flags(sum, Flags::NOWRAP);
        assert!(editor.has_changed());
    })
    .unwrap();
}

proptest! {
    #![proptest_config(super::seeded(200))]

    /// Most of these edits are wrong, which the chains must survive too.
    #[test]
    fn the_chains_stay_those_of_the_body(steps in prop::collection::vec((0..6, any::<[u8; 3]>()), 0..30)) {
        _ = edit(&mut module(), |editor, _, _| {
            for &(step, picks) in &steps {
                let [a, b, c] = picks.map(|pick| Value::from_bits(pick as u32 % editor.view().value_count() as u32));
                let [from, to, _] = picks.map(|pick| Block::from_bits(pick as u32 % editor.view().block_count() as u32));
                match step {
                    0 | 1 => _ = editor.instruction(a, Opcode::Xor, &[b, c]),
                    2 => editor.replace_uses(a, b),
                    3 => editor.remove(a),
                    4 => _ = editor.split_block(a),
                    _ => editor.jump(from, to, &[c]),
                }
            }
            editor.commit();
            for block in editor.view().blocks() {
                let insts = editor.view().instructions(block);
                assert!(insts.iter().all(|&inst| editor.block_of(inst) == Some(block)));
                assert!(editor.view().terminator(block).is_some());
            }
            let fresh = Uses::new(editor.view());
            for value in editor.view().values() {
                assert_eq!(editor.uses().count(value), fresh.count(value));
                assert!(editor.uses().of(value).iter().all(|place| fresh.of(value).contains(place)));
            }
        });
    }
}
