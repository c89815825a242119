//! Modules are written as text: an opcode and its words, which are numbers or `'strings'`, then `;`.

mod damage;
mod lossless;
mod passes;
mod transformer;

use mirl_spirv::{Error, Instruction, Module, Op, Pass, Transformer};

const BOUND: u32 = 100;

/// A compute shader that lacks only its blocks.
const START: &str = "
    Capability 1; MemoryModel 0 1; EntryPoint 5 9 'main'; ExecutionMode 9 17 1 1 1;
    TypeVoid 1; TypeFunction 2 1; TypeBool 3; TypeInt 4 32 0; Constant 4 5 0; ConstantTrue 3 6;
    Function 1 9 0 2;";

/// A shader with debug information, a run-time array, a loop with phis, and a switch.
const RICH: &str = "
    Capability 1; Extension 'SPV_KHR_non_semantic_info'; ExtInstImport 30 'GLSL.std.450';
    ExtInstImport 31 'NonSemantic.Shader.DebugInfo.100'; MemoryModel 0 1; EntryPoint 5 9 'main';
    ExecutionModeId 9 38 7 7 7; String 32 'a.comp'; Source 2 450 32 'text'; Name 9 'main';
    MemberName 11 0 'words'; ModuleProcessed 'tool'; Decorate 10 6 4; Decorate 11 2;
    Decorate 14 34 0; Decorate 14 33 0; TypeVoid 1; Line 32 1 1; TypeFunction 2 1; TypeBool 3;
    TypeInt 4 32 0; Constant 4 5 0; Constant 4 7 1; ExtInst 1 33 31 35 32; TypeRuntimeArray 10 4;
    TypeStruct 11 10; TypePointer 12 12 11; TypePointer 13 12 4; Variable 12 14 12; Line 32 2 1;
    Function 1 9 0 2; Label 20; Branch 21;
    Label 21; Phi 4 40 5 20 43 24; LoopMerge 26 24 0; Branch 22;
    Label 22; NoLine; AccessChain 13 41 14 5 40; Load 4 42 41; SelectionMerge 23 0; Switch 42 23 1 25;
    Label 25; IAdd 4 44 42 42; Branch 26; Label 23; Branch 24; Label 24; IAdd 4 43 40 7; Branch 21;
    Label 26; Phi 4 45 42 25; ExtInst 4 46 30 38 44 45; Store 41 46; Return; FunctionEnd";

fn words(text: &str) -> Vec<u32> {
    let mut words = vec![0x0723_0203, 0x0001_0300, 0xabcd_0042, BOUND, 0];
    for line in text.split(';').filter(|line| !line.trim().is_empty()) {
        let mut tokens = line.split_whitespace();
        let name = tokens.next().unwrap();
        let op = Op::from_name(name).unwrap_or_else(|| Op::new(name.parse().unwrap()));
        let operands: Vec<_> = tokens.flat_map(token_words).collect();
        words.push((operands.len() as u32 + 1) << 16 | u32::from(op.number()));
        words.extend(operands);
    }
    words
}

fn token_words(token: &str) -> Vec<u32> {
    let Some(text) = token.strip_prefix('\'') else { return vec![token.parse().unwrap()] };
    let bytes = text.replace('\'', "\0\0\0\0").into_bytes();
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

fn module(text: &str) -> Module {
    Module::from_words(words(text)).unwrap()
}

fn listing(module: &Module) -> Vec<String> {
    module.instructions().map(|at| format!("{} {:?}", at.op(), &at.words()[1..])).collect()
}

#[track_caller]
fn assert_same(found: &Module, expected: &str) {
    let mut expected = words(expected);
    expected[3] = found.bound();
    assert_eq!(listing(found), listing(&Module::from_words(expected).unwrap()));
}

/// A pass that is a closure.
struct Visit<F: FnMut(Instruction<'_>, &mut Transformer<'_>)>(F);

impl<F: FnMut(Instruction<'_>, &mut Transformer<'_>)> Pass for Visit<F> {
    fn visit(&mut self, at: Instruction<'_>, out: &mut Transformer<'_>) -> Result<(), Error> {
        self.0(at, out);
        Ok(())
    }
}
