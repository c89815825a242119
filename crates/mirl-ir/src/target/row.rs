//! A target row as it is stored, in RON. Adding a field here needs a default, so that older rows still load.

use serde::{Deserialize, Deserializer, de};

use super::{Capabilities, Features};

pub(super) const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename = "Target", deny_unknown_fields)]
pub(super) struct Row {
    #[serde(deserialize_with = "format")]
    pub(super) format: u32,
    pub(super) name: String,
    #[serde(default)]
    pub(super) triples: Vec<String>,
    #[serde(deserialize_with = "capabilities")]
    pub(super) capabilities: Capabilities,
    #[serde(deserialize_with = "features")]
    pub(super) features: Features,
    pub(super) layout: DataLayout,
    pub(super) abi: CallingConvention,
    pub(super) division: Division,
    pub(super) nan: Nan,
    #[serde(default)]
    pub(super) address_model: Option<AddressModel>,
    #[serde(default)]
    pub(super) host: Option<Host>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DataLayout {
    pub(super) pointer_bits: u32,
    /// A scalar is aligned to its size, rounded up to a power of two, but to no more than this.
    pub(super) max_scalar_align: u32,
    pub(super) stack_align: u32,
}

/// The rules by which arguments and results travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename = "Abi")]
pub enum CallingConvention {
    /// The Basic C ABI of WebAssembly/tool-conventions.
    BasicC,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Division {
    pub(super) by_zero: Outcome,
    pub(super) quotient_overflow: Outcome,
    pub(super) remainder_overflow: Outcome,
}

/// What the machine's division does where mathematics has no answer that fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Outcome {
    /// The division traps.
    Traps,
    /// The division gives zero.
    Zero,
}

/// Which NaN an arithmetic instruction gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Nan {
    /// A quiet one of either sign: the canonical one, unless an operand is another NaN.
    Arithmetic,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AddressModel {
    #[serde(deserialize_with = "features")]
    pub(super) one_thread_unless: Features,
    pub(super) thread_local_models: Vec<ThreadLocalModel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(super) enum ThreadLocalModel {
    LocalExec,
}

/// The surroundings of a final module.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Host {
    /// Where imports come from, unless they name their own module.
    pub import_module: String,
    /// The address of the first data.
    pub image_base: u64,
    /// The bytes of stack, which lie below the image base.
    pub stack_size: u64,
    /// The function that the host starts a program with.
    #[serde(default)]
    pub entry: Option<String>,
}

fn format<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    match u32::deserialize(input)? {
        FORMAT => Ok(FORMAT),
        other => Err(de::Error::custom(format_args!(
            "the row has format {other}, but this mirl reads only format {FORMAT}; use a newer mirl"
        ))),
    }
}

fn capabilities<'de, D: Deserializer<'de>>(input: D) -> Result<Capabilities, D::Error> {
    Vec::<String>::deserialize(input)?.iter().try_fold(Capabilities::empty(), |set, name| {
        let unknown = || de::Error::custom(format_args!("no capability is called `{name}`"));
        Ok(set | Capabilities::from_name(name).ok_or_else(unknown)?)
    })
}

fn features<'de, D: Deserializer<'de>>(input: D) -> Result<Features, D::Error> {
    Vec::<String>::deserialize(input)?.iter().try_fold(Features::empty(), |set, name| {
        let unknown = || de::Error::custom(format_args!("no feature is called `{name}`"));
        Ok(set.enable(Features::from_name(name).ok_or_else(unknown)?))
    })
}
