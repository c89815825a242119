//! What each verb does.

mod abi;
mod cc;
mod cfg;
mod compile;
mod ct;
mod dyld;
mod emit;
mod inspect;
mod link;
mod number;
mod opt;
#[cfg(feature = "run")]
mod run;
mod sandbox;
mod spirv;
mod target;
mod trace;
mod yaml;

pub(crate) use self::abi::abi;
pub(crate) use self::cc::{Cc, Language, cc};
pub(crate) use self::cfg::cfg;
pub(crate) use self::ct::{Ct, ct};
pub(crate) use self::dyld::{Dyld, dyld};
pub(crate) use self::emit::emit;
pub(crate) use self::inspect::{format, targets, verify};
pub(crate) use self::link::{Linking, help as link_help, link};
pub(crate) use self::opt::opt;
#[cfg(feature = "run")]
pub(crate) use self::run::run;
pub(crate) use self::sandbox::Sandbox;
pub(crate) use self::spirv::{Spirv, spirv};
pub(crate) use self::yaml::{obj2yaml, yaml2obj};

#[cfg(not(feature = "run"))]
pub(crate) fn run(
    _: &crate::arguments::Run,
) -> Result<std::process::ExitCode, crate::failure::Failure> {
    Err(crate::failure::Failure::wrong_call(
        "this mirl was built without the cargo feature `run`, so it has no engine",
    ))
}
