//! Keeping WGSL's meaning on the way through naga, where naga's own reading differs from it.

use std::sync::LazyLock;

use isoshade_scene::{Language, Text};
use isoshade_spirv::{Capability, Instruction, Module, Op, Operand, Section};
use regex::Regex;

use crate::compiler::Code;
use crate::{Fault, Stop};

/// The function whose calls stand for `discard`.
const DEMOTE: &str = "isoshade_demote";

/// A bridge's text, with the rules that SPIR-V lacks switched off where its language allows.
pub fn for_any_reader(mut text: Text) -> Text {
    let has_derivatives =
        ["textureSample", "dpd", "fwidth"].iter().any(|it| text.as_str().contains(it));
    if text.language == Language::Wgsl && has_derivatives {
        text.bytes.splice(..0, *b"diagnostic(off, derivative_uniformity);\n");
    }
    text
}

/// Has `naga` read `text`. WGSL's `discard` demotes and goes on, where naga ends the block. So naga
/// is given a call in its place, to a function that does nothing else.
pub fn read(text: &Text, naga: impl Fn(&Text) -> Result<Code, Stop>) -> Result<Code, Stop> {
    static DISCARD: LazyLock<Regex> = LazyLock::new(|| isoshade_tools::pattern(r"\bdiscard\s*;"));
    let source = text.as_str();
    let code = match DISCARD.is_match(&source) {
        true => {
            let calls = DISCARD.replace_all(&source, format!("{DEMOTE}();"));
            let bytes = format!("{calls}\nfn {DEMOTE}() {{ discard; }}\n").into_bytes();
            naga(&Text { bytes, ..text.clone() })
        }
        false => naga(text),
    };
    let binary = match code {
        Ok(Code::Module(binary)) => binary,
        Err(stop @ Stop { fault: Fault::Rejected, .. }) => {
            return Err(Stop { fault: Fault::RefusedText, ..stop });
        }
        other => return other,
    };
    let mut module = binary.decode().map_err(|error| Fault::InvalidOutput.because(error.cause))?;
    demote_for_kill(&mut module);
    isoshade_scene::load::drop_workgroup_layout(&mut module);
    Ok(Code::Module(module.encode()))
}

fn demote_for_kill(module: &mut Module) {
    let Some(at) = module.instructions.iter().position(|inst| inst.op == Op::Kill) else { return };
    let plain = |op| Instruction::new(op, []);
    module.instructions.splice(at..=at, [Op::DemoteToHelperInvocation, Op::Return].map(plain));
    let capability = Operand::Word(Capability::DemoteToHelperInvocation as u32);
    module.append(Section::Capabilities, Instruction::new(Op::Capability, [capability]));
    let extension = Operand::string("SPV_EXT_demote_to_helper_invocation");
    module.append(Section::Extensions, Instruction::new(Op::Extension, extension));
}
