//! Reading WGSL in a child process, where naga can be held to limits of time and memory.

use std::io::{self, Read};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use super::compilation::{Compiled, OUTPUT};
use super::front_end::Options;
use super::{Problem, wgsl};
use crate::reflect::given::Given;
use isoshade_spirv::Binary;

/// The hidden subcommand that calls [`serve`].
pub const SUBCOMMAND: &str = "read-wgsl";

/// The memory that naga may take, unless the user says otherwise. Real shaders need a few MiB.
const MEMORY: u64 = 1 << 30;

static IS_INSTALLED: AtomicBool = AtomicBool::new(false);

/// The modules, and whether each setting was used.
type Reply = (Result<Vec<Binary>, Problem>, Vec<bool>);

/// Has this process, whose program has [`SUBCOMMAND`], read every WGSL file in a child.
pub fn install() {
    IS_INSTALLED.store(true, Ordering::Relaxed);
}

pub(super) fn is_installed() -> bool {
    IS_INSTALLED.load(Ordering::Relaxed)
}

/// Does what [`wgsl::compile`] does, in a child.
pub(super) fn compile(source: &str, given: &Given, options: &Options) -> Result<Compiled, Problem> {
    let by = wgsl::compilation(source);
    let garbled = |error| Problem::Environment(format!("cannot talk to naga's process: {error}"));
    let request = postcard::to_stdvec(&(source, given)).map_err(garbled)?;
    let command = |scratch: &Path| {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(SUBCOMMAND).arg(scratch.join(OUTPUT));
        Ok(command)
    };
    let limits = options.limits(MEMORY);
    // The child tells of a refusal in its reply, and fails only if it cannot write that.
    let failed = |log: &str| Problem::Environment(format!("naga's process: {}", log.trim()));
    let reply = by.run(command, (request, limits), failed)?;
    let (modules, used): Reply = postcard::from_bytes(&reply).map_err(garbled)?;
    for (setting, is_used) in given.settings.iter().zip(used) {
        setting.is_met.fetch_or(is_used, Ordering::Relaxed);
    }
    Ok(Compiled { modules: modules?, by })
}

/// Answers the request on standard input, in the file `reply`.
pub fn serve(reply: &Path) -> io::Result<()> {
    let mut request = Vec::new();
    io::stdin().read_to_end(&mut request)?;
    let (source, given): (&str, Given) =
        postcard::from_bytes(&request).map_err(io::Error::other)?;
    let modules = wgsl::compile(source, &given).map(|compiled| compiled.modules);
    let used = given.settings.iter().map(|it| it.is_met.load(Ordering::Relaxed)).collect();
    std::fs::write(reply, postcard::to_stdvec::<Reply>(&(modules, used)).map_err(io::Error::other)?)
}
