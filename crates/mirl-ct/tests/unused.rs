//! What the verifier does not look at must not trouble the check.

use mirl_ct::Verdict;
use mirl_ir::Module;

#[test]
fn an_unused_address_from_another_module_is_passed_over() {
    let other =
        Module::parse("mirl 1\nimport func @a()\nimport func @b()").unwrap().find("b").unwrap();
    let mut module = Module::parse("mirl 1\nfunc @f() constant_time {\n ret\n}").unwrap();
    module.edit_body(module.find("f").unwrap(), |editor| editor.address(other, 0)).unwrap();
    let report = mirl_ct::check(&module, &module.stated_target("wasm32").unwrap()).unwrap();
    assert_eq!(report.verdict(), Verdict::Clean);
}
