//! The C library of the random programs. Each routine is defined in IR by the opcode that it stands for,
//! and interpreted; in wasm it is a stub that passes bits to the host and back. So what is tested is
//! which routine the compiler calls, with what, and what it makes of the answer.

use std::fmt::Write;
use std::sync::{Arc, LazyLock, Mutex};

use mirl::{Module, Target, Type};
use mirl_interp::{Bits, Interpreter};
use wasmtime::Linker;

/// The routines of `<math.h>` with the opcode and the number of operands of each.
const MATH: [(&str, &str, usize); 11] = [
    ("fma", "fma", 3),
    ("fmod", "frem", 2),
    ("fmin", "fmin.num", 2),
    ("fmax", "fmax.num", 2),
    ("round", "round", 1),
    ("sqrt", "sqrt", 1),
    ("ceil", "ceil", 1),
    ("floor", "floor", 1),
    ("trunc", "ftrunc", 1),
    ("rint", "nearest", 1),
    ("fraction", "frexp.fraction", 1),
];
const TRANSCENDENTAL: &str =
    "sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10";

/// Each comparison routine, with a test and the routine's answers when that holds and when not.
const COMPARISONS: [(&str, &str, i32, i32); 7] = [
    ("eq", "oeq", 0, 1),
    ("ne", "oeq", 0, -1),
    ("lt", "olt", -1, 0),
    ("le", "ole", 0, 1),
    ("gt", "ogt", 1, 0),
    ("ge", "oge", 0, -1),
    ("unord", "uno", 1, 0),
];

/// `frexp` writes to memory, so it is made of two routines that do not.
const FREXP: &str = "export hidden func @frexpSUFFIX(%x: TYPE, %at: ptr) -> TYPE {
  %exponent = call @exponentSUFFIX(%x)
  store %at, %exponent
  %fraction = call @fractionSUFFIX(%x)
  ret %fraction
}
";
const FORMATS: [(&str, &str); 3] = [("f32", "f"), ("f64", ""), ("f128", "l")];

static DEFINITIONS: LazyLock<Module> =
    LazyLock::new(|| Module::parse(&definitions()).expect("the library parses"));

fn definitions() -> String {
    let mut text = String::from("mirl 1\n");
    let mut define = |name: String, params: &[&str], result: &str, body: String| {
        let params: Vec<_> =
            params.iter().zip('a'..).map(|(ty, name)| format!("%{name}: {ty}")).collect();
        writeln!(text, "func @{name}({}) -> {result} {{\n{body}\nret %r\n}}", params.join(", "))
            .unwrap();
    };
    for (ty, suffix) in FORMATS {
        let unary = TRANSCENDENTAL.split(' ').map(|name| (name, name, 1));
        for (name, opcode, arity) in
            unary.chain(MATH).chain([("atan2", "atan2", 2), ("pow", "pow", 2)])
        {
            let operands = ["%a", "%b", "%c"][..arity].join(", ");
            define(
                format!("{name}{suffix}"),
                &[ty; 3][..arity],
                ty,
                format!("%r = {opcode} {operands}"),
            );
        }
        define(format!("ldexp{suffix}"), &[ty, "i32"], ty, "%r = ldexp %a, %b".into());
        define(format!("exponent{suffix}"), &[ty], "i32", "%r = frexp.exponent %a".into());
    }
    for name in ["add", "sub", "mul", "div"] {
        define(format!("__{name}tf3"), &["f128"; 2], "f128", format!("%r = f{name} %a, %b"));
    }
    for (name, test, holds, fails) in COMPARISONS {
        let body = format!("%t = fcmp.{test} %a, %b\n%r = select %t, i64 {holds}, {fails}");
        define(format!("__{name}tf2"), &["f128"; 2], "i64", body);
    }
    let mut convert =
        |name, opcode, from, to| define(name, &[from], to, format!("%r = {opcode} %a to {to}"));
    for (ty, mode) in [("f16", "hf"), ("f32", "sf"), ("f64", "df")] {
        convert(format!("__extend{mode}tf2"), "fpext", ty, "f128");
        convert(format!("__trunctf{mode}2"), "fptrunc", "f128", ty);
    }
    for (ty, mode) in [("i32", "si"), ("i64", "di"), ("i128", "ti")] {
        convert(format!("__float{mode}tf"), "sitofp", ty, "f128");
        convert(format!("__floatun{mode}tf"), "uitofp", ty, "f128");
        convert(format!("__fixtf{mode}"), "fptosi unchecked", "f128", ty);
        convert(format!("__fixunstf{mode}"), "fptoui unchecked", "f128", ty);
    }
    text
}

/// The module of `text`, with a stub for each routine.
pub(super) fn add_to(text: &str, target: &Target) -> Module {
    let mut text = format!(
        "{text}
        import func @host.push(i128) import_module \"library\"
        import func @host.call(i32) import_module \"library\"
        import func @host.pop() -> i64 import_module \"library\"\n"
    );
    text.extend(FORMATS.map(|(ty, suffix)| FREXP.replace("TYPE", ty).replace("SUFFIX", suffix)));
    for (number, routine) in DEFINITIONS.symbols().enumerate() {
        let signature = DEFINITIONS.signature(routine).expect("the library holds only functions");
        let params: Vec<_> = signature.params.iter().map(|param| param.ty).collect();
        let (name, result) = (DEFINITIONS.name(routine), signature.results[0].ty);
        // A comparison gives a C `long`.
        let is_comparison = params == [Type::F128; 2] && result == Type::I64;
        text +=
            &stub(name, number, &params, if is_comparison { target.pointer_int() } else { result });
    }
    Module::parse(&text).expect("the stubs parse")
}

fn stub(name: &str, number: usize, params: &[Type], result: Type) -> String {
    let (mut list, mut pushes) = (String::new(), String::new());
    for (ty, name) in params.iter().zip('a'..) {
        let widen = if ty.bits() == 128 { "bitcast" } else { "zext" };
        write!(list, "%{name}: {ty}, ").unwrap();
        writeln!(
            pushes,
            "%{name}.bits = bitcast %{name} to i{}
            %{name}.wide = {widen} %{name}.bits to i128
            call @host.push(%{name}.wide)",
            ty.bits()
        )
        .unwrap();
    }
    format!(
        "export hidden func @{name}({list}) -> {result} {{
        {pushes}call @host.call({number})
        %high = call @host.pop()
        %low = call @host.pop()
        %words = make <2 x i64> %low, %high
        %lanes = bitcast %words to <{} x {result}>
        %result = extract %lanes, 0
        ret %result
        }}\n",
        128 / result.bits()
    )
}

/// Gives the stubs their host: a stack of words, on which a call replaces the arguments with the result.
pub(super) fn define<T: 'static>(linker: &mut Linker<T>) {
    let stack = Arc::new(Mutex::new(Vec::<u64>::new()));
    let (pushed, popped) = (stack.clone(), stack.clone());
    let push = move |low: u64, high: u64| pushed.lock().unwrap().extend([low, high]);
    let pop = move || popped.lock().unwrap().pop().expect("a result was left");
    let call = move |number: u32| {
        let mut words = stack.lock().unwrap();
        *words = compute(number as usize, &words);
    };
    linker.func_wrap("library", "host.push", push).expect("the name is new");
    linker.func_wrap("library", "host.pop", pop).expect("the name is new");
    linker.func_wrap("library", "host.call", call).expect("the name is new");
}

fn compute(number: usize, words: &[u64]) -> Vec<u64> {
    thread_local! {
        static INTERPRETER: std::cell::RefCell<Interpreter<'static>> =
            Interpreter::new(&DEFINITIONS, &Target::named("wasm32").unwrap()).unwrap().into();
    }
    let name = DEFINITIONS.name(DEFINITIONS.symbols().nth(number).expect("a stub names a routine"));
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let arguments: Vec<_> = bytes.chunks(16).map(Bits::from_bytes).collect();
    let results =
        INTERPRETER.with_borrow_mut(|it| it.call(name, &arguments)).expect("a routine answers");
    results[0].to_bytes(16).chunks(8).map(|word| Bits::from_bytes(word).low_u64()).collect()
}
