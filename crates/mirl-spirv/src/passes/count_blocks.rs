//! Counts how often each block is entered, by an atomic addition at its start.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, Decoration, MemoryModel, Scope, StorageClass};

use super::block::{self, keep_all};
use crate::{Error, Id, Instruction, Module, Op, Pass, Transformer};

/// Counts each block's executions in a new storage buffer of 32-bit counters, which the host zeroes.
///
/// After a run it tells the buffer's [`binding`](Self::binding) and its [`counters`](Self::counters).
#[derive(Clone, Debug, Default)]
pub struct CountBlocks {
    set: u32,
    binding: u32,
    counters: Vec<Counter>,
    names: FxHashMap<Id, String>,
    buffer: Buffer,
}

/// The block that a counter of [`CountBlocks`] counts. Its ids are the same in input and output.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counter {
    /// The result of the `OpFunction`.
    pub function: Id,
    /// The result of the `OpLabel`.
    pub block: Id,
}

#[derive(Clone, Copy, Debug, Default)]
struct Buffer {
    variable: Id,
    storage_class: u32,
    /// Among whom an addition is atomic.
    scope: u32,
}

impl CountBlocks {
    /// The buffer will have the lowest free binding of this descriptor set.
    pub fn new(set: u32) -> Self {
        Self { set, ..Self::default() }
    }

    /// The buffer's descriptor set.
    pub fn descriptor_set(&self) -> u32 {
        self.set
    }

    /// The buffer's binding in the last run.
    pub fn binding(&self) -> u32 {
        self.binding
    }

    /// The counters of the last run. The one at index `i` is at byte `4 * i` of the buffer.
    pub fn counters(&self) -> &[Counter] {
        &self.counters
    }

    /// The name that the input of the last run gave to a function.
    pub fn function_name(&self, function: Id) -> Option<&str> {
        self.names.get(&function).map(String::as_str)
    }

    fn declare_buffer(&self, out: &mut Transformer<'_>) -> Buffer {
        let module = out.module();
        let (class, decoration) = if module.version() >= (1, 3) {
            (StorageClass::StorageBuffer, Decoration::Block)
        } else {
            (StorageClass::Uniform, Decoration::BufferBlock)
        };
        let uint = out.ty(Op::TypeInt, &[32, 0]);
        let array = out.distinct_type(Op::TypeRuntimeArray, &[uint]);
        out.decorate(array, Decoration::ArrayStride as u32, &[4]);
        let contents = out.distinct_type(Op::TypeStruct, &[array]);
        out.decorate(contents, decoration as u32, &[]);
        out.decorate_member(contents, 0, Decoration::Offset as u32, &[0]);
        let variable = out.global_variable(class as u32, contents, None);
        out.decorate(variable, Decoration::DescriptorSet as u32, &[self.set]);
        out.decorate(variable, Decoration::Binding as u32, &[self.binding]);
        out.name(variable, "block_counts");

        // Under Vulkan's memory model, the scope of the device is an optional feature.
        let is_vulkan = |at: Instruction<'_>| {
            at.op() == Op::MemoryModel && at.operands()[1] == MemoryModel::Vulkan as u32
        };
        let scope =
            if module.globals().any(is_vulkan) { Scope::QueueFamily } else { Scope::Device };
        Buffer { variable, storage_class: class as u32, scope: scope as u32 }
    }
}

impl Buffer {
    fn increment(self, counter: u32, out: &mut Transformer<'_>) {
        let uint = out.ty(Op::TypeInt, &[32, 0]);
        let pointer = out.ty(Op::TypePointer, &[self.storage_class, uint]);
        let [member, counter, scope, relaxed, one] =
            [0, counter, self.scope, 0, 1].map(|value| out.uint(value));
        let address = out.value(Op::AccessChain, pointer, &[self.variable, member, counter]);
        out.value(Op::AtomicIAdd, uint, &[address, scope, relaxed, one]);
    }
}

fn free_binding(module: &Module, set: u32) -> u32 {
    let number = |id, decoration: Decoration| module.decoration(id, decoration as u32)?.first();
    let ids = module.globals().filter_map(Instruction::result);
    let in_set = ids.filter(|&id| *number(id, Decoration::DescriptorSet).unwrap_or(&0) == set);
    let taken: FxHashSet<_> = in_set.filter_map(|id| number(id, Decoration::Binding)).collect();
    (0..u32::MAX).find(|binding| !taken.contains(binding)).unwrap_or(u32::MAX)
}

impl Pass for CountBlocks {
    fn begin(&mut self, out: &mut Transformer<'_>) -> Result<(), Error> {
        let module = out.module();
        *self = Self { binding: free_binding(module, self.set), ..Self::new(self.set) };
        let is_function = |id| module.definition(id).is_some_and(|at| at.op() == Op::Function);
        for at in module.globals() {
            match (at.op(), at.operands()) {
                (Op::Capability, &[capability]) if capability == Capability::Kernel as u32 => {
                    return Err(at.refuse("a kernel has no storage buffers to count in"));
                }
                (Op::Name, &[id, ..]) if is_function(id) => _ = self.names.insert(id, at.string(1)),
                _ => {}
            }
        }
        self.buffer = self.declare_buffer(out);
        Ok(())
    }

    fn visit_function(
        &mut self,
        function: &[Instruction<'_>],
        out: &mut Transformer<'_>,
    ) -> Result<(), Error> {
        let (start, blocks, end) = block::split(function);
        keep_all(start, out);
        for block in blocks {
            keep_all(block.head, out);
            self.buffer.increment(self.counters.len() as u32, out);
            self.counters.push(Counter { function: start[0].words()[2], block: block.label });
            keep_all(block.body, out);
            keep_all(block.tail, out);
        }
        keep_all(end, out);
        Ok(())
    }
}
