//! What kind of file something is, by its name or else by its content.

use std::path::Path;

use super::glsl;
use crate::scene::Stage;
use crate::spirv::text;

/// The languages that are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Binary,
    Assembly,
    Listing,
    Wgsl,
    Glsl(Stage),
    Amber,
}

impl Language {
    pub fn of_name(path: &Path) -> Option<Self> {
        let inner =
            || Self::of_name(Path::new(path.file_stem()?)).filter(|it| matches!(it, Self::Glsl(_)));
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "spv" => Some(Self::Binary),
            "spvasm" => Some(Self::Assembly),
            "wgsl" => Some(Self::Wgsl),
            "amber" => Some(Self::Amber),
            "glsl" => inner(),
            "out" => inner().map(|_| Self::Listing),
            other => [Stage::Vertex, Stage::Fragment, Stage::Compute]
                .into_iter()
                .find(|&stage| glsl::extension(stage) == other)
                .map(Self::Glsl),
        }
    }

    /// The language of a text, or why it is none that is read.
    pub fn of_text(source: &str) -> Result<Self, &'static str> {
        let has_line = |start| source.lines().any(|line| line.trim_start().starts_with(start));
        let has = |words: &[&str]| words.iter().any(|word| source.contains(word));
        Ok(if has_line("#!amber") || has_line("PIPELINE ") {
            Self::Amber
        } else if text::is_listing(source) {
            Self::Listing
        } else if has(&["internal compiler error", "SKIP: FAILED", "panicked at"]) {
            return Err("this is a compiler's log, and not a shader");
        } else if has_line("; SPIR-V") || has_line("OpCapability ") {
            Self::Assembly
        } else if has_line("#version") {
            Self::Glsl(match () {
                () if has(&["local_size_"]) => Stage::Compute,
                () if has(&["gl_Position"]) => Stage::Vertex,
                () => Stage::Fragment,
            })
        } else if has(&["@vertex", "@fragment", "@compute"]) {
            Self::Wgsl
        } else {
            return Err("neither its name nor its content shows SPIR-V, WGSL, GLSL or AmberScript");
        })
    }
}
