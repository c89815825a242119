//! Opcodes. Any 16 bits are one, so that those of later versions pass through.

use std::fmt;

use crate::grammar;

/// An opcode. The usual ones are constants, with the specification's names less `Op`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Op(u16);

impl Op {
    /// The opcode with this number, known or not.
    pub const fn new(number: u16) -> Self {
        Self(number)
    }

    /// The low half of an instruction's first word.
    pub const fn number(self) -> u16 {
        self.0
    }

    /// The opcode with a name such as `TraceRayKHR`. This searches the whole grammar.
    pub fn from_name(name: &str) -> Option<Self> {
        grammar::number_of(name).map(Self)
    }

    /// The name, less `Op`, if this crate knows the opcode.
    pub fn name(self) -> Option<&'static str> {
        grammar::form(self).map(|form| form.name)
    }

    pub(crate) fn known(self) -> Option<spirv::Op> {
        grammar::form(self).map(|form| form.op)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => write!(f, "Op{name}"),
            None => write!(f, "opcode {}", self.0),
        }
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

macro_rules! constants {
    ($($name:ident)*) => {
        #[expect(non_upper_case_globals)]
        impl Op {
            $(
                #[doc = concat!("`Op", stringify!($name), "`")]
                pub const $name: Self = Self(spirv::Op::$name as u16);
            )*
        }
    };
}

constants! {
    Nop Undef SourceContinued Source SourceExtension Name MemberName String Line Extension
    ExtInstImport ExtInst MemoryModel EntryPoint ExecutionMode Capability TypeVoid TypeBool TypeInt
    TypeFloat TypeVector TypeMatrix TypeImage TypeSampler TypeSampledImage TypeArray
    TypeRuntimeArray TypeStruct TypeOpaque TypePointer TypeFunction TypeEvent TypeDeviceEvent
    TypeReserveId TypeQueue TypePipe TypeForwardPointer ConstantTrue ConstantFalse Constant
    ConstantComposite ConstantSampler ConstantNull SpecConstantTrue SpecConstantFalse SpecConstant
    SpecConstantComposite SpecConstantOp Function FunctionParameter FunctionEnd FunctionCall
    Variable ImageTexelPointer Load Store CopyMemory CopyMemorySized AccessChain InBoundsAccessChain
    PtrAccessChain ArrayLength GenericPtrMemSemantics InBoundsPtrAccessChain Decorate MemberDecorate
    DecorationGroup GroupDecorate GroupMemberDecorate VectorExtractDynamic VectorInsertDynamic
    VectorShuffle CompositeConstruct CompositeExtract CompositeInsert CopyObject Transpose
    SampledImage ImageSampleImplicitLod ImageSampleExplicitLod ImageSampleDrefImplicitLod
    ImageSampleDrefExplicitLod ImageSampleProjImplicitLod ImageSampleProjExplicitLod
    ImageSampleProjDrefImplicitLod ImageSampleProjDrefExplicitLod ImageFetch ImageGather
    ImageDrefGather ImageRead ImageWrite Image ImageQueryFormat ImageQueryOrder ImageQuerySizeLod
    ImageQuerySize ImageQueryLod ImageQueryLevels ImageQuerySamples ConvertFToU ConvertFToS
    ConvertSToF ConvertUToF UConvert SConvert FConvert QuantizeToF16 ConvertPtrToU SatConvertSToU
    SatConvertUToS ConvertUToPtr PtrCastToGeneric GenericCastToPtr GenericCastToPtrExplicit Bitcast
    SNegate FNegate IAdd FAdd ISub FSub IMul FMul UDiv SDiv FDiv UMod SRem SMod FRem FMod
    VectorTimesScalar MatrixTimesScalar VectorTimesMatrix MatrixTimesVector MatrixTimesMatrix
    OuterProduct Dot IAddCarry ISubBorrow UMulExtended SMulExtended Any All IsNan IsInf IsFinite
    IsNormal SignBitSet LessOrGreater Ordered Unordered LogicalEqual LogicalNotEqual LogicalOr
    LogicalAnd LogicalNot Select IEqual INotEqual UGreaterThan SGreaterThan UGreaterThanEqual
    SGreaterThanEqual ULessThan SLessThan ULessThanEqual SLessThanEqual FOrdEqual FUnordEqual
    FOrdNotEqual FUnordNotEqual FOrdLessThan FUnordLessThan FOrdGreaterThan FUnordGreaterThan
    FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual FUnordGreaterThanEqual
    ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd Not
    BitFieldInsert BitFieldSExtract BitFieldUExtract BitReverse BitCount DPdx DPdy Fwidth DPdxFine
    DPdyFine FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse EmitVertex EndPrimitive EmitStreamVertex
    EndStreamPrimitive ControlBarrier MemoryBarrier AtomicLoad AtomicStore AtomicExchange
    AtomicCompareExchange AtomicCompareExchangeWeak AtomicIIncrement AtomicIDecrement AtomicIAdd
    AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor Phi
    LoopMerge SelectionMerge Label Branch BranchConditional Switch Kill Return ReturnValue
    Unreachable LifetimeStart LifetimeStop GroupAsyncCopy GroupWaitEvents GroupAll GroupAny
    GroupBroadcast GroupIAdd GroupFAdd GroupFMin GroupUMin GroupSMin GroupFMax GroupUMax GroupSMax
    ReadPipe WritePipe ReservedReadPipe ReservedWritePipe ReserveReadPipePackets
    ReserveWritePipePackets CommitReadPipe CommitWritePipe IsValidReserveId GetNumPipePackets
    GetMaxPipePackets GroupReserveReadPipePackets GroupReserveWritePipePackets GroupCommitReadPipe
    GroupCommitWritePipe EnqueueMarker EnqueueKernel GetKernelNDrangeSubGroupCount
    GetKernelNDrangeMaxSubGroupSize GetKernelWorkGroupSize GetKernelPreferredWorkGroupSizeMultiple
    RetainEvent ReleaseEvent CreateUserEvent IsValidEvent SetUserEventStatus
    CaptureEventProfilingInfo GetDefaultQueue BuildNDRange ImageSparseSampleImplicitLod
    ImageSparseSampleExplicitLod ImageSparseSampleDrefImplicitLod ImageSparseSampleDrefExplicitLod
    ImageSparseSampleProjImplicitLod ImageSparseSampleProjExplicitLod
    ImageSparseSampleProjDrefImplicitLod ImageSparseSampleProjDrefExplicitLod ImageSparseFetch
    ImageSparseGather ImageSparseDrefGather ImageSparseTexelsResident NoLine AtomicFlagTestAndSet
    AtomicFlagClear ImageSparseRead SizeOf TypePipeStorage ConstantPipeStorage
    CreatePipeFromPipeStorage GetKernelLocalSizeForSubgroupCount GetKernelMaxNumSubgroups
    TypeNamedBarrier NamedBarrierInitialize MemoryNamedBarrier ModuleProcessed ExecutionModeId
    DecorateId GroupNonUniformElect GroupNonUniformAll GroupNonUniformAny GroupNonUniformAllEqual
    GroupNonUniformBroadcast GroupNonUniformBroadcastFirst GroupNonUniformBallot
    GroupNonUniformInverseBallot GroupNonUniformBallotBitExtract GroupNonUniformBallotBitCount
    GroupNonUniformBallotFindLSB GroupNonUniformBallotFindMSB GroupNonUniformShuffle
    GroupNonUniformShuffleXor GroupNonUniformShuffleUp GroupNonUniformShuffleDown
    GroupNonUniformIAdd GroupNonUniformFAdd GroupNonUniformIMul GroupNonUniformFMul
    GroupNonUniformSMin GroupNonUniformUMin GroupNonUniformFMin GroupNonUniformSMax
    GroupNonUniformUMax GroupNonUniformFMax GroupNonUniformBitwiseAnd GroupNonUniformBitwiseOr
    GroupNonUniformBitwiseXor GroupNonUniformLogicalAnd GroupNonUniformLogicalOr
    GroupNonUniformLogicalXor GroupNonUniformQuadBroadcast GroupNonUniformQuadSwap CopyLogical
    PtrEqual PtrNotEqual PtrDiff TerminateInvocation DemoteToHelperInvocation DecorateString
    MemberDecorateString ExtInstWithForwardRefsKHR UntypedVariableKHR UntypedAccessChainKHR
    UntypedInBoundsAccessChainKHR UntypedPtrAccessChainKHR UntypedInBoundsPtrAccessChainKHR
}
