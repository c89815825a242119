//! Reads from mirl's output what JavaScript cannot ask a module: the types of its functions, and where its code ends.

use serde::Serialize;
use wasmparser::{CompositeInnerType, ExternalKind, Parser, Payload, Result, TypeRef, ValType};

/// An exported function.
#[derive(Serialize)]
pub(crate) struct Export<'a> {
    name: &'a str,
    params: Vec<String>,
    results: Vec<String>,
}

pub(crate) fn exports(module: &[u8]) -> Result<Vec<Export<'_>>> {
    let (mut types, mut functions, mut exports) = (Vec::new(), Vec::new(), Vec::new());
    let names = |types: &[ValType]| types.iter().map(ValType::to_string).collect();
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::TypeSection(groups) => {
                for group in groups {
                    types.extend(group?.into_types().map(|ty| ty.composite_type.inner));
                }
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    if let TypeRef::Func(ty) | TypeRef::FuncExact(ty) = import?.ty {
                        functions.push(ty);
                    }
                }
            }
            Payload::FunctionSection(defined) => {
                for ty in defined {
                    functions.push(ty?);
                }
            }
            Payload::ExportSection(all) => {
                for export in all {
                    let wasmparser::Export { name, kind, index } = export?;
                    if kind == ExternalKind::Func
                        && let CompositeInnerType::Func(ty) =
                            &types[functions[index as usize] as usize]
                    {
                        exports.push(Export {
                            name,
                            params: names(ty.params()),
                            results: names(ty.results()),
                        });
                    }
                }
            }
            _ => {}
        }
    }
    Ok(exports)
}

/// The module up to the end of its code section, if it has one.
pub(crate) fn through_code(module: &[u8]) -> Option<&[u8]> {
    Parser::new(0).parse_all(module).find_map(|payload| match payload {
        Ok(code @ Payload::CodeSectionStart { .. }) => {
            module.get(..code.as_section()?.1.end as usize)
        }
        _ => None,
    })
}
