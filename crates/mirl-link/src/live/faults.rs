//! Gathers the relocations that would have no value or a wrong one, so that all are reported at once.
//!
//! Invariant: an object's symbol is reported once, and an undefined name once for all objects. The order is that
//! of the objects and their symbols, whatever the order of discovery.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use mirl_object::{Reloc, RelocEncoding, RelocKind, RelocValue};
use rustc_hash::FxHashMap;

use crate::error::LinkError;
use crate::program::{Binding, FunctionId, ObjectId, Program, SegmentId, Target, is_absolute};

/// What holds a relocation.
#[derive(Clone, Copy)]
pub(super) enum Site {
    Code(FunctionId),
    Data(SegmentId),
    /// The first value of a global, or any other constant expression.
    Global,
    /// A custom section, or a list such as that of constructors.
    Metadata,
}

#[derive(Clone, Copy)]
pub(super) enum Fault {
    Undefined(Site),
    NotPositionIndependent,
    OutsideModule,
    ThreadLocalMismatch,
    Unsupported(&'static str),
}

impl Fault {
    /// What is wrong with a relocation whose symbol has this `binding`, if anything is.
    pub(super) fn of(
        program: &Program<'_>,
        site: Site,
        reloc: &Reloc,
        binding: Binding,
    ) -> Option<Self> {
        let threads_agree = match (reloc.kind().value(), binding.target) {
            (RelocValue::SectionOffset, _) => true,
            (_, Target::Missing) => return Some(Self::Undefined(site)),
            (RelocValue::Address, _) if program.memory64 && !reloc.kind().encoding().is_wide() => {
                return Some(Self::Unsupported("a 32-bit address in a 64-bit memory"));
            }
            (RelocValue::TlsOffset, Target::Null) if binding.got.is_some() => {
                return Some(Self::OutsideModule);
            }
            (RelocValue::TlsOffset, Target::Null) => {
                return Some(Self::Unsupported("a weak thread-local that is undefined"));
            }
            (RelocValue::TlsOffset, Target::Data(address)) => program.is_thread_local(address),
            // Each thread has its own globals.
            (RelocValue::GlobalIndex, _) => true,
            (_, target) => !program.is_per_thread(target),
        };
        if !threads_agree {
            return Some(Self::ThreadLocalMismatch);
        }
        if program.is_standalone {
            let is_slot = binding.callee().is_some()
                && !matches!(
                    reloc.kind().value(),
                    RelocValue::FunctionIndex | RelocValue::FunctionOffset
                );
            return is_slot
                .then_some(Self::Unsupported("the address of a function in a standalone module"));
        }
        program.dynamic.as_ref().and_then(|_| Self::of_loading(program, site, reloc, binding))
    }

    /// What is wrong with a relocation, given that a loader changes nothing but globals and whole words of data.
    fn of_loading(
        program: &Program<'_>,
        site: Site,
        reloc: &Reloc,
        binding: Binding,
    ) -> Option<Self> {
        let has_base = program.base_of(binding.target).is_some();
        let is_word = matches!(reloc.kind().encoding(), RelocEncoding::I32 | RelocEncoding::I64);
        let is_distance =
            matches!(reloc.kind(), RelocKind::MemoryAddrRelSleb | RelocKind::MemoryAddrRelSleb64)
                || matches!(
                    reloc.kind().value(),
                    RelocValue::SlotFromBase | RelocValue::AddressFromSite
                );
        if is_distance {
            let is_imported_data = binding.target == Target::Null && binding.got.is_some();
            return (is_imported_data || program.is_pic() && !has_base)
                .then_some(Self::OutsideModule);
        }
        match site {
            _ if !is_absolute(reloc) || !has_base && binding.got.is_none() => None,
            Site::Metadata => None,
            Site::Data(_) if is_word => None,
            Site::Code(_) | Site::Data(_) => Some(Self::NotPositionIndependent),
            Site::Global => Some(Self::Unsupported(
                "a global that starts as an address that only the loader knows",
            )),
        }
    }
}

/// The first fault of each symbol, by the indices of its object and of itself.
#[derive(Default)]
pub(super) struct Faults(BTreeMap<(usize, u32), Fault>);

impl Faults {
    #[cold]
    pub(super) fn add(&mut self, file: ObjectId, symbol: u32, fault: Fault) {
        self.0.entry((file.index(), symbol)).or_insert(fault);
    }

    pub(super) fn errors(&self, program: &Program<'_>) -> Vec<LinkError> {
        let (mut errors, mut undefined) = (Vec::new(), FxHashMap::default());
        for (&(file, symbol), &fault) in &self.0 {
            let file = &program.objects[ObjectId::new(file)];
            let (raw_name, object) =
                (file.object.symbols()[symbol as usize].name(), file.name.to_owned());
            if let Fault::Undefined(_) = fault
                && let position = *undefined.entry(raw_name).or_insert(errors.len())
                && let Some(LinkError::Undefined { others, .. }) = errors.get_mut(position)
            {
                others.push(object);
                continue;
            }
            let name = program.demangle(raw_name).into_owned();
            errors.push(match fault {
                Fault::Undefined(site) => LinkError::Undefined {
                    name: raw_name.to_owned(),
                    shown_name: name,
                    object,
                    user: user(program, site),
                    others: Vec::new(),
                },
                Fault::NotPositionIndependent => LinkError::NotPositionIndependent { name, object },
                Fault::OutsideModule => LinkError::OutsideModule { name, object },
                Fault::ThreadLocalMismatch => LinkError::ThreadLocalMismatch { name },
                Fault::Unsupported(what) => LinkError::Unsupported { what, object },
            });
        }
        errors.dedup();
        errors
    }
}

fn user(program: &Program<'_>, site: Site) -> Option<Box<str>> {
    let name = match site {
        Site::Code(function) => program.functions[function].name,
        Site::Data(segment) => program.segments[segment].segment.name(),
        Site::Global | Site::Metadata => "",
    };
    (!name.is_empty()).then(|| program.demangle(name).into())
}
