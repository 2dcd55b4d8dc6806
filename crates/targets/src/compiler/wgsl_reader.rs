//! isoshade's own reader of WGSL, as the way back from what a compiler has written.

use std::path::{Path, PathBuf};
use std::process::Command;

use isoshade_scene::{Language, Shader, Text, wgsl};
use isoshade_source::{Error, ErrorKind, Options, check, lower};
use serde::{Deserialize, Serialize};

use super::{Code, Compiler, Job};
use crate::{Fault, StepSettings, Stop};

#[derive(Debug, Serialize, Deserialize)]
pub struct WgslReader;

#[typetag::serde]
impl Compiler for WgslReader {
    fn name(&self) -> &str {
        "isoshade"
    }

    fn version(&self, _: &StepSettings) -> Result<String, String> {
        Ok(env!("CARGO_PKG_VERSION").to_owned())
    }

    fn input(&self) -> Language {
        Language::Wgsl
    }

    fn output(&self) -> Language {
        Language::Spv
    }

    fn command(&self, _: &Shader, _: &str, input: &Path, output: &Path) -> Command {
        let mut command = Command::new("isoshade");
        command.arg("convert").arg(input).arg("-o").arg(output);
        command
    }

    fn files(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn compile(&self, &Job { shader, text, .. }: &Job) -> Result<Code, Stop> {
        let text = text.ok_or_else(|| Fault::Ours.because("there is no WGSL to read"))?;
        // SPIR-V has no static rule of uniformity, so its translation need not keep one.
        let options = Options {
            overrides: &text.override_values(),
            has_large_stack: false,
            skips_uniformity: shader.source.is_none(),
        };
        let refusal = |error: Box<Error>| refusal(&error, shader, text);
        let program = text.tree().and_then(|tree| check(&tree, options)).map_err(refusal)?;
        let own = program.entry_points.iter().filter(|it| wgsl::stage(it) == shader.stage);
        let Some(entry) = own.min_by_key(|it| *it.name != text.entry) else {
            return Err(Fault::InvalidInput
                .because(format!("the WGSL has no {} entry point", shader.stage)));
        };
        Ok(Code::Module(lower(&program, entry).map_err(refusal)?.module.encode()))
    }

    fn takes_overrides(&self, _: &Text) -> bool {
        true
    }

    fn is_reference(&self) -> bool {
        true
    }
}

/// What an error means in the `text` that was written for `shader`.
fn refusal(error: &Error, shader: &Shader, text: &Text) -> Stop {
    match error.kind {
        ErrorKind::Unsupported | ErrorKind::Limit => Fault::Unsupported.because(&error.message),
        ErrorKind::Constant | ErrorKind::Override if shader.source.is_none() => Fault::Unsupported
            .because("WGSL's rules for constant expressions, which hold where they never run"),
        _ => Fault::InvalidInput
            .because(format!("{error}\n{}", wgsl::problem(&text.as_str(), error))),
    }
}

/// A bridge's text, with the rule that SPIR-V lacks switched off.
pub fn for_any_reader(mut text: Text) -> Text {
    let has_derivatives =
        ["textureSample", "dpd", "fwidth"].iter().any(|it| text.as_str().contains(it));
    if text.language == Language::Wgsl && has_derivatives {
        text.bytes.splice(..0, *b"diagnostic(off, derivative_uniformity);\n");
    }
    text
}
