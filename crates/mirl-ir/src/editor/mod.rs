//! Changes a verified body in place, and keeps its def-use chains true.
//!
//! Invariant: no call panics. As with the builder, one that cannot be carried out is remembered as an error, and
//! all other checks are the verifier's, which `finish` runs.

mod blocks;
mod instructions;
mod order;

use self::order::Order;
use crate::analysis::{Use, Uses};
use crate::body::Body;
use crate::{
    Block, BodyView, Definition, FunctionBody, Module, Slot, SlotRole, StackSlot, Symbol, Type,
    Value, Verified, Verifier, VerifyCause, VerifyError, VerifyErrors,
};

/// Changes the body of one function.
///
/// Operands, edges and uses change at once. What is added to a block, removed or split from it shows in
/// [`BodyView::instructions`] only after [`commit`](Self::commit), so such an edit is quick however long the block is.
/// Every mistake is reported when the body is [finished](Self::finish).
///
/// ```
/// use mirl_ir::{Module, Opcode};
///
/// let mut module = Module::parse(
///     "mirl 1
///      func @twice(%x: i32) -> i32 {
///        %product = mul %x, 2
///        ret %product
///      }",
/// )?;
/// module.edit_body(module.find("twice").unwrap(), |editor| {
///     let body = editor.view();
///     let product = body.instructions(body.entry())[0];
///     let x = body.operands(product)[0];
///     let sum = editor.instruction(product, Opcode::Add, &[x, x]);
///     editor.replace_uses(product, sum);
///     editor.remove(product);
/// })?;
/// assert!(module.to_string().contains("add %x, %x"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct BodyEditor<'a> {
    module: &'a Module,
    function: Symbol,
    body: Body,
    uses: Uses,
    order: Order,
    /// Each value whose uses were replaced, and with what, for the debug info that names it.
    replacements: Vec<(Value, Value)>,
    has_changed: bool,
    errors: Vec<VerifyError>,
}

impl Module {
    /// Has `edit` change the body of `function`, and gives what that returns.
    ///
    /// # Errors
    /// If there is no body, or it does not verify before or after. The function then stays as it was.
    pub fn edit_body<R>(
        &mut self,
        function: Symbol,
        edit: impl FnOnce(&mut BodyEditor<'_>) -> R,
    ) -> Result<R, VerifyErrors> {
        let body =
            self.body(function).ok_or_else(|| vec![VerifyError::missing_body(self, function)])?;
        let mut verifier = Verifier::new();
        let verified = verifier.function(self, function, body)?;
        let mut editor = BodyEditor::new(verified);
        let result = edit(&mut editor);
        let body = editor.finish()?;
        self.set_body(function, body);
        Ok(result)
    }
}

impl<'a> BodyEditor<'a> {
    /// Starts to edit a copy of a body.
    pub fn new(verified: Verified<'a>) -> Self {
        let body = verified.body().storage().clone();
        Self {
            module: verified.module(),
            function: verified.function(),
            uses: Uses::new(verified.body()),
            order: Order::new(&body),
            body,
            replacements: Vec::new(),
            has_changed: false,
            errors: Vec::new(),
        }
    }

    /// The declarations around the body.
    pub fn module(&self) -> &'a Module {
        self.module
    }

    /// The function whose body it is.
    pub fn function(&self) -> Symbol {
        self.function
    }

    /// Reads the body. Its lists of instructions are those of the last [`commit`](Self::commit).
    pub fn view(&self) -> BodyView<'_> {
        (&self.body).into()
    }

    /// Where each value is used now.
    pub fn uses(&self) -> &Uses {
        &self.uses
    }

    /// The block that holds `inst` now, if any does.
    pub fn block_of(&self, inst: Value) -> Option<Block> {
        self.order.block_of(inst)
    }

    /// Whether anything has been edited.
    pub fn has_changed(&self) -> bool {
        self.has_changed
    }

    /// Brings the lists of instructions up to date. It takes as long as the edited blocks are.
    pub fn commit(&mut self) {
        self.order.write_back(&mut self.body);
    }

    /// Verifies the body, and gives it.
    ///
    /// # Errors
    /// The calls of this editor that could not be carried out or, if there were none, all that the verifier finds.
    pub fn finish(mut self) -> Result<FunctionBody, VerifyErrors> {
        if !self.errors.is_empty() {
            return Err(self.errors.into());
        }
        self.commit();
        self.update_debug_info();
        match Verifier::new().function(self.module, self.function, &self.body) {
            Ok(_) => Ok(self.body.into()),
            Err(errors) => Err(errors.with_listing(self.module, self.function, self.body)),
        }
    }

    /// A variable follows its value to what replaced it, and has no place if that was removed.
    fn update_debug_info(&mut self) {
        // From the last replacement back, so that each value ends where the whole series takes it.
        let mut places: Vec<Option<Value>> = self.body.values().map(Some).collect();
        for &(old, new) in self.replacements.iter().rev() {
            places[old.index()] = places[new.index()];
        }
        let exists = |&value: &Value| match self.view().definition(value) {
            Definition::Result(inst, _) => self.block_of(inst).is_some(),
            Definition::Literal | Definition::Param(..) | Definition::Caught => true,
        };
        places.iter_mut().for_each(|place| *place = place.filter(exists));
        for block in self.body.blocks() {
            self.body.map_bound(block, |value| places[value.index()]);
        }
    }

    fn fail(&mut self, cause: VerifyCause) {
        self.errors.push(VerifyError::of_symbol(self.module, self.function, cause));
    }

    /// Whether all of `values` are of this body. If not, that is remembered.
    fn owns(&mut self, values: &[Value]) -> bool {
        let count = self.body.value_count();
        let foreign = values.iter().find(|value| value.as_bits() as usize >= count);
        foreign.inspect(|value| self.fail(VerifyCause::Foreign(value.to_string()))).is_none()
    }

    /// The block that holds `inst`. If none does, that is remembered.
    fn placed(&mut self, inst: Value) -> Option<Block> {
        let block = self.block_of(inst);
        if block.is_none() {
            self.refuse(inst, "an instruction that stands in a block");
        }
        block
    }

    fn refuse(&mut self, value: Value, expected: &'static str) {
        let found = self.body.names().value(value);
        self.fail(VerifyCause::WrongKind { found, expected });
    }
}

/// Values and their uses.
impl BodyEditor<'_> {
    /// Any scalar or vector, from its bits, as for [`FunctionBuilder::constant`](crate::FunctionBuilder::constant).
    pub fn constant(&mut self, ty: Type, words: &[u64]) -> Value {
        self.body.constant_from_words(ty, words)
    }

    /// An arbitrary value, which may differ at each use.
    pub fn any(&mut self, ty: Type) -> Value {
        self.body.any(ty)
    }

    /// The address of a function, or that `offset` bytes after the start of data.
    pub fn address(&mut self, symbol: Symbol, offset: i64) -> Value {
        self.body.address(symbol, offset)
    }

    /// Makes room in the frame for `count` values of type `ty`, aligned as stated or else as the type is.
    pub fn create_slot(&mut self, ty: Type, count: u64, align: Option<u32>) -> Slot {
        self.body.slots.push(StackSlot { ty, count, align, role: SlotRole::Plain })
    }

    /// The address `offset` bytes after the start of `slot`.
    pub fn slot_address(&mut self, slot: Slot, offset: i64) -> Value {
        self.body.slot_address(slot, offset)
    }

    /// Makes one operand, or one argument of an edge, use `value`.
    pub fn set_use(&mut self, place: Use, value: Value) {
        if !self.uses.contains(place) {
            return self.fail(VerifyCause::Foreign(format!("the use {place:?}")));
        }
        if !self.owns(&[value]) {
            return;
        }
        let stored = match place {
            Use::Operand(inst, position) => &mut self.body.operands_mut(inst)[position as usize],
            Use::Arg(edge, position) => &mut self.body.args_mut(edge)[position as usize],
        };
        let old = std::mem::replace(stored, value);
        self.uses.remove(old, place);
        self.uses.add(value, place);
        self.has_changed |= old != value;
    }

    /// Makes all that uses `old` use `new`.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        if old != new && self.owns(&[old, new]) {
            self.uses.of(old).to_vec().into_iter().for_each(|place| self.set_use(place, new));
            self.replacements.push((old, new));
        }
    }
}
