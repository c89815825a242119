//! What the linker refuses, and in which words.

use mirl_link::Options;
use mirl_object::{
    Contents, Feature, FeaturePolicy, FuncType, SegmentFlags, SymbolFlags, SymbolKind, ValType,
};

use crate::support::*;

/// The error from linking two objects, `a` and `b`, after `build` has filled them.
fn error(build: impl FnOnce(&mut TestObject, &mut TestObject, &mut Options)) -> String {
    let (mut a, mut b, mut options) = (object("a"), object("b"), Options::default());
    build(&mut a, &mut b, &mut options);
    link_objects(&[a, b], &options).unwrap_err().to_string()
}

#[test]
fn a_missing_library_function() {
    let message = error(|a, _, _| {
        let fmod = a.symbol("fmod", SymbolKind::UndefinedFunction { ty: VOID }, VISIBLE);
        a.function("main", VISIBLE, VOID, &[call(fmod)]);
    });
    assert_eq!(message, "undefined symbol `fmod`, which a needs in `main`");
}

#[test]
fn undefined_data() {
    let message = error(|_, b, _| {
        let errno = b.symbol("errno", SymbolKind::UndefinedData, VISIBLE);
        b.function("main", VISIBLE, GIVES_I32, &[address(errno)]);
    });
    assert_eq!(message, "undefined symbol `errno`, which b needs in `main`");
}

#[test]
fn options_that_name_nothing() {
    assert_eq!(
        error(|_, _, options| options.entry = Some("go".into())),
        "the entry point `go` is not a defined function"
    );
    assert_eq!(
        error(|_, _, options| options.exports.push("x".into())),
        "cannot export the undefined symbol `x`"
    );
}

#[test]
fn two_strong_definitions() {
    let message = error(|a, b, _| _ = [a, b].map(|object| object.function("f", HIDDEN, VOID, &[])));
    assert_eq!(message, "symbol `f` is defined in both a and b");
}

#[test]
fn one_name_for_different_kinds() {
    let message = error(|a, b, _| _ = (a.declare("x", VISIBLE, VOID), b.data("x", 0, bytes(b"x"))));
    assert_eq!(message, "`x` is a function `() -> ()` in a, but data in b");
    let message = error(|a, _, _| _ = a.declare_global("__stack_pointer", ValType::I64, true));
    assert_eq!(
        message,
        "`__stack_pointer` is a mutable global `i64` in a, but a mutable global `i32` in the linker"
    );
}

#[test]
fn one_import_from_two_modules() {
    let message = error(|a, b, _| {
        for object in [a, b] {
            object.declare("f", VISIBLE, VOID);
            let module = object.name.into();
            object.symbols_mut()[0].set_import_module(Some(module));
        }
    });
    assert_eq!(message, "b imports `f` from another module or by another name than a does");
}

#[test]
fn duplicate_exports() {
    let message = error(|a, b, _| {
        a.function("f", VISIBLE, VOID, &[]);
        b.function("g", HIDDEN, VOID, &[]);
        b.symbols_mut()[0].set_export_name(Some("f".into()));
    });
    assert_eq!(message, "two different things are exported as `f`");
    let message = error(|a, _, _| _ = a.function("memory", VISIBLE, VOID, &[]));
    assert_eq!(message, "two different things are exported as `memory`");
}

#[test]
fn memory_overflow() {
    let overflow = |size, max_memory| {
        error(|a, _, options| {
            a.data("huge", 0, Contents::zeroed(size));
            a.segments_mut()[0].set_flags(SegmentFlags::RETAIN);
            options.max_memory = max_memory;
        })
    };
    assert_eq!(
        overflow(16, Some(65536)),
        "the stack and the data need 65552 bytes of memory, but the limit is 65536"
    );
    assert!(overflow(1 << 32, None).contains("need 4295032832 bytes"));
    assert!(overflow(u64::MAX, None).contains("need 18446744073709617152 bytes"));
}

#[test]
fn thread_locals_mixed_with_other_data() {
    for (flags, access) in [(SegmentFlags::TLS, address(0)), (SegmentFlags::empty(), tls_offset(0))]
    {
        let message = error(|a, _, options| {
            share_memory(a, options);
            a.data("x", 0, bytes(b"x"));
            a.segments_mut()[0].set_flags(flags);
            a.function("main", VISIBLE, GIVES_I32, &[access]);
        });
        assert_eq!(
            message,
            "`x` must be thread-local in its definition and in every use, or in none"
        );
    }
}

#[test]
fn objects_that_do_not_go_together() {
    let message = error(|a, b, _| {
        a.function("f", VISIBLE, VOID, &[]);
        b.set_memory64(true);
    });
    assert_eq!(message, "a and b have pointers of different widths");
    let message = error(|a, b, options| {
        share_memory(a, options);
        b.add_feature(Feature::new(FeaturePolicy::Disallowed, "shared-mem"));
    });
    assert_eq!(message, "b forbids the feature `shared-mem`, which this link uses");
}

#[test]
fn a_malformed_object() {
    assert_eq!(
        error(|a, _, _| _ = a.function("f", VISIBLE, VOID, &[call(9)])),
        "a: function 0: there is no symbol 9"
    );
}

#[test]
fn more_than_engines_accept() {
    let message = error(|a, _, _| {
        (0..100_000)
            .for_each(|index| _ = a.symbol(&format!("f{index}"), SymbolKind::Function(0), VISIBLE));
        a.function("f", LOCAL, VOID, &[]);
    });
    assert_eq!(message, "the module would have 100001 exports, but engines accept at most 100000");
    let message = error(|a, _, _| {
        (0..=100_000)
            .for_each(|index| _ = a.declare(&format!("f{index}"), SymbolFlags::NO_STRIP, VOID));
    });
    assert!(message.contains("100001 imports"), "{message}");
    let message = error(|a, _, _| _ = a.function(&"f".repeat(100_001), VISIBLE, VOID, &[]));
    assert!(message.contains("100001 bytes in the name"), "{message}");
    let message = error(|a, _, _| {
        a.add_type(FuncType::new([], [ValType::I32; 1001]));
        a.function("f", VISIBLE, 3, &[]);
    });
    assert!(message.contains("1001 results"), "{message}");
    let message = error(|a, _, _| {
        a.function("f", VISIBLE, VOID, &[]);
        a.functions_mut()[0].set_body(vec![0; 7_654_322], Vec::new());
    });
    assert!(message.contains("7654322 bytes of code"), "{message}");
    let message = error(|a, _, options| {
        a.data("zeroes", 0, Contents::zeroed(3 << 30));
        (options.import_memory, options.keep_unreached) = (Some(Default::default()), true);
    });
    assert!(message.contains("3221225472 bytes,"), "{message}");
}

#[test]
fn every_undefined_symbol_at_once_with_who_needs_it() {
    let message = error(|a, b, options| {
        for object in [a, b] {
            let name = object.name;
            let [both, own] = ["both", &format!("only_{name}")].map(|name| {
                object.symbol(name, SymbolKind::UndefinedFunction { ty: VOID }, VISIBLE)
            });
            object.function(
                &format!("in_{name}"),
                VISIBLE,
                VOID,
                &[call(own), call(both), call(own)],
            );
        }
        options.demangler = Some(|name| Some(format!("in::{}", name.strip_prefix("in_")?)));
    });
    let lines = [
        "undefined symbol `both`, which a needs in `in::a`, as does b",
        "undefined symbol `only_a`, which a needs in `in::a`",
        "undefined symbol `only_b`, which b needs in `in::b`",
    ];
    assert_eq!(message, lines.join("\n"));
}

#[test]
fn every_duplicate_at_once() {
    let message = error(|a, b, _| {
        for object in [a, b] {
            ["f", "g"].into_iter().for_each(|name| _ = object.function(name, HIDDEN, VOID, &[]));
        }
    });
    assert_eq!(
        message,
        "symbol `f` is defined in both a and b\nsymbol `g` is defined in both a and b"
    );
}
