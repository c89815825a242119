//! What a program under `mirl run` sees of the host. Without a flag that is no file and no variable.

use std::path::PathBuf;

#[derive(Debug, clap::Args)]
pub(crate) struct Sandbox {
    /// Let the program read and write in the folder HOST, under that name or as GUEST
    #[arg(long = "dir", value_name = "HOST[::GUEST]", value_parser = folder)]
    folders: Vec<(PathBuf, String)>,
    /// Give the program this variable; without a value, it gets the one that mirl has
    #[arg(long = "env", value_name = "NAME[=VALUE]", value_parser = variable)]
    variables: Vec<(String, Option<String>)>,
}

fn folder(text: &str) -> Result<(PathBuf, String), &'static str> {
    let (host, guest) = text.rsplit_once("::").unwrap_or((text, text));
    if host.is_empty() || guest.is_empty() {
        return Err("write HOST or HOST::GUEST");
    }
    Ok((host.into(), guest.to_owned()))
}

fn variable(text: &str) -> Result<(String, Option<String>), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), Some(value.to_owned()))),
        None if !text.is_empty() => match std::env::var_os(text).map(|it| it.into_string()) {
            Some(Err(_)) => Err("its value is not UTF-8"),
            value => Ok((text.to_owned(), value.and_then(Result::ok))),
        },
        _ => Err("write NAME=VALUE or NAME"),
    }
}

#[cfg(feature = "run")]
impl Sandbox {
    /// The host of the program `name`, which also has the standard streams.
    pub(super) fn context(
        &self,
        name: &str,
        args: &[String],
    ) -> Result<wasmtime_wasi::WasiCtxBuilder, crate::failure::Failure> {
        let mut context = wasmtime_wasi::WasiCtxBuilder::new();
        // The program has one thread, so nothing is gained by handing its calls to another.
        context.allow_blocking_current_thread(true).inherit_stdio().arg(name).args(args);
        // WASI 0.2 has sockets too, and no flag grants them.
        context.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        // The last value of a name counts, while `getenv` would take the first.
        let variables: std::collections::BTreeMap<_, _> = self.variables.iter().cloned().collect();
        for (name, value) in variables {
            if let Some(value) = value {
                context.env(name, value);
            }
        }
        for (host, guest) in &self.folders {
            let opened = context.preopened_dir(host, guest, wasmtime_wasi::FsPerms::ReadWrite);
            opened.map_err(|error| {
                let host = host.display();
                crate::failure::Failure::new(format_args!(
                    "cannot open the folder {host}: {error:#}"
                ))
            })?;
        }
        Ok(context)
    }
}
