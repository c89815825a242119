//! One whole call: where each of its arguments and results travels.

use std::ops::Range;

use mirl_ir::{Convention, Param, Signature, Type};

use crate::{Abi, Area, MachineType, Passing};

/// Where one argument or result travels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// Nowhere, as it holds nothing.
    Ignored,
    /// In the machine parameters or results at these positions, the lowest bits, lanes or cells first.
    Direct(Range<usize>),
    /// In a copy, whose address is the machine parameter at this position.
    ByReference(usize),
    /// At this offset in the [result area](CallLayout::result_area).
    InResultArea(u64),
    /// At this offset in the [variadic area](CallLayout::variadic_area).
    InVariadicArea(u64),
    /// In a copy, whose address lies at this offset in the variadic area.
    ByReferenceInVariadicArea(u64),
}

/// How one call is made, down to its machine values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallLayout {
    machine_params: Vec<MachineType>,
    machine_results: Vec<MachineType>,
    arguments: Vec<Location>,
    results: Vec<Location>,
    result_area: Option<Area>,
    variadic_area: Option<Area>,
}

impl CallLayout {
    /// The parameters of the machine's function.
    pub fn machine_params(&self) -> &[MachineType] {
        &self.machine_params
    }

    /// The results of the machine's function.
    pub fn machine_results(&self) -> &[MachineType] {
        &self.machine_results
    }

    /// Where each argument travels: the fixed ones, then the variadic ones.
    pub fn arguments(&self) -> &[Location] {
        &self.arguments
    }

    /// Where each result travels.
    pub fn results(&self) -> &[Location] {
        &self.results
    }

    /// The memory for the results (`sret`), if they travel there. Its address is the first machine parameter.
    pub fn result_area(&self) -> Option<Area> {
        self.result_area
    }

    /// The memory for the variadic arguments, if the signature is variadic. Its address is the last machine parameter.
    pub fn variadic_area(&self) -> Option<Area> {
        self.variadic_area
    }
}

/// Why a call has no layout.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AbiError {
    /// A type is `void`, or an aggregate that the [`Abi`] was not made for.
    #[error("no value of the module has the type {0}")]
    UnknownType(Type),
    /// There are variadic arguments for a signature that takes none.
    #[error("the signature takes no variadic arguments")]
    NotVariadic,
}

impl Abi {
    /// Lays out a call of a function with this signature, with `variadic` arguments after the fixed ones.
    pub fn call(&self, signature: &Signature, variadic: &[Type]) -> Result<CallLayout, AbiError> {
        if !signature.variadic && !variadic.is_empty() {
            return Err(AbiError::NotVariadic);
        }
        let declared = signature.params.iter().chain(&signature.results).map(|param| param.ty);
        if let Some(ty) = declared.chain(variadic.iter().copied()).find(|&ty| !self.knows(ty)) {
            return Err(AbiError::UnknownType(ty));
        }

        let convention = signature.convention;
        let result_area = self.returns_in_memory(signature).then(|| self.result_area(signature));
        let results = match result_area {
            Some(_) => self.result_offsets(signature).map(Location::InResultArea).collect(),
            None => self.in_machine_values(convention, &signature.results, 0),
        };
        let mut arguments =
            self.in_machine_values(convention, &signature.params, result_area.is_some().into());
        let mut variadic_area = Area::EMPTY;
        arguments.extend(variadic.iter().map(|&ty| self.in_variadic_area(ty, &mut variadic_area)));

        let machine = self.lower(signature);
        Ok(CallLayout {
            machine_params: machine_types(&machine.params),
            machine_results: machine_types(&machine.results),
            arguments,
            results,
            result_area,
            variadic_area: signature.variadic.then_some(variadic_area),
        })
    }

    /// Gives each of `values` the next machine values, from the position `next` on.
    fn in_machine_values(
        &self,
        convention: Convention,
        values: &[Param],
        mut next: usize,
    ) -> Vec<Location> {
        let locate = |value: &Param| {
            let first = next;
            next += self.machine_values(convention, value.ty).count();
            match self.passing(convention, value.ty) {
                Passing::Ignored => Location::Ignored,
                Passing::Direct(_) | Passing::Expanded => Location::Direct(first..next),
                Passing::ByReference => Location::ByReference(first),
            }
        };
        values.iter().map(locate).collect()
    }

    fn in_variadic_area(&self, ty: Type, area: &mut Area) -> Location {
        let offset = self.variadic_slot(ty).map_or(0, |slot| area.push(slot));
        match self.argument(ty) {
            Passing::Ignored => Location::Ignored,
            Passing::Direct(_) => Location::InVariadicArea(offset),
            Passing::ByReference | Passing::Expanded => Location::ByReferenceInVariadicArea(offset),
        }
    }
}

fn machine_types(lowered: &[Param]) -> Vec<MachineType> {
    let machine_type = |param: &Param| MachineType::of(param.ty).expect("the signature is lowered");
    lowered.iter().map(machine_type).collect()
}
