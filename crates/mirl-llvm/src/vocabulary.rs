//! The one table of what the reader does with each flag, attribute, kind of metadata and module flag of LLVM 22.
//!
//! A word is ignored only if the code is right without it. What is not in the table is refused by name.

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Treatment {
    /// The code that reads the word acts on it.
    Honoured,
    Ignored,
    Refused,
}

macro_rules! vocabulary {
    ($($(#[$doc:meta])* $class:ident { $($treatment:ident: $($word:literal)+;)* })*) => {
        /// Where a word stands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Class {
            $($(#[$doc])* $class,)*
        }

        impl Class {
            /// `None` for a word that LLVM does not have in this place.
            #[inline]
            pub(crate) fn treatment(self, word: &[u8]) -> Option<Treatment> {
                match self {
                    $(Self::$class => match word {
                        $($($word)|+ => Some(Treatment::$treatment),)*
                        _ => None,
                    },)*
                }
            }
        }
    };
}

impl Class {
    /// Refuses `word`, which stands at the offset `at`, unless it is honoured or safe to ignore.
    pub(crate) fn admit(self, word: &[u8], at: usize) -> Result<()> {
        match self.treatment(word) {
            Some(Treatment::Honoured | Treatment::Ignored) => Ok(()),
            Some(Treatment::Refused) | None => Err(Error::unsupported_word(at, self.noun(), word)),
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Flag => "the flag",
            Self::ValueAttribute
            | Self::FunctionAttribute
            | Self::StringAttribute
            | Self::GlobalAttribute => "the attribute",
            Self::MetadataKind => "the kind of metadata",
            Self::NamedMetadata => "the named metadata",
            Self::ModuleFlag => "the module flag",
        }
    }
}

vocabulary! {
    /// A word before the operands of an instruction.
    Flag {
        // These become `Promises`.
        Honoured:
            b"nuw" b"nsw" b"disjoint" b"inbounds" b"nusw";
        // Promises, and leave to be inexact.
        Ignored:
            b"exact" b"nneg" b"samesign" b"fast" b"nnan" b"ninf" b"nsz" b"arcp" b"contract"
            b"afn" b"reassoc";
    }

    /// An attribute of a parameter, an argument or a result.
    ValueAttribute {
        Honoured:
            b"signext" b"zeroext" b"align" b"byval" b"noalias" b"swiftself" b"swifterror";
        // Promises.
        Ignored:
            b"noundef" b"nonnull" b"nocapture" b"captures" b"readonly" b"readnone"
            b"writeonly" b"writable" b"dereferenceable" b"dereferenceable_or_null" b"range"
            b"nofpclass" b"initializes" b"returned" b"dead_on_unwind" b"dead_on_return" b"immarg"
            b"elementtype" b"allocptr" b"allocalign" b"nofree";
        // WebAssembly passes the value in the same way without them.
        Ignored:
            b"sret" b"byref" b"noext" b"inreg" b"alignstack" b"swiftasync";
        Refused:
            b"inalloca" b"preallocated" b"nest";
    }

    /// An attribute of a function or a call that is a keyword.
    FunctionAttribute {
        // Of a function. On one call, the first four are hints.
        Honoured:
            b"alwaysinline" b"noinline" b"inlinehint" b"cold" b"ssp" b"sspstrong" b"sspreq"
            b"nounwind";
        // Promises. The last six are from before LLVM 16.
        Ignored:
            b"allockind" b"allocsize" b"memory" b"mustprogress" b"nocallback"
            b"nocreateundeforpoison" b"nodivergencesource" b"nofree" b"norecurse" b"noreturn"
            b"nosync" b"speculatable" b"vscale_range" b"willreturn" b"argmemonly"
            b"inaccessiblememonly" b"inaccessiblemem_or_argmemonly" b"readnone" b"readonly"
            b"writeonly";
        // Hints.
        Ignored:
            b"hot" b"jumptable" b"minsize" b"nomerge" b"nonlazybind"
            b"nooutline" b"optdebug" b"optforfuzzing" b"optnone" b"optsize";
        // These forbid what mirl never does, or what no program could see in WebAssembly.
        Ignored:
            b"builtin" b"nobuiltin" b"convergent" b"noduplicate" b"noimplicitfloat"
            b"null_pointer_is_valid" b"strictfp";
        // These concern a native stack. Here slots align themselves, and return addresses are out of reach.
        Ignored:
            b"alignstack" b"fn_ret_thunk_extern" b"naked" b"nocf_check" b"noredzone"
            b"shadowcallstack" b"uwtable";
        // Only `setjmp` can, and that is known by its name.
        Ignored:
            b"returns_twice";
        // These exempt a function from instrumentation that mirl does not add.
        Ignored:
            b"disable_sanitizer_instrumentation" b"noprofile" b"nosanitize_bounds"
            b"nosanitize_coverage" b"skipprofile";
        // These ask for checks or for code that mirl does not make.
        Refused:
            b"safestack" b"speculative_load_hardening" b"hybrid_patchable" b"preallocated"
            b"presplitcoroutine" b"coro_elide_safe" b"coro_only_destroy_when_complete"
            b"sanitize_address" b"sanitize_alloc_token" b"sanitize_hwaddress" b"sanitize_memory"
            b"sanitize_memtag" b"sanitize_numerical_stability" b"sanitize_realtime"
            b"sanitize_realtime_blocking" b"sanitize_thread" b"sanitize_type";
    }

    /// An attribute in quotes. Every `no-builtin-NAME` counts as `no-builtins`.
    StringAttribute {
        Honoured:
            b"target-cpu" b"target-features" b"no-prototype" b"wasm-export-name"
            b"wasm-import-module" b"wasm-import-name" b"dontcall-error" b"dontcall-warn"
            b"disable-tail-calls" b"stack-protector-buffer-size" b"instrument-function-entry"
            b"instrument-function-entry-inlined" b"instrument-function-exit"
            b"instrument-function-exit-inlined";
        // Leave to be inexact. Floats are computed as IEEE 754 says.
        Ignored:
            b"approx-func-fp-math" b"correctly-rounded-divide-sqrt-fp-math" b"denormal-fp-math"
            b"denormal-fp-math-f32" b"less-precise-fpmad" b"no-infs-fp-math" b"no-nans-fp-math"
            b"no-signed-zeros-fp-math" b"no-trapping-math" b"reciprocal-estimates"
            b"unsafe-fp-math";
        // Promises and hints.
        Ignored:
            b"alloc-family" b"alloc-variant-zeroed" b"function-inline-cost-multiplier"
            b"implicit-section-name" b"inline-remark" b"llvm.assume" b"memprof"
            b"min-legal-vector-width" b"modular-format" b"no-builtins" b"no-inline-line-tables"
            b"no-jump-tables" b"nooutline" b"prefer-vector-width" b"profile-sample-accurate"
            b"sample-profile-suffix-elision-policy" b"thunk" b"tune-cpu" b"uniform-work-group-size"
            b"use-sample-profile" b"vector-function-abi-variant" b"warn-stack-size";
        // These concern the registers and the stack of a native machine.
        Ignored:
            b"frame-pointer" b"indirect-tls-seg-refs" b"no-realign-stack" b"no-stack-arg-probe"
            b"probe-stack" b"stack-probe-size" b"stackrealign" b"use-soft-float"
            b"zero-call-used-regs";
        Refused:
            b"bss-section" b"data-section" b"relro-section" b"rodata-section" b"fentry-call"
            b"function-instrument" b"xray-instruction-threshold" b"loader-replaceable"
            b"patchable-function" b"patchable-function-entry" b"patchable-function-prefix"
            b"split-stack" b"trap-func-name"
            b"allow_direct_access_in_hot_patch_function" b"marked_for_windows_hot_patching";
    }

    /// A word after the contents of a global.
    GlobalAttribute {
        Honoured:
            b"align" b"comdat" b"section";
        Ignored:
            b"partition" b"code_model" b"no_sanitize_address" b"no_sanitize_hwaddress"
            b"sanitize_address_dyninit";
        Refused:
            b"sanitize_memtag";
    }

    /// The kind of a node that is attached to an instruction, a function or a global.
    MetadataKind {
        // With `-g`.
        Honoured:
            b"dbg" b"DIAssignID";
        // Promises.
        Ignored:
            b"absolute_symbol" b"alias.scope" b"align" b"callback" b"callee_type" b"callees"
            b"captures" b"dereferenceable" b"dereferenceable_or_null" b"fpmath" b"invariant.group"
            b"invariant.load" b"llvm.access.group" b"llvm.mem.parallel_loop_access" b"mmra"
            b"noalias" b"noalias.addrspace" b"nofree" b"nonnull" b"noundef" b"range" b"tbaa"
            b"tbaa.struct" b"type" b"vcall_visibility";
        // Hints, profiles and notes. A slot that needs no stack protector may have one.
        Ignored:
            b"alloc_token" b"annotation" b"callsite" b"coro.outside.frame" b"guid" b"heapallocsite"
            b"irr_loop" b"llvm.licm.disable" b"llvm.loop" b"make.implicit" b"memprof"
            b"nontemporal" b"nosanitize" b"PGOFuncName" b"PGOName" b"prof" b"section_prefix"
            b"srcloc" b"stack-protector" b"thinlto_src_file" b"thinlto_src_module" b"unpredictable";
        // These have an effect only in ELF or XCOFF.
        Ignored:
            b"associated" b"exclude" b"implicit.ref";
        Refused:
            b"func_sanitize" b"kcfi_type" b"llvm.preserve.access.index" b"pcsections";
    }

    /// A list of nodes that has a name.
    NamedMetadata {
        Honoured:
            b"llvm.dbg.cu" b"llvm.module.flags" b"wasm.custom_sections";
        // Promises and notes.
        Ignored:
            b"llvm.commandline" b"llvm.debugify" b"llvm.errno.tbaa" b"llvm.gcov" b"llvm.ident"
            b"llvm.pseudo_probe_desc" b"llvm.stats" b"swift.module.flags";
        // A WebAssembly object has no place for these.
        Ignored:
            b"llvm.dependent-libraries" b"llvm.linker.options";
        Refused:
            b"llvm.embedded.objects";
    }

    /// The key of a module flag.
    ModuleFlag {
        // Facts about the source, and about profiles and link-time optimisation.
        Ignored:
            b"wchar_size" b"short_enum" b"short_wchar" b"min_enum_size" b"openmp" b"SDK Version"
            b"CG Profile" b"CSProfileSummary" b"ProfileSummary" b"EnableSplitLTOUnit"
            b"EnableValueProfiling" b"LTOPostLink" b"ThinLTO" b"UnifiedLTO"
            b"Virtual Function Elim" b"nosanitize_address" b"Objective-C Class Properties"
            b"Objective-C Garbage Collection" b"Objective-C GC Only"
            b"Objective-C Image Info Section" b"Objective-C Image Info Version"
            b"Objective-C Version" b"Swift ABI Version" b"Swift Major Version"
            b"Swift Minor Version" b"Swift Version";
        // The form of debug information is mirl's own choice.
        Ignored:
            b"CodeView" b"Debug Info Version" b"debug-info-assignment-tracking" b"Dwarf Version"
            b"DWARF64";
        // The global offset table serves every symbol that another module may have, and the linker removes what it can.
        Ignored:
            b"Code Model" b"direct-access-external-data" b"MaxTLSAlign" b"PIC Level" b"PIE Level"
            b"RtLibUseGOT" b"SemanticInterposition";
        // Each function states these for itself.
        Ignored:
            b"exception-model" b"frame-pointer" b"function_return_thunk_extern" b"uwtable";
        Refused:
            b"Cross-DSO CFI" b"kcfi" b"override-stack-alignment" b"stack-protector-guard"
            b"stack-protector-guard-offset" b"stack-protector-guard-reg"
            b"stack-protector-guard-symbol" b"target-abi";
    }
}
