//! Running the program, and finding the drivers and files that tests use.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;

use isoshade_testing as testing;

/// A folder to run the program in.
pub struct Sandbox {
    folder: TempDir,
    /// The value of `ISOSHADE_DRIVERS`.
    drivers: PathBuf,
}

/// A run that has ended.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// One in which the program has only what the system has.
    pub fn new() -> Self {
        Self { folder: TempDir::with_prefix("isoshade tést ").unwrap(), drivers: PathBuf::new() }
    }

    /// One in which it also has what scripts/setup has installed.
    pub fn equipped() -> Self {
        Self { drivers: ours(".drivers"), ..Self::new() }
    }

    /// An equipped one that can run `target`, with a stand-in where this machine lacks the real program.
    pub fn for_target(target: &str) -> Option<Self> {
        let sandbox = Self::equipped();
        let step = target.split('+').next().unwrap();
        if !["dxc", "tint:hlsl", "tint:msl"].contains(&step) || is_listed(step) {
            return is_available(target).then_some(sandbox);
        }
        sandbox.use_stand_in(step.split(':').next().unwrap());
        is_available(&target.replace(step, "tint+slang+spirv-cross")).then_some(sandbox)
    }

    /// Configures the stand-in for `dxc` or `tint`.
    pub fn use_stand_in(&self, tool: &str) {
        static PROGRAMS: LazyLock<[PathBuf; 2]> =
            LazyLock::new(|| ["dxc", "tint"].map(|name| build_as("stand_in", name, &[])));
        let program = PROGRAMS.iter().find(|it| it.ends_with(tool)).unwrap();
        self.write("isoshade.toml", format!("[tools]\n{tool} = {program:?}\n"));
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// Writes an executable script. A child writes it, since a file that this process holds open for
    /// writing while another test starts a program could not be run.
    #[cfg(target_os = "linux")]
    pub fn write_script(&self, name: &str, text: &str) {
        let line = r#"printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#;
        Ran::of(Command::new("sh").args(["-c", line]).arg(self.path(name)).arg(text)).ends_with(0);
    }

    /// Has the example under `heading` in a page of the manual be its isoshade.toml.
    pub fn use_example(&self, page: &str, heading: &str) {
        let manual = std::fs::read_to_string(ours("docs").join(page)).unwrap();
        let (_, rest) = manual.split_once(&format!("## {heading}\n")).unwrap();
        let (_, rest) = rest.split_once("```toml\n").unwrap();
        self.write("isoshade.toml", rest.split_once("```").unwrap().0);
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        std::fs::read(self.path(&name))
            .unwrap_or_else(|it| panic!("{}: {it}", name.as_ref().display()))
    }

    pub fn text(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The `report.json` in `folder`.
    pub fn report(&self, folder: impl AsRef<Path>) -> Value {
        serde_json::from_slice(&self.read(folder.as_ref().join("report.json"))).unwrap()
    }

    /// The program, with `line` split at spaces and each `{}` in it replaced by one of `values`.
    pub fn command(&self, line: &str, values: &[&dyn AsRef<OsStr>]) -> Command {
        let mut values = values.iter().map(|value| value.as_ref());
        let mut command = Command::new(env!("CARGO_BIN_EXE_isoshade"));
        command.args(
            line.split(' ').map(|it| if it == "{}" { values.next().unwrap() } else { it.as_ref() }),
        );
        command
            .current_dir(&self.folder)
            .env_remove("VK_DRIVER_FILES")
            .env_remove("VK_ICD_FILENAMES");
        command.env("ISOSHADE_DRIVERS", &self.drivers);
        command
    }

    pub fn run(&self, line: &str, values: &[&dyn AsRef<OsStr>]) -> Ran {
        Ran::of(&mut self.command(line, values))
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: status.code().unwrap_or(-1), stdout, stderr }
    }

    #[track_caller]
    pub fn ends_with(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.stdout, self.stderr);
        self
    }

    pub fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let [only] = &self.lines()[..] else { panic!("one line was expected: {self:?}") };
        only.clone()
    }
}

/// The verdict of a line of `run`, with its blame if it has one.
pub fn verdict_and_blame(line: &Value) -> String {
    let blame = line["blame"].as_str().map(|it| format!(" in {it}")).unwrap_or_default();
    format!("{}{blame}", line["verdict"].as_str().unwrap())
}

/// Waits for `condition`, for far longer than it should take.
pub fn comes_true(mut condition: impl FnMut() -> bool) -> bool {
    (0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        condition()
    })
}

/// Sends a signal to a process that the test has started, unless that has ended.
#[cfg(target_os = "linux")]
pub fn send(signal: &str, process: u32) {
    Ran::of(Command::new("sh").args(["-c", &format!("kill -{signal} {process}")]));
}

/// A path in the checkout.
pub fn ours(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files of the built-in references, sorted.
pub fn corpus() -> Vec<PathBuf> {
    let mut all: Vec<_> = ours("corpus").read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    all.retain(|path| path.extension().is_some_and(|it| it == "wgsl" || it == "spvasm"));
    all.sort();
    all
}

/// Whether SPIRV-Tools and glslang are there. Without them, the test is skipped.
pub fn has_tools() -> bool {
    ["spirv-val", "spirv-opt", "glslangValidator"]
        .iter()
        .all(|name| testing::program(name).is_some())
}

/// Whether a [`Sandbox::equipped`] has each part of `target`. If not, the test is skipped.
pub fn is_available(target: &str) -> bool {
    target
        .split('+')
        .find(|part| !is_listed(part))
        .inspect(|it| testing::skip_without(it))
        .is_none()
}

fn is_listed(part: &str) -> bool {
    static LISTED: LazyLock<Vec<Value>> =
        LazyLock::new(|| Sandbox::equipped().run("targets --json", &[]).lines());
    let name = if part == "wgpu:gl" { part.to_owned() } else { part.replace("wgpu:", "vulkan:") };
    LISTED.iter().any(|line| line["name"] == name && line["available"] == true)
}

/// The option of `vulkan:` and `wgpu:` that picks SwiftShader.
pub fn swiftshader() -> Option<String> {
    let manifest = ours(".drivers/swiftshader/vk_swiftshader_icd.json");
    if !manifest.exists() {
        testing::skip_without("SwiftShader");
    }
    manifest.exists().then(|| manifest.display().to_string())
}

/// The option that picks the system's lavapipe, and the version of its Mesa.
pub fn lavapipe() -> Option<(String, String)> {
    static LISTED: LazyLock<Vec<Value>> =
        LazyLock::new(|| Sandbox::new().run("targets --json", &[]).lines());
    let Some(line) = LISTED.iter().find(|line| line["name"] == "vulkan:lavapipe") else {
        testing::skip_without("lavapipe");
        return None;
    };
    let version = line["detail"].as_str()?.split("Mesa ").nth(1)?.split(' ').next()?;
    Some(("lavapipe".to_owned(), version.to_owned()))
}

/// The drivers without a known fault on the samples: SwiftShader, the current lavapipe, and the
/// manifests that `ISOSHADE_TEST_DRIVERS` lists as `PATH` would.
pub fn sound_drivers() -> Vec<String> {
    let listed = std::env::var_os("ISOSHADE_TEST_DRIVERS");
    let more = listed.iter().flat_map(std::env::split_paths).map(|path| path.display().to_string());
    let name =
        format!(".drivers/lavapipe/share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH);
    let current = Some(ours(&name)).filter(|it| it.exists()).map(|it| it.display().to_string());
    swiftshader().into_iter().chain(current).chain(more).collect()
}

/// Every executor that runs a scene, on every driver.
pub fn executors() -> Vec<String> {
    let drivers = sound_drivers().into_iter().chain(lavapipe().map(|(name, _)| name));
    let each = drivers.flat_map(|driver| [format!("vulkan:{driver}"), format!("wgpu:{driver}")]);
    each.chain(["interp".to_owned()]).collect()
}

/// The value of `--compiler` for the faulty compiler with `faults`.
pub fn faulty_compiler(faults: &str) -> String {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| build("faulty"));
    format!("'{}' {{in}} {{out}} {faults}", PROGRAM.display())
}

/// The compiler of text.
pub fn text_compiler() -> &'static Path {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| build("text"));
    &PROGRAM
}

/// Builds one of tests/compilers, since `cargo test --test cli` does not build examples.
fn build(compiler: &str) -> PathBuf {
    build_as(compiler, &format!("{compiler}_compiler{}", std::env::consts::EXE_SUFFIX), &[])
}

/// The same, as the file `name`, with further `options` for rustc.
pub fn build_as(compiler: &str, name: &str, options: &[&str]) -> PathBuf {
    let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.arg("--edition=2024").args(options).arg(ours(&format!("tests/compilers/{compiler}.rs")));
    Ran::of(rustc.arg("-o").arg(folder.path().join(name))).ends_with(0);
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::rename(folder.path().join(name), &program).unwrap();
    program
}
