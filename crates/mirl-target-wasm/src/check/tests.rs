//! The checker takes what the back end emits, and no copy of that with one instruction damaged.

use mirl_abi::MachineType;
use mirl_ir::{Features, Module, Opcode, Target};
use mirl_legal::internal::Legal;
use mirl_legal::{Context, FunctionId, LegalFunction, Legaliser};

use super::{Fault, Instr, Listing, Op};
use crate::control::Kind;
use crate::generator::Generator;

const SWAP_IN_LOOP: &str = "func @f(%a: i32, %b: i32, %n: i32) -> (i32, i32) {
entry:
  br loop(%a, %b, %n)
loop(%x: i32, %y: i32, %left: i32):
  %fewer = sub %left, 1
  %goes_on = icmp.ne %fewer, 0
  br_if %goes_on, loop(%y, %x, %fewer), exit
exit:
  ret %x, %y
}";

const IRREDUCIBLE: &str = "func @f(%c: i1 zext, %p: ptr) -> i32 {
entry:
  br_if %c, left(1), right(2)
left(%l: i32):
  store %p, %l
  %more = add %l, 3
  br right(%more)
right(%r: i32):
  %seen = load i32 %p
  %again = icmp.ult %r, %seen
  br_if %again, left(%r), exit
exit:
  ret %seen
}";

const SWITCH_ON_MERGE: &str = "import func @g(i32) -> i32
func @f(%c: i1 zext) -> i32 {
entry:
  br_if %c, one, two
one:
  %a = call @g(1)
  br merge(%a)
two:
  %b = call @g(2)
  br merge(%b)
merge(%m: i32):
  switch %m, exit(9) [0: exit(5), 1: exit(7), 2: other, 3: exit(8)]
other:
  %o = call @g(3)
  br exit(%o)
exit(%e: i32):
  %r = call @g(%e)
  ret %r
}";

const SWAPPED_OPERANDS: &str = "import func @g(i32) -> i32
func @f() -> i32 {
  %a = call @g(1)
  %b = call @g(2)
  %less = icmp.ult %b, %a
  br_if %less, yes, no
yes:
  ret 1
no:
  trap
}";

const REFERENCES: &str = "heap $box = struct { i32 }
import func @g(ref $box) -> i32
func @f(%object: anyref) -> i32 {
entry:
  %is_box = ref.test %object is ref $box
  br_if %is_box, old, new
old:
  %cast = ref.cast unchecked %object to ref $box
  call @g(%cast)
  br merge(%cast, 1)
new:
  %made = struct.new $box 5
  call @g(%made)
  br merge(%made, 2)
merge(%box: ref $box, %number: i32):
  %more = add %number, 3
  call @h(%more)
  %result = call @g(%box)
  ret %result
}
import func @h(i32)";

const TRAPPING_LOAD: &str = "memory @m minimum 1
func @f(%address: i32) {
  memory.load i32 @m, %address
  memory.store @m, 0, i32 1
  ret
}";

const EFFECTS: &str = "func @f(%p: ptr) {
  store %p, i32 1
  store %p, i32 2
  ret
}";

/// A legal function that outlives its legaliser.
struct Subject {
    cx: &'static Context<'static>,
    id: FunctionId,
    storage: Legal,
}

fn function(subject: &Subject, listing: &Listing, is_exhaustive: bool) -> Result<(), Fault> {
    super::function(
        LegalFunction::new(subject.cx, subject.id, &subject.storage),
        listing,
        is_exhaustive,
    )
}

fn emitted(text: &str) -> (Subject, Listing) {
    let module = &*Box::leak(Box::new(Module::parse(&format!("mirl 1\n{text}")).unwrap()));
    let row = Target::named("wasm32").unwrap();
    let features = row.features().enable(Features::GC | Features::MULTIMEMORY);
    let (target, symbol) =
        (Box::leak(Box::new(row.with_features(features))), module.find("f").unwrap());
    let cx = &*Box::leak(Box::new(Context::new(module, target).unwrap()));
    let mut verifier = mirl_ir::Verifier::new();
    let verified = verifier.function(module, symbol, module.body(symbol).unwrap()).unwrap();
    let mut legaliser = Legaliser::new(cx);
    let mut generator = Generator::new(cx).verify_each(true);
    generator.function(legaliser.function(verified).unwrap()).unwrap();
    let storage = std::mem::take(legaliser.storage_mut());
    (Subject { cx, id: FunctionId::Symbol(symbol), storage }, generator.listing().unwrap().clone())
}

/// Each instruction that differs from `instr` in one local, depth or number, or in the order of its operands.
fn variants(instr: &Instr, locals: u32) -> Vec<Instr> {
    let others = |own: u32| (0..locals).filter(move |&other| other != own);
    match *instr {
        Instr::Op(Op::Get(local)) => others(local).map(Op::Get).map(Instr::Op).collect(),
        Instr::Op(Op::Number(number)) => vec![Instr::Op(Op::Number(number ^ 1))],
        Instr::Br(depth) => vec![Instr::Br(depth + 1)],
        Instr::BrIf(depth) => vec![Instr::BrIf(depth + 1)],
        Instr::BrOnCast(test, on_success, depth) => {
            vec![
                Instr::BrOnCast(test, !on_success, depth),
                Instr::BrOnCast(test, on_success, depth + 1),
            ]
        }
        Instr::BrTable(ref depths) => {
            vec![Instr::BrTable([&depths[1..], &depths[..1]].concat())]
        }
        Instr::Try(ref results, ref clauses) => {
            let deeper =
                clauses.iter().map(|&(catch, with_ref, depth)| (catch, with_ref, depth + 1));
            vec![
                Instr::Try(results.clone(), deeper.collect()),
                Instr::Open(Kind::Block, results.clone()),
            ]
        }
        Instr::Op(Op::RunSwapped(inst)) => vec![Instr::Op(Op::Run(inst))],
        Instr::Op(_)
        | Instr::Start(_)
        | Instr::Open(..)
        | Instr::Else
        | Instr::End
        | Instr::Return
        | Instr::Unreachable => Vec::new(),
    }
}

#[test]
fn another_local_depth_or_selector_is_found() {
    for text in [SWAP_IN_LOOP, IRREDUCIBLE, SWITCH_ON_MERGE, SWAPPED_OPERANDS, REFERENCES] {
        let (legal, listing) = emitted(text);
        assert_eq!(function(&legal, &listing, true), Ok(()));
        for (position, instr) in listing.instrs.iter().enumerate() {
            for variant in variants(instr, listing.locals.len() as u32) {
                let mut damaged = listing.clone();
                damaged.instrs[position] = variant;
                assert!(function(&legal, &damaged, true).is_err(), "at {position} of {damaged:#?}");
            }
        }
    }
}

#[test]
fn operands_that_are_swapped_for_an_instruction_without_a_mirror_are_found() {
    let (mut legal, listing) = emitted(SWAPPED_OPERANDS);
    let swapped = listing.instrs.iter().find_map(|instr| {
        let Instr::Op(Op::RunSwapped(inst)) = *instr else { return None };
        Some(inst)
    });
    let inst = legal.storage.body.inst_mut(swapped.unwrap());
    assert_eq!(std::mem::replace(&mut inst.opcode, Opcode::Sub), Opcode::Ult);
    assert!(matches!(function(&legal, &listing, true), Err(Fault::Operand(..))));
}

#[test]
fn a_missing_instruction_is_found() {
    for text in [SWAP_IN_LOOP, IRREDUCIBLE, SWITCH_ON_MERGE, EFFECTS, REFERENCES] {
        let (legal, listing) = emitted(text);
        for position in 0..listing.instrs.len() {
            let mut damaged = listing.clone();
            if !matches!(damaged.instrs.remove(position), Instr::Start(_)) {
                assert!(function(&legal, &damaged, true).is_err(), "at {position} of {listing:#?}");
            }
        }
    }
}

#[test]
fn copies_that_overwrite_each_other_are_found() {
    let (legal, mut listing) = emitted(SWAP_IN_LOOP);
    let is_swap = |run: &[Instr]| {
        matches!(run, [Instr::Op(Op::Get(_)), Instr::Op(Op::Set(_)), Instr::Op(Op::Set(_))])
    };
    let second_get = listing.instrs.windows(3).position(is_swap).unwrap();
    listing.instrs[second_get..second_get + 3].rotate_right(1);
    assert!(matches!(function(&legal, &listing, true), Err(Fault::Operand(..))));
}

#[test]
fn a_scope_that_opens_over_an_operand_is_found() {
    let (legal, mut listing) = emitted(EFFECTS);
    let store = listing.instrs.iter().position(|it| matches!(it, Instr::Op(Op::Run(_)))).unwrap();
    listing.instrs.insert(store + 1, Instr::End);
    listing.instrs.insert(store, Instr::Open(Kind::Block, Vec::new()));
    assert_eq!(function(&legal, &listing, true), Err(Fault::Stack(store + 1)));
}

#[test]
fn effects_in_another_order_are_found() {
    let (legal, mut listing) = emitted(EFFECTS);
    listing.instrs[1..7].rotate_left(3);
    assert!(matches!(function(&legal, &listing, true), Err(Fault::Order(_))));
}

#[test]
fn a_local_is_taken_for_zero_only_until_it_is_written() {
    let text = "func @f(%n: i32) -> i32 {
entry:
  br outer(%n)
outer(%left: i32):
  br inner(0)
inner(%i: i32):
  %next = add %i, 1
  %stays = icmp.ult %next, %left
  br_if %stays, inner(%next), latch
latch:
  %fewer = sub %left, 1
  %again = icmp.ne %fewer, 0
  br_if %again, outer(%fewer), exit
exit:
  ret %next
}";
    let (legal, mut listing) = emitted(text);
    let is_copy = |run: &[Instr]| matches!(run, [Instr::Op(Op::Literal(_)), Instr::Op(Op::Set(_))]);
    let copy = listing.instrs.windows(2).position(is_copy).unwrap();
    listing.instrs.drain(copy..copy + 2);
    assert!(matches!(function(&legal, &listing, true), Err(Fault::Operand(..))));
}

#[test]
fn a_local_without_null_that_is_read_outside_the_scope_of_its_write_is_found() {
    let (legal, mut listing) = emitted(REFERENCES);
    assert!(listing.instrs.contains(&Instr::Op(Op::NonNull)));
    for local in &mut listing.locals[1..] {
        *local = MachineType::of(local.ty().with_null(false)).unwrap();
    }
    assert!(matches!(function(&legal, &listing, true), Err(Fault::Stack(_))));
}

#[test]
fn a_load_whose_trap_is_lost_or_late_is_found() {
    let (legal, listing) = emitted(TRAPPING_LOAD);
    let (mut lost, mut late) = (listing.clone(), listing);
    lost.instrs.drain(1..4);
    late.instrs[1..7].rotate_left(3);
    for damaged in [lost, late] {
        assert!(matches!(function(&legal, &damaged, true), Err(Fault::Order(_))));
    }
}
