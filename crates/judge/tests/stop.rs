//! Stopping ends all the work of a process, so its test has a process to itself.

use std::time::Duration;

use isoshade_judge::{Options, Refusal, judge};

#[test]
fn an_endless_scene_is_stopped() {
    let script = "SHADER compute endless SPIRV-ASM
        OpCapability Shader  OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"  OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid  %function = OpTypeFunction %void
        %main = OpFunction %void None %function  %entry = OpLabel  OpBranch %head
        %head = OpLabel  OpLoopMerge %done %head None  OpBranch %head
        %done = OpLabel  OpReturn  OpFunctionEnd\nEND
        PIPELINE compute pipeline
          ATTACH endless
        END
        RUN pipeline 1 1 1";
    let scene = isoshade_scene::amber::read(script).unwrap();
    let options = Options { fuel: u64::MAX, scene_fuel: u64::MAX, ..Options::default() };
    isoshade_tools::stop::after(Duration::from_millis(50));
    assert_eq!(judge(&scene, &options).err(), Some(Refusal::Stopped));
}
