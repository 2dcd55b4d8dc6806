//! Observing which invocations of a workgroup share a subgroup on a device.

use isoshade_scene::{Outputs, Scene, Subgroups, amber};

/// The most invocations in a workgroup that is observed.
const MAX_MEMBERS: u32 = 1024;

/// A scene in which each invocation of a workgroup of `size` writes down its subgroup's size, its subgroup and
/// its place there. Its shader is a partner, so it passes no step.
pub fn probe(size @ [x, y, z]: [u32; 3]) -> Option<Scene> {
    let members = size
        .into_iter()
        .try_fold(1, u32::checked_mul)
        .filter(|it| (1..=MAX_MEMBERS).contains(it))?;
    let script = format!(
        "SHADER compute partner_probe SPIRV-ASM TARGET_ENV spv1.3
         OpCapability Shader  OpCapability GroupNonUniform  OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" %index %size %group %place
         OpExecutionMode %main LocalSize {x} {y} {z}
         OpDecorate %index BuiltIn LocalInvocationIndex  OpDecorate %size BuiltIn SubgroupSize
         OpDecorate %group BuiltIn SubgroupId  OpDecorate %place BuiltIn SubgroupLocalInvocationId
         OpDecorate %all ArrayStride 16  OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
         OpDecorate %seen DescriptorSet 0  OpDecorate %seen Binding 0
         %void = OpTypeVoid  %function = OpTypeFunction %void  %uint = OpTypeInt 32 0  %zero = OpConstant %uint 0
         %row = OpTypeVector %uint 4  %all = OpTypeRuntimeArray %row  %block = OpTypeStruct %all
         %to_block = OpTypePointer StorageBuffer %block  %to_row = OpTypePointer StorageBuffer %row
         %input = OpTypePointer Input %uint  %seen = OpVariable %to_block StorageBuffer
         %index = OpVariable %input Input  %size = OpVariable %input Input
         %group = OpVariable %input Input  %place = OpVariable %input Input
         %main = OpFunction %void None %function  %entry = OpLabel
         %i = OpLoad %uint %index  %s = OpLoad %uint %size  %g = OpLoad %uint %group  %p = OpLoad %uint %place
         %own = OpAccessChain %to_row %seen %zero %i  %value = OpCompositeConstruct %row %s %g %p %i
         OpStore %own %value  OpReturn  OpFunctionEnd
         END
         BUFFER seen DATA_TYPE vec4<uint32> SIZE {members} FILL 0
         PIPELINE compute probe
           ATTACH partner_probe
           BIND BUFFER seen AS storage DESCRIPTOR_SET 0 BINDING 0
         END
         RUN probe 1 1 1"
    );
    amber::read(&script).ok()
}

/// What the outputs of a [`probe`] show.
pub fn seen_in(outputs: &Outputs) -> Subgroups {
    let bytes = outputs.values().next().map_or(&[][..], Vec::as_slice);
    let words = Vec::from_iter(bytes.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)));
    let is_consecutive = |&size: &u32| {
        (0..).zip(words.chunks(4)).all(|(at, it)| *it == [size, at / size, at % size, at])
    };
    let size = words.first().copied().filter(|it| it.is_power_of_two()).filter(is_consecutive);
    size.map_or(Subgroups::Varying, Subgroups::Consecutive)
}

#[cfg(test)]
mod tests {
    use super::*;
    use isoshade_scene::ResourceId;

    #[test]
    fn only_runs_of_one_size_are_consecutive() {
        let seen = |rows: &[[u32; 4]]| {
            seen_in(
                &[(
                    ResourceId(0),
                    rows.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect(),
                )]
                .into(),
            )
        };
        assert_eq!(seen(&[[2, 0, 0, 0], [2, 0, 1, 1], [2, 1, 0, 2]]), Subgroups::Consecutive(2));
        assert_eq!(seen(&[[2, 0, 0, 0], [2, 1, 0, 1], [2, 0, 1, 2]]), Subgroups::Varying);
        assert_eq!(seen(&[[0; 4]]), Subgroups::Varying);
        assert!(probe([4, 2, 1]).is_some() && probe([1 << 16, 1 << 16, 1]).is_none());
    }
}
