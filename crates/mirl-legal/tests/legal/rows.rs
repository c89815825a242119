//! What the legaliser asks of a row.

use mirl_ir::{Capabilities, Features, Module, Target};
use mirl_legal::{AddressForm, Context, Unsupported};

use crate::{legalise, wasm32};

const ROW: &str = include_str!("../../../mirl-ir/targets/wasm32.ron");

fn row_with(old: &str, new: &str) -> Target {
    assert!(ROW.contains(old), "{old}");
    Target::from_ron(&ROW.replace(old, new)).unwrap()
}

#[test]
fn a_row_needs_only_the_capabilities_that_the_legaliser_names() {
    let module = Module::new();
    for name in wasm32().capabilities().names() {
        let (target, missing) =
            (row_with(&format!("\"{name}\","), ""), Capabilities::from_name(name).unwrap());
        let cause = Context::new(&module, &target).err().map(|error| error.cause().clone());
        assert_eq!(
            cause,
            Context::CAPABILITIES.contains(missing).then_some(Unsupported::Capabilities(missing))
        );
    }
    assert_eq!(
        Context::new(&module, &row_with("\"physical-addressing\",", "")).unwrap_err().to_string(),
        "`wasm32`: the legaliser needs the capabilities {\"physical-addressing\"}, which the row lacks"
    );
}

#[test]
fn threads_without_the_feature_for_atomics_get_none() {
    let target = row_with("one_thread_unless: [\"atomics\"]", "one_thread_unless: [\"sign-ext\"]");
    let error = legalise("mirl 1\nfunc @f() {\n fence\n ret\n}", &target, |_| ()).unwrap_err();
    assert!(matches!(error.cause(), Unsupported::Feature(_, "atomics")), "{error}");
}

#[test]
fn the_form_of_an_address_follows_the_symbol_and_the_row() {
    let text = "mirl 1\nimport func @f()\ndata @d = zeros 4\ndata @t thread_local = zeros 4\nalias @a = @t\nvar @g: i32 = 0";
    let module = Module::parse(text).unwrap();
    let forms = |target: &Target| {
        let cx = Context::new(&module, target).unwrap();
        ["f", "d", "t", "a", "g"].map(|name| cx.address_form(module.find(name).unwrap()))
    };
    let [slot, absolute, relative] =
        [AddressForm::TableSlot, AddressForm::Absolute, AddressForm::ThreadRelative].map(Some);
    assert_eq!(forms(&wasm32()), [slot, absolute, absolute, absolute, None]);
    assert_eq!(
        forms(&wasm32().with_features(Features::ATOMICS)),
        [slot, absolute, relative, relative, None]
    );
}

#[test]
fn position_independent_code_asks_the_loader_for_what_may_be_another_modules() {
    use AddressForm::*;
    let text = "mirl 1
        import func @shown()
        import hidden func @inside()
        weak import hidden func @perhaps()
        export data @visible = zeros 4
        data @local = zeros 4
        export data @each thread_local = zeros 4";
    let module = Module::parse(text).unwrap();
    for (row, thread_local) in [("wasm32", ThreadRelative), ("wasm32-emscripten", Got)] {
        let target = Target::named(row).unwrap().enable(Features::ATOMICS);
        let target = target.with_relocation_model(mirl_ir::RelocationModel::Pic);
        let cx = Context::new(&module, &target).unwrap();
        let forms = Vec::from_iter(module.symbols().filter_map(|symbol| cx.address_form(symbol)));
        assert_eq!(forms, [Got, TableRelative, Got, Got, MemoryRelative, thread_local], "{row}");
    }
}
