//! A target row as it is stored, in RON. Adding a field here needs a default, so that older rows still load.

use serde::{Deserialize, Deserializer, de};

use super::{AbiKind, Capabilities, DivisionOutcome, Features, Host, NanRule, RelocationModel};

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
    #[serde(with = "StoredAbi")]
    pub(super) abi: AbiKind,
    pub(super) division: Division,
    #[serde(with = "StoredNan")]
    pub(super) nan: NanRule,
    #[serde(default)]
    pub(super) address_model: Option<AddressModel>,
    #[serde(default, deserialize_with = "host")]
    pub(super) host: Option<Host>,
    #[serde(skip)]
    pub(super) relocation_model: RelocationModel,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DataLayout {
    pub(super) pointer_bits: u32,
    /// A scalar is aligned to its size, rounded up to a power of two, but to no more than this.
    pub(super) max_scalar_align: u32,
    /// What takes the place of that for a float.
    #[serde(default)]
    pub(super) max_float_align: Option<u32>,
    pub(super) stack_align: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Division {
    #[serde(with = "StoredOutcome")]
    pub(super) by_zero: DivisionOutcome,
    #[serde(with = "StoredOutcome")]
    pub(super) quotient_overflow: DivisionOutcome,
    #[serde(with = "StoredOutcome")]
    pub(super) remainder_overflow: DivisionOutcome,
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
    GeneralDynamic,
}

// The public types are read through these copies, so that serde is no part of the API.

#[derive(Deserialize)]
#[serde(remote = "AbiKind", rename = "Abi")]
enum StoredAbi {
    BasicC,
}

#[derive(Deserialize)]
#[serde(remote = "DivisionOutcome", rename = "Outcome")]
enum StoredOutcome {
    Traps,
    Zero,
}

#[derive(Deserialize)]
#[serde(remote = "NanRule", rename = "Nan")]
enum StoredNan {
    Arithmetic,
}

#[derive(Deserialize)]
#[serde(rename = "Host", deny_unknown_fields)]
struct StoredHost {
    import_module: String,
    #[serde(default)]
    import_names: Option<Vec<String>>,
    image_base: u64,
    stack_size: u64,
    #[serde(default)]
    entry: Option<String>,
}

fn host<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Host>, D::Error> {
    let stored = Option::<StoredHost>::deserialize(input)?;
    Ok(stored.map(|StoredHost { import_module, import_names, image_base, stack_size, entry }| {
        Host {
            import_module,
            import_names: import_names.map(Into::into),
            image_base,
            stack_size,
            entry,
        }
    }))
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
