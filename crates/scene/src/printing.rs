//! Programs that reach their compiler as GLSL or HLSL. The source stays WGSL, which is what is transformed
//! and cut, and is printed anew for each run.

pub use isoshade_source::print::Style;
use isoshade_source::print::{Dialect, Printed, print};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Language, Scene, Shader, Text, wgsl};

/// How a program is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Printing {
    /// One of [`Language::PRINTED`].
    pub language: Language,
    /// The idioms of that language which it is written in.
    pub style: Style,
}

/// The API that printed GLSL is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// Resources have sets, and samplers are apart from textures.
    Vulkan,
    /// Neither is so.
    OpenGl,
}

impl Text {
    /// The language in which a compiler gets it.
    pub fn form(&self) -> Language {
        self.printing.map_or(self.language, |it| it.language)
    }

    /// Has a compiler get this WGSL in `language`. The text decides the style, unless it has one.
    pub fn print_as(&mut self, language: Language) {
        let hash = Sha256::digest(&self.bytes);
        let own = Style::of(u32::from_le_bytes([hash[0], hash[1], hash[2], hash[3]]));
        let style = self.printing.map_or(own, |it| it.style);
        self.printing =
            Language::PRINTED.contains(&language).then_some(Printing { language, style });
    }

    /// This WGSL in `dialect`, or what it has that is not printed.
    pub fn printed(&self, dialect: Dialect) -> Result<Printed, String> {
        let program = self.tree().and_then(|it| self.program(&it)).map_err(|it| it.message)?;
        let entry = program.entry_points.iter().find(|it| *it.name == self.entry);
        let style = self.printing.map(|it| it.style).unwrap_or_default();
        print(&program, entry.ok_or("a missing entry point")?, dialect, style)
    }

    /// Whether it declares a `texture_external`.
    pub fn has_external_texture(&self) -> bool {
        let program = || self.program(&self.tree().ok()?).ok();
        self.as_str().contains("texture_external")
            && program().is_some_and(|it| it.has_external_texture())
    }

    /// The text that a compiler gets, or what this one has that is not printed.
    pub fn delivered(&self, api: Api) -> Result<Self, String> {
        let Some(Printing { language, .. }) = self.printing else { return Ok(self.clone()) };
        let dialect = match (language, api) {
            (Language::Hlsl, _) => Dialect::Hlsl,
            (_, Api::Vulkan) => Dialect::Vulkan,
            (_, Api::OpenGl) => Dialect::OpenGl,
        };
        let printed =
            wgsl::on_large_stack(|| self.printed(dialect)).map_err(|it| it.to_string())?;
        let text = printed.map_err(|what| format!("{language} for {what}"))?.text;
        Ok(Self::new(language, text.into(), "main"))
    }
}

impl Shader {
    /// The text that a compiler for Vulkan gets, if it has source.
    pub fn delivered(&self) -> Option<Result<Text, String>> {
        self.source.as_ref().map(|it| it.delivered(Api::Vulkan))
    }
}

impl Scene {
    /// Has a compiler get each of its programs in `language`.
    pub fn print_as(&mut self, language: Language) {
        let own = self.shaders.iter_mut().filter(|it| !it.is_partner && it.error().is_none());
        own.filter_map(|it| it.source.as_mut()).for_each(|it| it.print_as(language));
    }
}
