//! The languages that compilers read and write.

use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use crate::{Printing, Slot, Stage};
use isoshade_tools::pattern;

/// What a compiler reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// Binary SPIR-V.
    Spv,
    /// WebGPU's language.
    Wgsl,
    /// GLSL for Vulkan; but naga writes it for OpenGL.
    Glsl,
    /// Direct3D's language.
    Hlsl,
    /// Metal's language.
    Msl,
    /// Anything else.
    Opaque,
}

impl Language {
    /// Those that people write.
    pub const TEXTS: [Self; 4] = [Self::Wgsl, Self::Glsl, Self::Hlsl, Self::Msl];

    /// Those in which a program is printed.
    pub const PRINTED: [Self; 2] = [Self::Glsl, Self::Hlsl];

    /// The language that a shader is transformed and cut in, if it reaches its compiler in this one.
    pub fn edited_as(self) -> Self {
        if Self::PRINTED.contains(&self) { Self::Wgsl } else { self }
    }

    /// Its name in a target or in the configuration.
    pub fn key(self) -> &'static str {
        match self {
            Self::Spv => "spv",
            Self::Wgsl => "wgsl",
            Self::Glsl => "glsl",
            Self::Hlsl => "hlsl",
            Self::Msl => "msl",
            Self::Opaque => "opaque",
        }
    }

    /// Whether what any compiler writes in it can be turned back into SPIR-V.
    pub fn has_reader(self) -> bool {
        matches!(self, Self::Spv | Self::Wgsl | Self::Glsl | Self::Hlsl)
    }

    /// What the entry point of `stage` that was `name` is called in a text, where the text shows it.
    pub fn entry_name(self, bytes: &[u8], stage: Stage, name: &str) -> Option<String> {
        static WGSL: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"@(vertex|fragment|compute)\b[^{]*?\bfn\s+(\w+)"));
        static MSL: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\b(vertex|fragment|kernel)\s+[\w:]+\s+(\w+)\s*\("));
        static HLSL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?:\w+ )+(\w+)\("));
        let text = String::from_utf8_lossy(bytes);
        let declaration = match self {
            Self::Glsl => return Some("main".to_owned()),
            // Nothing marks it, but it comes after all that it calls.
            Self::Hlsl => return HLSL.captures_iter(&text).last().map(|it| it[1].to_owned()),
            Self::Wgsl => &WGSL,
            Self::Msl => &MSL,
            _ => return None,
        };
        let is_it = |it: &Captures| it[1].replace("kernel", "compute") == stage.to_string();
        let names = declaration.captures_iter(&text).filter(is_it).map(|found| found[2].to_owned());
        names.min_by_key(|it| (it != name, it.trim_end_matches('_') != name))
    }

    /// The name of a file, with the extension by which compilers know the language.
    pub fn file_name(self, stem: &str, stage: Stage) -> String {
        let extension = match self {
            Self::Glsl => stage.extension(),
            Self::Msl => "metal",
            Self::Opaque => "bin",
            _ => self.key(),
        };
        format!("{stem}.{extension}")
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Spv => f.write_str("SPIR-V"),
            Self::Opaque => f.write_str("opaque output"),
            _ => f.write_str(&self.key().to_uppercase()),
        }
    }
}

/// A shader in another language than SPIR-V.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Text {
    /// Which.
    pub language: Language,
    /// The contents of its file.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// What the entry point is called there.
    pub entry: String,
    /// The overrides that its pipeline gives values to.
    pub overrides: Vec<Override>,
    /// The fewest bytes that each of its buffers may have, where isoshade has read it.
    pub least_sizes: Vec<(Slot, usize)>,
    /// The resources that its WGSL has declared, in that order, which some writers number them by.
    pub slots: Vec<Slot>,
    /// How it is printed, if its compiler gets it in another language.
    pub printing: Option<Printing>,
    /// If a compiler must refuse it, why.
    pub error: Option<String>,
}

/// The value that a pipeline gives to an `override`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Override {
    /// The name of its declaration.
    pub name: String,
    /// Its `@id`.
    pub id: Option<u16>,
    /// The value. A boolean is 0 or 1.
    pub value: f64,
}

impl Override {
    /// What WebGPU knows it by.
    pub fn key(&self) -> String {
        self.id.map_or_else(|| self.name.clone(), |id| id.to_string())
    }
}

impl Text {
    /// Valid text that is given no overrides.
    pub fn new(language: Language, bytes: Vec<u8>, entry: &str) -> Self {
        Self {
            language,
            bytes,
            entry: entry.to_owned(),
            overrides: Vec::new(),
            least_sizes: Vec::new(),
            slots: Vec::new(),
            printing: None,
            error: None,
        }
    }

    /// The contents as a string.
    pub fn as_str(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_point_is_found_by_its_stage() {
        let wgsl = b"fn f() {} @vertex fn v() {} @compute @workgroup_size(1, 2) \nfn main_1() {}";
        assert_eq!(Language::Wgsl.entry_name(wgsl, Stage::Compute, "main").unwrap(), "main_1");
        assert_eq!(Language::Wgsl.entry_name(wgsl, Stage::Fragment, "main"), None);
        assert_eq!(
            Language::Msl.entry_name(b"kernel void main_(", Stage::Compute, "main").unwrap(),
            "main_"
        );
    }
}
