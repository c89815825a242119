//! The sections of a module, in the order that the specification demands.

use crate::Op;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Section {
    Capabilities,
    Extensions,
    Imports,
    /// With the memory model and the execution modes.
    EntryPoints,
    /// With the strings and sources before them.
    Names,
    /// With the `OpModuleProcessed` before them.
    Annotations,
    /// Types, constants and global variables.
    Declarations,
    Functions,
}

impl Section {
    pub(crate) const COUNT: usize = Self::ALL.len();
    pub(crate) const ALL: [Self; 8] = [
        Self::Capabilities,
        Self::Extensions,
        Self::Imports,
        Self::EntryPoints,
        Self::Names,
        Self::Annotations,
        Self::Declarations,
        Self::Functions,
    ];

    /// The first section in which an opcode may stand, if that is known.
    pub(crate) fn of(op: Op) -> Option<Self> {
        use spirv::Op::*;

        Some(match op.known()? {
            Capability | ConditionalCapabilityINTEL => Self::Capabilities,
            Extension | ConditionalExtensionINTEL => Self::Extensions,
            ExtInstImport => Self::Imports,
            MemoryModel
            | SamplerImageAddressingModeNV
            | EntryPoint
            | ConditionalEntryPointINTEL
            | ExecutionMode
            | ExecutionModeId => Self::EntryPoints,
            String | Source | SourceContinued | SourceExtension | Name | MemberName => Self::Names,
            ModuleProcessed => Self::Annotations,
            op if op.is_annotation() => Self::Annotations,
            Variable | UntypedVariableKHR | Undef | Line | NoLine | ExtInst => Self::Declarations,
            op if op.is_type() || op.is_constant() => Self::Declarations,
            Function | GraphARM | GraphEntryPointARM => Self::Functions,
            _ => return None,
        })
    }
}
