//! A test that is one file of mirl text or LLVM IR, with its expectations in comments:
//!
//! | Comment | Expects |
//! |---|---|
//! | `; run: f(1, 2.5) = 3, 4` | These results, bit for bit; `f() =` expects none |
//! | `; run: f(0) = trap` | A trap |
//! | `; prints: text` | This line on standard output, after all runs |
//! | `; shows: text` and `; lacks: text` | That the WAT has the text, or has not |

use std::path::Path;

use mirl::{Module, Options, Param, Target, Type};
use mirl_interp::Bits;
use wasmtime::{Val, ValType};

use crate::{Runner, validate};

/// A module with its expectations. Its methods panic where one is not met.
pub struct Case {
    text: String,
    module: Module,
}

impl Case {
    /// Reads a `.mirl` or `.ll` file.
    pub fn load(path: &Path) -> Self {
        let text = std::fs::read_to_string(path).expect("the case can be read");
        if path.extension().is_some_and(|extension| extension == "ll") {
            let module =
                mirl_llvm::read(text.as_bytes()).and_then(mirl_llvm::LlvmModule::into_module);
            return Self { module: module.expect("the case is LLVM IR"), text };
        }
        Self::parse(&text)
    }

    /// Reads mirl text.
    pub fn parse(text: &str) -> Self {
        let module = Module::parse(text)
            .unwrap_or_else(|error| panic!("{error}, at `{:.40}`", &text[error.offset()..]));
        Self { text: text.to_owned(), module }
    }

    /// The module.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The target that the module states.
    pub fn target(&self) -> Target {
        self.module.stated_target("wasm32").expect("the target exists")
    }

    /// Compiles to a final module, and validates that.
    pub fn compile(&self, options: Options) -> Vec<u8> {
        let bytes = mirl::compile(&self.module, &options.clone().verify_each(true))
            .unwrap_or_else(|error| panic!("{error}"))
            .into_bytes();
        if let Err(error) =
            validate(&bytes, &options.target_for(&self.module).expect("the target exists"))
        {
            panic!("{error}\n{}", wasmprinter::print_bytes(&bytes).unwrap_or_default());
        }
        bytes
    }

    /// Runs the module as the comments say.
    pub fn assert_behaviour(&self, wasm: &[u8]) {
        self.assert_runs(&mut Runner::new(wasm));
    }

    /// The same, in an instance that exists already.
    pub fn assert_runs(&self, runner: &mut Runner) {
        assert!(self.comments("run").next().is_some(), "a case runs something");
        for (name, args, expected) in self.runs() {
            let (params, results) = runner.signature(name);
            let found = runner.call(name, &numbers(&params, args)).ok();
            let expected = (expected.trim() != "trap").then(|| numbers(&results, expected));
            assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{name}({args})");
        }
        assert_eq!(
            runner.stdout(),
            self.comments("prints").map(|line| format!("{line}\n")).collect::<String>()
        );
    }

    /// Prints the module, and checks what the comments say of its text.
    pub fn checked_wat(&self, wasm: &[u8]) -> String {
        let wat = wasmprinter::print_bytes(wasm).expect("a valid module prints");
        // The list of features would match what a case says of an instruction, and fill every snapshot.
        let lines = wat.split_inclusive('\n');
        let wat: String =
            lines.filter(|line| !line.contains("@custom \"target_features\"")).collect();
        for (kind, is_wanted) in [("shows", true), ("lacks", false)] {
            for text in self.comments(kind) {
                assert_eq!(wat.contains(text), is_wanted, "{kind}: {text}\n{wat}");
            }
        }
        wat
    }

    /// The function that each run calls, with its arguments as the interpreter takes them.
    pub fn calls(&self) -> Vec<(&str, Vec<Bits>)> {
        let call = |(name, args, _): (_, &str, _)| {
            let symbol = self
                .module
                .find_export(name)
                .or(self.module.find(name))
                .expect("a run names a symbol");
            let params = &self.module.signature(symbol).expect("a run names a function").params;
            let mut words = args.split(',');
            let argument = |param: &Param| {
                let count = if param.ty.is_int() { param.ty.bits().div_ceil(64) } else { 1 };
                let parts = words.by_ref().take(count as usize);
                let bytes = parts.flat_map(|word| bits(param.ty, word).to_le_bytes());
                Bits::from_bytes(&bytes.collect::<Vec<_>>())
            };
            (self.module.name(symbol), params.iter().map(argument).collect())
        };
        self.runs().map(call).collect()
    }

    /// The function, the arguments and the results of each run.
    fn runs(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.comments("run").map(|line| {
            let (name, rest) = line.split_once('(').expect("a run names a function");
            let (args, expected) = rest.split_once(") =").expect("a run states its results");
            (name, args, expected)
        })
    }

    fn comments<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a str> {
        self.text
            .lines()
            .filter_map(move |line| line.strip_prefix("; ")?.strip_prefix(kind)?.strip_prefix(": "))
    }
}

fn bits(ty: Type, word: &str) -> u64 {
    let parse = |ty| numbers(&[ty], word).remove(0);
    match ty {
        Type::F32 => parse(ValType::F32).unwrap_f32().to_bits().into(),
        Type::F64 => parse(ValType::F64).unwrap_f64().to_bits(),
        _ => parse(ValType::I64).unwrap_i64() as u64,
    }
}

fn numbers(types: &[ValType], list: &str) -> Vec<Val> {
    let words: Vec<_> = list.split(',').map(str::trim).filter(|word| !word.is_empty()).collect();
    assert_eq!(words.len(), types.len(), "`{list}` is a list of {types:?}");
    let integer = |word: &str| {
        word.strip_prefix("0x")
            .map_or_else(|| word.parse(), |digits| i128::from_str_radix(digits, 16))
    };
    let number = |(ty, word): (&ValType, &str)| match ty {
        ValType::F32 => word.parse::<f32>().ok().map(Val::from),
        ValType::F64 => word.parse::<f64>().ok().map(Val::from),
        ValType::I32 => integer(word).ok().map(|number| Val::I32(number as i32)),
        _ => integer(word).ok().map(|number| Val::I64(number as i64)),
    };
    types
        .iter()
        .zip(words)
        .map(number)
        .collect::<Option<_>>()
        .unwrap_or_else(|| panic!("`{list}` is a list of numbers"))
}
