//! Without optimisation, a stated variable can be seen throughout its scope.

use std::collections::HashSet;

use gimli::Operation::FrameOffset;
use mirl::debug::{Encoding, Location};
use mirl::{Data, FunctionBuilder, Linkage, Module, OptLevel, Options, Signature, Target, Type};
use mirl_interp::internal::{ENTRY, ROWS, generate};
use mirl_tests::{Runner, Val};

use super::probes::observe;
use super::reader::{Described, code_range};
use super::{compile, described};
use crate::instrument::PRELUDE;
use crate::random::{seeds, with_exceptions};

/// The program that `cargo xtask debug` steps through in gdb.
const STATED: &str = include_str!("../../../debug/stated.mirl");

#[test]
fn each_variable_has_its_value_on_each_line_of_its_scope() {
    let wasm = compile(&Module::parse(&[STATED, PRELUDE].concat()).unwrap(), OptLevel::None);
    let answers = observe(&wasm, 1, |runner| {
        assert_eq!(runner.call("weigh", &[Val::I32(3)]).unwrap()[0].unwrap_i32(), 1);
    });
    for (name, lines, values) in [
        ("count", 2..=8, &[3][..]),
        ("square", 3..=8, &[9]),
        ("unused", 4..=8, &[10]),
        ("is_odd", 4..=8, &[1]),
        ("behind", 4..=8, &[77]),
        ("turn", 5..=5, &[0, 1, 2]),
        ("turn", 7..=8, &[3]),
        ("limit", 2..=6, &[5]),
        ("limit", 8..=8, &[6]),
    ] {
        let mut stops = 0;
        for ((line, ..), shown) in answers.iter().filter(|((_, own, _), _)| own == name) {
            if lines.contains(line) {
                assert_eq!(shown, &HashSet::from_iter(values.iter().copied()), "{name}:{line}");
                stops += 1;
            }
        }
        assert_eq!(stops, lines.count(), "{name}");
    }
}

#[test]
fn the_variables_of_the_builder_are_in_the_frame_to_the_end_of_their_scope() {
    let source = "(struct pair (a int) (b str))
        (fn f ((n int) (unused int)) int
          (let text \"text\") (let both (pair n text)) (let sum 0)
          (while (< sum n) (set sum (+ sum 1)))
          sum)";
    let module = toy::translate("test.toy", source).unwrap();
    let wasm = compile(&module, OptLevel::None);
    let found = Described::read(&wasm);
    assert_eq!((found.variables.len(), found.rows.iter().any(|row| row.line == 4)), (5, true));
    for variable in &found.variables {
        for row in found.rows.iter().filter(|row| row.line >= 4) {
            let place = variable.places.iter().find(|(code, _)| code.contains(&row.address));
            let steps = place.map(|(_, steps)| steps.as_slice());
            assert!(matches!(steps, Some([FrameOffset { .. }])), "{}:{}", variable.name, row.line);
        }
    }
    let plain = mirl::compile(&module, &Options::new()).unwrap().into_bytes();
    assert_eq!(plain[code_range(&plain)], wasm[code_range(&wasm)]);
}

#[test]
fn the_address_of_a_symbol_can_be_stated() {
    let mut module = Module::parse(&["mirl 1\n", PRELUDE].concat()).unwrap();
    let data = module.declare_anonymous_data(Data::constant([42].as_slice(), 1));
    let info = module.debug_mut();
    let (file, byte) = (info.file("a.toy"), info.base_type("byte", Encoding::Unsigned, 1));
    let scope = info.function("f", file, 1, None);
    let variable = info.local("answer", byte, scope, 1);
    let function = module.declare_function("f", Linkage::Export, Signature::new([], [Type::I32]));
    let mut builder = FunctionBuilder::new(&mut module, function.unwrap());
    let (address, zero) = (builder.address(data, 0), builder.iconst(Type::I32, 0));
    builder.debug_address(variable, address);
    builder.set_location(Location::new(scope, 2, 1));
    builder.ret(&[zero]);
    builder.finish().unwrap();
    let answers = observe(&compile(&module, OptLevel::None), 1, |it| _ = it.call("f", &[]));
    assert_eq!(answers[&(2, "answer".to_owned(), 1)], HashSet::from([42]));
}

/// One value is bound where it is not defined, and another between a tail call and its return.
#[test]
fn a_binding_that_cannot_be_stored_does_no_harm() {
    let text = r#"mirl 1
        features ["tail-call"]
        !file = debug.file "a.toy"
        !int = debug.base "int" signed 4
        !f = debug.function "f" !file 1
        !x = debug.local "x" !int !f 1
        export func @f(%n: i32) -> i32 {
        entry:
          debug.at !f 2
          %is_zero = icmp.eq %n, 0
          br_if %is_zero, done, again
        again:
          debug.at !f 3
          %less = sub %n, 1
          %result = call musttail @f(%less)
          debug.value !x, %result
          ret %result
        done:
          debug.at !f 4
          debug.value !x, %less
          ret 7
        }"#;
    let wasm = compile(&Module::parse(text).unwrap(), OptLevel::None);
    assert_eq!(Runner::new(&wasm).call("f", &[Val::I32(1_000_000)]).unwrap()[0].unwrap_i32(), 7);
}

#[test]
fn nothing_is_stored_beside_constant_time_code() {
    let text =
        [STATED, "export func @same(%x: i32) -> i32 constant_time [0] {\nret %x\n}"].concat();
    let wat = wasmprinter::print_bytes(compile(&Module::parse(&text).unwrap(), OptLevel::None));
    assert_eq!(wat.unwrap().matches("i32.store").count(), 1);
}

/// Printing a text that is its own source makes each of its values a stated variable.
#[test]
fn random_programs_do_the_same_with_all_their_values_stated() {
    let row = with_exceptions(Target::named("wasm32").unwrap());
    for seed in seeds().step_by(3) {
        let mut program = generate(seed, &row);
        if program.needs_library {
            continue;
        }
        program.module.set_features(row.features());
        let stated = Module::parse(&described(&program.module.to_string()).to_string()).unwrap();
        let options = Options::new().link(|link| link.stack_size = 1 << 22).debug(true);
        let [plain, homed] = [&program.module, &stated].map(|module| {
            let mut runner = Runner::new(mirl::compile(module, &options).unwrap().bytes());
            let rows = (0..ROWS).map(|row| runner.call(ENTRY, &[Val::I32(row as i32)]));
            format!("{:?}", rows.collect::<Vec<_>>())
        });
        assert_eq!(plain, homed, "seed {seed}");
    }
}
