//! Decodes calls.

use mirl_ir::{Flags, Type};

use super::BodyDecoder;
use super::exceptions::Bundles;
use super::operands::Operand;
use crate::bitcode::attributes::AttributeList;
use crate::bitcode::codes::{constant, convention};
use crate::bitcode::constants::Kind;
use crate::bitcode::stream::{Operands, bytes_of};
use crate::bitcode::types::FunctionType;
use crate::convention::Convention;
use crate::error::{Error, Result};
use crate::index::Global;
use crate::translate::{Call, Callee, Intrinsic, TOKEN, admit_assembly};
use crate::types::Ty;

/// The bits of the second operand of a call. Its convention stands between the first two.
const TAIL: u64 = 1;
const MUST_TAIL: u64 = 1 << 14;
const HAS_FAST_MATH_FLAGS: u64 = 1 << 17;
const CONVENTION_MASK: u64 = 0x3FF;

impl<'m> BodyDecoder<'m> {
    pub(super) fn call(&mut self, mut operands: Operands<'_>) -> Result<()> {
        let [attributes, marks] = operands.array()?;
        let convention = convention(marks >> 1 & CONVENTION_MASK, operands.at)?;
        if marks & HAS_FAST_MATH_FLAGS != 0 {
            operands.next()?;
        }
        let flags = match (marks & MUST_TAIL != 0, marks & TAIL != 0) {
            (true, _) if self.is_variadic => {
                return Err(self.out.code.unsupported("passing on variadic arguments with `...`"));
            }
            (true, _) => Flags::MUST_TAIL,
            (false, true) => Flags::TAIL,
            (false, false) => Flags::empty(),
        };
        self.typed_call(operands, attributes, convention, flags)
    }

    pub(super) fn invoke(&mut self, mut operands: Operands<'_>) -> Result<()> {
        let invoke = self.out.start_invoke();
        let [attributes, marks, normal, unwind] = operands.array()?;
        let convention = convention(marks & CONVENTION_MASK, operands.at)?;
        self.typed_call(operands, attributes, convention, Flags::empty())?;
        self.out.finish_invoke(&invoke, self.label(normal), self.label(unwind));
        self.end_block();
        Ok(())
    }

    /// Decodes the type, the callee and the arguments.
    fn typed_call(
        &mut self,
        mut operands: Operands<'_>,
        attributes: u64,
        convention: Convention,
        flags: Flags,
    ) -> Result<()> {
        let (file, at, bundles) = (self.file, operands.at, std::mem::take(&mut self.bundles));
        let (list, ty) =
            (file.attributes.list(attributes, at)?, file.types.function(operands.next()?, at)?);
        let (result, called) = (file.types.result(ty.result, at)?, self.operand(&mut operands)?);
        let constraints;
        let callee = match self.constant(called.id).map(|constant| constant.kind) {
            Some(Kind::Symbol(symbol, 0)) => self.out.callee(Global::Symbol(symbol)),
            Some(Kind::Intrinsic(intrinsic)) => Callee::Intrinsic(intrinsic),
            Some(Kind::DebugIntrinsic(code)) => return self.debug_call(code.into(), operands),
            Some(Kind::Record(code, run)) if u64::from(code) == constant::ASSEMBLY => {
                let table = if called.id < file.constants.end() {
                    &file.constants
                } else {
                    &self.constants
                };
                constraints = assembly_constraints(Operands { rest: table.operands(run), at })?;
                Callee::Assembly(&constraints)
            }
            _ if called.ty == Ty::Leaf(Type::FUNCREF) => Callee::Address(self.value(called)?),
            _ => Callee::Address(self.value_of_type(called.id, Type::PTR)?),
        };
        // As in text, only a variadic call states its parameters. The arguments of any other give them.
        let (types, signature) = (&self.out.code.types, &mut self.out.signature);
        types.start_signature(signature, result, list.result.extension, at)?;
        signature.variadic = ty.is_variadic;
        for &param in ty.params.iter().filter(|_| ty.is_variadic) {
            types.push_params(
                &mut signature.params,
                file.types.value(param, at)?,
                Default::default(),
                at,
            )?;
        }
        let mut call = self.out.start_call(&callee, convention, result, flags, ty.is_variadic);
        call.is_nounwind = file.attributes.of_function(list).nounwind;
        match (callee, bundles) {
            // A hint's arguments may be metadata, and are not read.
            (Callee::Intrinsic(Intrinsic::Hint), _) => {}
            (_, Bundles::Others) => return Err(Error::unsupported(at, "an operand bundle")),
            (_, Bundles::None | Bundles::Funclet(_)) => {
                self.arguments(&mut call, operands, ty, list, callee.takes_token())?;
                if let Bundles::Funclet(token) = bundles {
                    self.funclet_bundle(token, callee.takes_funclet())?;
                }
            }
        }
        match self.out.finish_call(&call, &callee)? {
            Some(held) => self.slots.define(held, result, &mut self.out),
            None => Ok(()),
        }
    }

    #[inline]
    fn arguments(
        &mut self,
        call: &mut Call,
        mut operands: Operands<'_>,
        ty: &FunctionType,
        list: &AttributeList,
        takes_token: bool,
    ) -> Result<()> {
        let mut position = 0;
        while position < ty.params.len() || ty.is_variadic && !operands.rest.is_empty() {
            let (id, ty) = match ty.params.get(position) {
                Some(_) if takes_token && position == 0 => {
                    (self.slots.absolute(operands.next()?), Ty::Leaf(TOKEN))
                }
                Some(&param) => (
                    self.slots.absolute(operands.next()?),
                    self.file.types.value(param, operands.at)?,
                ),
                None => self.operand(&mut operands).map(|Operand { id, ty, .. }| (id, ty))?,
            };
            self.push(id, ty)?;
            self.out.pass(call, ty, &list.param(position))?;
            position += 1;
        }
        Ok(())
    }
}

/// The constraints in a record of inline assembly. They follow its type, its flags and its template.
fn assembly_constraints(mut operands: Operands<'_>) -> Result<Vec<u8>> {
    let [_ty, _flags, length] = operands.array()?;
    admit_assembly(&bytes_of(operands.take(length)?), operands.at)?;
    let length = operands.next()?;
    operands.take(length).map(bytes_of)
}
