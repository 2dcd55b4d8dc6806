//! The user's own front ends: the `[[front_ends]]` of `isoshade.toml`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;

use super::compilation::{Compilation, Compiled, Compiler, OUTPUT};
use super::{Problem, files};
use isoshade_tools::{CommandLine, GivenLimits, Limits};

/// The most lines of a front end's complaint that are shown.
const SHOWN_LINES: usize = 10;

static INSTALLED: OnceLock<Vec<FrontEnd>> = OnceLock::new();

/// One entry, as it is written.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FrontEndSection {
    files: String,
    command: Option<CommandLine>,
    #[serde(default)]
    includes: Vec<PathBuf>,
    #[serde(default)]
    defines: Vec<String>,
    timeout: Option<String>,
}

/// How some files are compiled.
#[derive(Clone, Debug)]
pub struct FrontEnd {
    files: GlobMatcher,
    /// Without one, the files are GLSL for glslang.
    command: Option<CommandLine>,
    folder: PathBuf,
    pub(super) options: Options,
    /// Its command and options as they were written, which is the same on every machine.
    pub(super) spelling: String,
}

/// What any front end is given.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `-I` and `-D`, which dxc, slangc, glslc and glslang all spell alike.
    pub arguments: Vec<OsString>,
    /// The folders of `-I`.
    folders: Vec<PathBuf>,
    /// The configured limit, which comes before `--timeout`.
    timeout: Option<Duration>,
}

impl Options {
    /// The limits of a front end.
    pub fn limits(&self) -> Limits {
        let given = GivenLimits::installed();
        GivenLimits { time: self.timeout.or(given.time), ..given }
            .or(Limits { time: isoshade_tools::PATIENCE, ..Limits::default() })
    }

    /// Adds a folder in which includes are looked for.
    pub fn include(&mut self, folder: &Path) {
        let mut argument = OsString::from("-I");
        argument.push(folder);
        self.arguments.push(argument);
        self.folders.push(folder.to_owned());
    }

    /// The folders in which includes are looked for.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.folders.iter().map(PathBuf::as_path)
    }
}

impl FrontEnd {
    /// Checks an entry of the configuration in the absolute `folder`.
    pub fn new(section: &FrontEndSection, folder: &Path) -> Result<Self, String> {
        let FrontEndSection { files, command, includes, defines, timeout } = section;
        let mistake = |cause: String| format!("the front end for `{files}`: {cause}");
        let lacks = |it: &&str| command.as_ref().is_some_and(|command| !command.mentions(it));
        if let Some(placeholder) = ["{in}", "{out}"].into_iter().find(lacks) {
            return Err(mistake(format!("its command has no {placeholder}")));
        }
        let mut options = Options::default();
        includes.iter().for_each(|include| options.include(&folder.join(include)));
        options.arguments.extend(defines.iter().map(|define| format!("-D{define}").into()));
        if let Some(text) = timeout {
            let time = humantime::parse_duration(text);
            options.timeout = Some(time.map_err(|error| mistake(format!("its timeout: {error}")))?);
        }
        Ok(Self {
            files: matcher(files, folder).map_err(|error| mistake(error.kind().to_string()))?,
            command: command.as_ref().map(|command| command.anchored_in(folder)),
            folder: folder.to_owned(),
            options,
            spelling: serde_json::json!([command, includes, defines]).to_string(),
        })
    }

    /// Has this process use `all`, from now on.
    pub fn install(all: Vec<Self>) {
        INSTALLED.get_or_init(|| all);
    }

    /// What its command makes of `copy`, which holds `bytes` and stands for `path`, if it has a command.
    pub(super) fn compile(
        &self,
        path: &Path,
        copy: &Path,
        bytes: &[u8],
    ) -> Option<Result<Compiled, Problem>> {
        let line = self.command.as_ref()?;
        let spell = |input: &Path, output: &Path| {
            let mut command = line.command(&[("{in}", input.as_ref()), ("{out}", output.as_ref())]);
            command.args(&self.options.arguments).current_dir(&self.folder);
            command
        };
        let input = Path::new("input").with_extension(path.extension().unwrap_or_default());
        let alone = spell(&input, OUTPUT.as_ref());
        let program = Path::new(alone.get_program()).file_name().unwrap_or_default();
        let compilation = Compilation {
            compiler: Compiler::Configured(program.display().to_string()),
            command: isoshade_tools::quote(&alone),
            input: (input.display().to_string(), files::decode(bytes).into_owned()),
        };
        let command = |scratch: &Path| {
            let (mut command, mut beside) =
                (spell(&std::path::absolute(copy)?, &scratch.join(OUTPUT)), Options::default());
            if copy != path && files::decode(bytes).contains("include") {
                beside.include(&std::path::absolute(path)?.with_file_name(""));
            }
            command.args(beside.arguments);
            Ok(command)
        };
        let complaint = |log: &str| {
            let lines: Vec<_> = log.trim().lines().take(SHOWN_LINES).collect();
            Problem::invalid(format!("its front end refuses it: {}", lines.join("\n")))
        };
        Some(compilation.module(command, self.options.limits(), complaint))
    }
}

/// A pattern without a folder matches in any. Others start from `folder`.
fn matcher(pattern: &str, folder: &Path) -> Result<GlobMatcher, globset::Error> {
    let whole = if !pattern.contains('/') {
        format!("**/{pattern}")
    } else if pattern.starts_with("**/") || Path::new(pattern).is_absolute() {
        pattern.to_owned()
    } else {
        let plain = pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len());
        let (start, rest) = pattern.split_at(pattern[..plain].rfind('/').map_or(0, |at| at + 1));
        let start =
            real(&folder.join(start)).to_string_lossy().replace(std::path::is_separator, "/");
        format!("{}/{rest}", globset::escape(start.trim_end_matches('/')))
    };
    Ok(GlobBuilder::new(&whole).literal_separator(true).build()?.compile_matcher())
}

fn real(folder: &Path) -> PathBuf {
    folder.join(".").canonicalize().unwrap_or_else(|_| folder.to_owned())
}

/// The front ends whose patterns match `path`.
pub fn for_file(path: &Path) -> impl Iterator<Item = &'static FrontEnd> {
    let all = INSTALLED.get().map_or(&[][..], Vec::as_slice);
    let parts = path.parent().zip(path.file_name()).filter(|_| !all.is_empty());
    let path = parts.map(|(folder, name)| real(folder).join(name));
    all.iter().filter(move |it| path.as_ref().is_some_and(|path| it.files.is_match(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_start_from_the_configurations_folder() {
        let scratch = tempfile::tempdir().unwrap();
        let root = real(scratch.path());
        std::fs::create_dir_all(root.join("a [1]/src")).unwrap();
        for (pattern, path, expected) in [
            ("*.hlsl", "elsewhere/x.hlsl", true),
            ("src/*.hlsl", "a [1]/src/x.hlsl", true),
            ("./src/*.{hlsl,fx}", "a [1]/src/x.fx", true),
            ("src/*.hlsl", "a [1]/src/deeper/x.hlsl", false),
            ("src/**/*.hlsl", "a [1]/src/deeper/x.hlsl", true),
            ("src/*.hlsl", "src/x.hlsl", false),
            ("../*.hlsl", "x.hlsl", true),
        ] {
            let matcher = matcher(pattern, &root.join("a [1]")).unwrap();
            assert_eq!(matcher.is_match(root.join(path)), expected, "{pattern} and {path}");
        }
    }
}
