//! Scenes so plain that a target which fails them all is broken, and has no bug worth a report.

use isoshade_judge::Case;
use isoshade_scene::load;

use super::{Scrutiny, Tester};
use crate::oracle::NoVerdict;

const SOURCES: [&str; 2] = [
    "OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main \"main\"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %Data BufferBlock
    OpMemberDecorate %Data 0 Offset 0
    OpDecorate %out DescriptorSet 0
    OpDecorate %out Binding 0
    %uint = OpTypeInt 32 0
    %Data = OpTypeStruct %uint
    %pointer = OpTypePointer Uniform %Data
    %out = OpVariable %pointer Uniform
    %one = OpConstant %uint 1
    %value = OpConstantComposite %Data %one",
    "OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main \"main\" %out
    OpExecutionMode %main OriginUpperLeft
    OpDecorate %out Location 0
    %float = OpTypeFloat 32
    %vec4 = OpTypeVector %float 4
    %pointer = OpTypePointer Output %vec4
    %out = OpVariable %pointer Output
    %one = OpConstant %float 1
    %value = OpConstantComposite %vec4 %one %one %one %one",
];

/// What follows each of them.
const MAIN: &str = "
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %main = OpFunction %void None %fn
    %entry = OpLabel
    OpStore %out %value
    OpReturn
    OpFunctionEnd";

impl Tester {
    /// Why the target fails even the plainest scenes, if it does.
    pub(super) fn canary_failure(&mut self) -> Result<Option<String>, NoVerdict> {
        let mut why = String::new();
        for source in SOURCES {
            let text = format!("; Version: 1.0\n{source}{MAIN}");
            let loaded = load::contents("canary.spvasm".as_ref(), text.as_bytes());
            let case = Case::of(&loaded.expect("the source is fixed")[0].input);
            why = match self.test(&case.expect("the source is fixed"), None, Scrutiny::OnFailure) {
                Ok(it) if it.verdict.is_failure() => format!("{}: {}", it.verdict, it.detail),
                Err(NoVerdict::Unavailable(why)) => why.to_string(),
                Err(NoVerdict::Stopped) => return Err(NoVerdict::Stopped),
                _ => return Ok(None),
            };
        }
        Ok(Some(why))
    }
}
