//! The shaders that show quirks.

use isoshade_scene::load::{self, Input};
use isoshade_scene::{Scene, reflect};

/// What every witness has. `%x` is a word that the compiler cannot know, and `%out` its place.
const DECLARATIONS: &str = "
    OpCapability Shader
    OpDecorate %Data Block
    OpMemberDecorate %Data 0 Offset 0
    OpDecorate %data DescriptorSet 0
    OpDecorate %data Binding 0
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %int = OpTypeInt 32 1
    %float = OpTypeFloat 32
    %Data = OpTypeStruct %uint
    %pData = OpTypePointer StorageBuffer %Data
    %pWord = OpTypePointer StorageBuffer %uint
    %data = OpVariable %pData StorageBuffer
    %true = OpConstantTrue %bool
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %two = OpConstant %uint 2
    %max = OpConstant %uint 4294967295";

/// The line that makes a witness one of SPIR-V 1.3.
const OLDER: &str = "; Version: 1.3";

/// A small shader, and a target that fails it.
#[derive(Debug)]
pub struct Witness {
    /// The target on which the tests run it.
    pub target: &'static str,
    /// Its instructions beside [`DECLARATIONS`]. Each declaration goes to its section, and the code
    /// to the middle of a compute shader's `main`. It is SPIR-V 1.4, unless they start with [`OLDER`].
    pub lines: &'static str,
}

impl Witness {
    /// The whole shader, as SPIR-V assembly.
    pub fn assembly(&self) -> String {
        let mut sections = [const { String::new() }; 4];
        for line in DECLARATIONS.lines().chain(self.lines.lines()) {
            let op = line.split_whitespace().find(|it| it.starts_with("Op")).unwrap_or_default();
            let is = |starts: &[&str]| starts.iter().any(|start| op.starts_with(start));
            let section = match () {
                () if is(&["OpCapability", "OpExtension"]) => 0,
                () if is(&["OpDecorate", "OpMemberDecorate"]) => 1,
                () if is(&["OpType", "OpConstant", "OpSpecConstant", "OpVariable"]) => 2,
                () => 3,
            };
            sections[section] += &format!("{}\n", line.trim());
        }
        let [capabilities, annotations, globals, code] = sections;
        let is_older = self.lines.starts_with(OLDER);
        let version = if is_older { OLDER } else { "; Version: 1.4" };
        let variables = globals.lines().filter(|line| !is_older && line.contains("OpVariable"));
        let interface = Vec::from_iter(variables.filter_map(|it| it.split(' ').next())).join(" ");
        let (model, mode) = match code.contains("OpTerminateInvocation") {
            true => ("Fragment", "OriginUpperLeft"),
            false => ("GLCompute", "LocalSize 1 1 1"),
        };
        let addressing = match capabilities.contains("PhysicalStorageBufferAddresses") {
            true => "PhysicalStorageBuffer64",
            false => "Logical",
        };
        format!(
            "{version}\n{capabilities}%glsl = OpExtInstImport \"GLSL.std.450\"
            OpMemoryModel {addressing} GLSL450\nOpEntryPoint {model} %main \"main\" {interface}
            OpExecutionMode %main {mode}\n{annotations}{globals}
            %main = OpFunction %void None %fn\n%entry = OpLabel
            %out = OpAccessChain %pWord %data %zero\n%x = OpLoad %uint %out
            {code}OpReturn\nOpFunctionEnd\n"
        )
    }

    /// Its scene.
    pub fn scene(&self) -> Scene {
        let all = load::contents("witness.spvasm".as_ref(), self.assembly().as_bytes());
        match all.expect("the witnesses are tested").remove(0).input {
            Input::Bare(shader) => reflect(&shader, 0).expect("the witnesses are tested"),
            Input::Script(scene) => scene,
        }
    }
}
