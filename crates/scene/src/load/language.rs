//! What kind of file something is, by its name or else by its content.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::Stage;
use isoshade_spirv::text;

/// What is said of a failure log.
pub const LOG: &str = "this is a compiler's log, and not a shader; `isoshade triage` reads logs";

/// What is said of a language that is not read.
pub const OTHERS: &str = "a language other than SPIR-V, WGSL, GLSL or AmberScript needs an entry \
    under [[front_ends]] in isoshade.toml";

/// The languages that are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Binary,
    Assembly,
    Listing,
    Wgsl,
    Glsl(Stage),
    Amber,
    ShaderTest,
}

impl Language {
    pub fn of_name(path: &Path) -> Option<Self> {
        let extension = |path: &Path| Some(path.extension()?.to_str()?.to_ascii_lowercase());
        let inner = || Self::of_stage(&extension(path.file_stem()?.as_ref())?);
        match extension(path)?.as_str() {
            "spv" => Some(Self::Binary),
            "spvasm" => Some(Self::Assembly),
            "wgsl" => Some(Self::Wgsl),
            "amber" => Some(Self::Amber),
            "shader_test" => Some(Self::ShaderTest),
            "glsl" => inner(),
            "out" => inner().map(|_| Self::Listing),
            other => Self::of_stage(other),
        }
    }

    fn of_stage(extension: &str) -> Option<Self> {
        Stage::NAMED.iter().map(|it| it.1).find(|it| it.extension() == extension).map(Self::Glsl)
    }

    /// The language that a text shows.
    pub fn of_text(source: &str) -> Option<Self> {
        static MARKS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
            [
                r"(?m)^[ \t]*(?:#!amber|PIPELINE[ \t]|SHADER[ \t])",
                r"(?m)^[ \t]*(?:; SPIR-V[ \t]*$|OpCapability[ \t])",
                r"(?m)^[ \t]*(?:#[ \t]*version[ \t]|precision[ \t])|gl_(?:FragColor|Position)",
                r"void\s+main\s*\(|#[ \t]*include",
                r"@[ \t]*(?:vertex|fragment|compute)",
            ]
            .map(isoshade_tools::pattern)
        });
        let [amber, assembly, glsl, main, wgsl] = &*MARKS;
        Some(if amber.is_match(source) {
            Self::Amber
        } else if text::is_listing(source) {
            Self::Listing
        } else if assembly.is_match(source) {
            Self::Assembly
        } else if glsl.is_match(source) && main.is_match(source) {
            Self::Glsl(match () {
                () if source.contains("local_size_") => Stage::Compute,
                () if source.contains("gl_Position") => Stage::Vertex,
                () => Stage::Fragment,
            })
        } else if wgsl.is_match(source) {
            Self::Wgsl
        } else {
            return None;
        })
    }
}

/// Whether a text tells of a compiler's failure, other than in a comment.
pub fn is_log(source: &str) -> bool {
    static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
        let starts =
            r"SKIP: FAILED|(?:LLVM )?ERROR: |error: |Failed to |Segmentation fault|#\d+ +0x";
        let parts =
            r"internal compiler error|panicked at|Assertion .* failed|Sanitizer:|: error[: ]";
        isoshade_tools::pattern(&format!("^(?:{starts})|{parts}"))
    });
    let is_comment =
        |line: &str| ["//", "/*", "*", ";", "# "].iter().any(|it| line.starts_with(it));
    source.lines().map(str::trim_start).any(|line| !is_comment(line) && FAILURE.is_match(line))
}
