//! The words that go before isoshade's command, to start it on another machine or under another program.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use isoshade_tools::{CommandLine, system};

/// How long a device that has not answered is left alone, while others do answer.
const REST: Duration = Duration::from_secs(30);

/// A command that no machine has, as it is given to a launcher and as a shell reads it.
const PROBE: [&str; 2] = ["isoshade${no_such_variable}-probe", "isoshade-probe"];

/// One or more like devices, each with the words that reach it.
#[derive(Clone, Debug)]
pub struct Launcher {
    /// The name of the driver or the target that it is for.
    pub name: String,
    devices: Vec<Arc<Device>>,
}

/// A launcher is the same as another of its name, whatever has become of its devices.
impl PartialEq for Launcher {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Launcher {}

/// One machine, or one way to start a process on this one.
#[derive(Debug)]
pub struct Device {
    words: CommandLine,
    /// isoshade's path there, unless that is the same as here.
    worker: Option<String>,
    /// Where the launcher runs, if not in the current folder.
    folder: Option<PathBuf>,
    /// Whether the launcher hands its arguments on as they are. `ssh` and `adb` join them for a shell.
    is_direct: OnceLock<bool>,
    has_answered: AtomicBool,
    /// When it last failed to answer, unless it has answered since.
    failed: Mutex<Option<Instant>>,
    pub workers: AtomicUsize,
}

impl Launcher {
    /// One with a device for each of `lines`, which are written for `folder`.
    pub(crate) fn new(
        name: &str,
        lines: &[CommandLine],
        worker: Option<&str>,
        folder: Option<&Path>,
    ) -> Self {
        let device = |words: &CommandLine| Device {
            words: folder.map_or_else(|| words.clone(), |it| words.with_program_in(it)),
            worker: worker.map(str::to_owned),
            folder: folder.map(Path::to_owned),
            is_direct: OnceLock::new(),
            has_answered: AtomicBool::new(false),
            failed: Mutex::new(None),
            workers: AtomicUsize::new(0),
        };
        Self { name: name.to_owned(), devices: lines.iter().map(device).map(Arc::new).collect() }
    }

    /// A launcher for each of its devices alone.
    pub(crate) fn each(&self) -> impl Iterator<Item = Self> {
        self.devices.iter().map(|it| Self { name: self.name.clone(), devices: vec![it.clone()] })
    }

    /// `command`, behind the words of its first device.
    pub fn before(&self, command: &Command) -> Command {
        let mut all = self.devices[0].launcher();
        all.arg(command.get_program()).args(command.get_args());
        all
    }

    /// Its devices in the order in which they are tried: the idlest first, and those that are away last.
    pub(super) fn in_order(&self) -> Vec<Arc<Device>> {
        let mut all = self.devices.clone();
        all.sort_by_cached_key(|it| (it.is_resting(), it.workers.load(Ordering::Relaxed)));
        all
    }
}

impl fmt::Display for Launcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.devices.iter().map(ToString::to_string)).join(" or "))
    }
}

impl Device {
    fn launcher(&self) -> Command {
        let folder = self.folder.as_deref().unwrap_or(Path::new("."));
        let mut command = self.words.command(&[("{folder}", folder.as_os_str())]);
        self.folder.iter().for_each(|it| _ = command.current_dir(it));
        command
    }

    /// The command that starts an agent. All else goes over its standard input, so only isoshade's path
    /// ever meets a shell.
    pub fn command(&self) -> std::io::Result<Command> {
        let own = || system::own_path().map(|it| it.display().to_string());
        let path = self.worker.clone().map_or_else(own, Ok)?;
        let quoted = shell_words::quote(&path);
        let is_bare = quoted == path || *self.is_direct.get_or_init(|| self.repeats_the_probe());
        let mut command = self.launcher();
        command.args([if is_bare { &*path } else { &*quoted }, super::AGENT]);
        Ok(command)
    }

    /// Whether the launcher names a missing program just as it was given. Wine names none.
    fn repeats_the_probe(&self) -> bool {
        let mut command = self.launcher();
        let stem = Path::new(command.get_program()).file_name().unwrap_or_default();
        if stem.to_string_lossy().starts_with("wine") {
            return true;
        }
        command.arg(PROBE[0]);
        let said = isoshade_tools::run(command).map(|it| it.log).unwrap_or_default();
        said.contains(PROBE[0]) && !said.contains(PROBE[1])
    }

    /// Whether it is worth waiting for.
    pub fn has_answered(&self) -> bool {
        self.has_answered.load(Ordering::Relaxed)
    }

    /// Enters how a try to reach it has ended, and says whether the one before ended otherwise.
    pub fn enter(&self, has_answered: bool) -> bool {
        self.has_answered.fetch_or(has_answered, Ordering::Relaxed);
        let mut failed = self.failed.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut *failed, (!has_answered).then(Instant::now)).is_some()
            == has_answered
    }

    fn is_resting(&self) -> bool {
        let failed = self.failed.lock().unwrap_or_else(PoisonError::into_inner);
        failed.is_some_and(|it| it.elapsed() < REST)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.words)
    }
}
