//! The rules of Vulkan that `spirv-val` misses, and for which a compiler may refuse a module.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    BuiltIn, Decoration, Definitions, ExecutionMode, ExecutionModel, Function, Id, Instruction,
    Module, Op, Opcode, StorageClass, Type,
};

/// The first such rule that `module` breaks, in words. The module must be valid to `spirv-val`.
pub fn broken_vulkan_rule(module: &Module) -> Option<String> {
    let functions: FxHashMap<Id, Function> = module.functions().map(|it| (it.id, it)).collect();
    let definitions = Definitions::of(module);
    forbidden_access(module, &definitions, &functions)
        .or_else(|| derivative_in_compute(module, &functions))
        .or_else(|| misshapen_built_in(module, &definitions))
        .or_else(|| chain_into_handle(module, &definitions))
}

/// The validator checks the base of an access chain only where there is an index. A chain with none
/// may point to a scalar: spirv-fuzz writes such chains, and drivers take them.
fn chain_into_handle(module: &Module, definitions: &Definitions) -> Option<String> {
    let mut chains = module.instructions.iter().filter(|it| it.op.is_access_chain());
    chains.find_map(|chain| {
        let pointee = definitions.ty(definitions.pointee(chain.id_at(0)?)?.1)?;
        matches!(
            pointee,
            Type::Pointer { .. } | Type::Image(_) | Type::Sampler | Type::SampledImage { .. }
        )
        .then(|| "the base of an access chain points to no composite".to_owned())
    })
}

/// The validator checks a built-in's type only where code uses it.
fn misshapen_built_in(module: &Module, definitions: &Definitions) -> Option<String> {
    use BuiltIn::*;
    module.all(Op::Variable).filter_map(|it| it.id).find_map(|id| {
        let built_in = BuiltIn::from_u32(definitions.decoration(id, Decoration::BuiltIn)?)?;
        let wanted = match built_in {
            Position | FragCoord => 4,
            GlobalInvocationId | LocalInvocationId | WorkgroupId | NumWorkgroups => 3,
            PointCoord | SamplePosition => 2,
            _ => return None,
        };
        let (_, lanes) = definitions.components(definitions.pointee(id)?.1)?;
        (lanes != wanted).then(|| format!("the built-in {built_in:?} has not {wanted} components"))
    })
}

/// What a pointer or an image gives access to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct View {
    /// What forbids a write.
    no_write: Option<&'static str>,
    /// What forbids a read.
    no_read: Option<&'static str>,
    /// The type of what the view shows, while that is a whole block or an array of them.
    block: Option<Id>,
}

impl View {
    /// This view, limited further by the decorations for which `has` holds.
    fn limited(self, has: impl Fn(Decoration) -> bool) -> Self {
        Self {
            no_write: self
                .no_write
                .or(has(Decoration::NonWritable).then_some("NonWritable memory")),
            no_read: self.no_read.or(has(Decoration::NonReadable).then_some("NonReadable memory")),
            ..self
        }
    }

    /// The view of a variable, if that is a buffer, an image or the push constants.
    fn of(variable: Id, definitions: &Definitions) -> Option<Self> {
        let (class, ty) = definitions.pointee(variable)?;
        let (no_write, block) = match class {
            _ if definitions.is_storage_buffer(class, definitions.descriptor_type(ty)) => {
                (None, Some(ty))
            }
            StorageClass::Uniform => (Some("a uniform block"), Some(ty)),
            StorageClass::PushConstant => (Some("a push constant"), Some(ty)),
            StorageClass::UniformConstant => (None, None),
            _ => return None,
        };
        Some(
            Self { no_write, no_read: None, block }.limited(|kind| definitions.has(variable, kind)),
        )
    }

    /// The view of a member or an element. Only the members of the block itself count, since
    /// glslang shares an inner structure's type, decorations and all, between buffers.
    fn indexed(self, index: Id, definitions: &Definitions) -> Self {
        match self.block.and_then(|ty| Some((ty, definitions.ty(ty)?))) {
            Some((_, &(Type::Array { element, .. } | Type::RuntimeArray { element }))) => {
                Self { block: Some(element), ..self }
            }
            Some((ty, _)) => {
                let member = definitions.constant(index).unwrap_or(u64::MAX) as u32;
                Self { block: None, ..self }
                    .limited(|kind| definitions.member_has(ty, member, kind))
            }
            None => self,
        }
    }

    /// This view for an access to all that it shows.
    fn whole(self, definitions: &Definitions) -> Self {
        let Some(ty) = self.block.map(|ty| definitions.descriptor_type(ty)) else { return self };
        let count = definitions.get(ty).map_or(0, |inst| inst.operands.len() as u32);
        self.limited(|kind| (0..count).any(|member| definitions.member_has(ty, member, kind)))
    }
}

/// Follows each buffer and image to its uses, through calls too.
fn forbidden_access(
    module: &Module,
    definitions: &Definitions,
    functions: &FxHashMap<Id, Function>,
) -> Option<String> {
    let mut uses: FxHashMap<Id, Vec<(&Instruction, usize)>> = FxHashMap::default();
    for inst in module.functions().flat_map(|function| function.instructions) {
        for (at, id) in inst.operands.iter().enumerate().filter_map(|(at, it)| Some((at, it.id()?)))
        {
            uses.entry(id).or_default().push((inst, at));
        }
    }
    let variables = module.all(Op::Variable).filter_map(|inst| inst.id);
    let mut pending: Vec<_> =
        variables.filter_map(|id| Some((id, View::of(id, definitions)?))).collect();
    let mut seen = FxHashSet::default();
    while let Some((id, view)) = pending.pop() {
        if !seen.insert((id, view)) {
            continue;
        }
        let is_handle = matches!(definitions.pointee(id), Some((StorageClass::UniformConstant, _)));
        for &(inst, at) in uses.get(&id).into_iter().flatten() {
            match (inst.op, at) {
                (op, 0) if op.is_access_chain() => {
                    let indices = inst.operand_ids().skip(1);
                    let inner = indices.fold(view, |view, index| view.indexed(index, definitions));
                    pending.extend(inst.id.map(|id| (id, inner)));
                }
                (Op::CopyObject | Op::ImageTexelPointer, 0) => {
                    pending.extend(inst.id.map(|id| (id, view)))
                }
                (Op::Load, 0) if is_handle => pending.extend(inst.id.map(|id| (id, view))),
                (Op::FunctionCall, 1..) => {
                    let callee = inst.id_at(0).and_then(|id| functions.get(&id));
                    let parameter = callee.and_then(|it| it.parameters().nth(at - 1)?.id);
                    pending.extend(parameter.map(|id| (id, view)));
                }
                (op, _) if !is_handle => {
                    let reads =
                        (at == 0 && op.reads_first_operand()) || (op, at) == (Op::CopyMemory, 1);
                    let writes = at == 0 && op.writes_first_operand();
                    let View { no_write, no_read, .. } = view.whole(definitions);
                    if let Some(what) = no_write.filter(|_| writes) {
                        return Some(format!("Op{op:?} writes to {what}, through {id}"));
                    } else if let Some(what) = no_read.filter(|_| reads) {
                        return Some(format!("Op{op:?} reads {what}, through {id}"));
                    }
                }
                _ => {}
            }
        }
    }
    None
}

fn derivative_in_compute(module: &Module, functions: &FxHashMap<Id, Function>) -> Option<String> {
    let has_groups = |function| {
        let groups =
            [ExecutionMode::DerivativeGroupQuadsKHR, ExecutionMode::DerivativeGroupLinearKHR];
        module.all(Op::ExecutionMode).any(|inst| {
            inst.id_at(0) == Some(function)
                && groups.iter().any(|&mode| inst.word_at(1) == Some(mode as u32))
        })
    };
    let entries = module.entry_points().filter(|entry| entry.model == ExecutionModel::GLCompute);
    let mut pending: Vec<Id> =
        entries.map(|entry| entry.function).filter(|&id| !has_groups(id)).collect();
    let mut seen = FxHashSet::default();
    while let Some(id) = pending.pop() {
        for inst in functions
            .get(&id)
            .filter(|_| seen.insert(id))
            .into_iter()
            .flat_map(|it| it.instructions)
        {
            if inst.op == Op::FunctionCall {
                pending.extend(inst.id_at(0));
            } else if inst.op.takes_derivatives() {
                return Some(format!(
                    "Op{:?} takes a derivative in a compute shader that has no derivative groups",
                    inst.op
                ));
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::assemble;

    /// A compute shader that runs `body`, and whose function `%callee` runs `inner` on an image.
    fn module(head: &str, body: &str, inner: &str) -> Module {
        let bound: String = ["mixed", "frozen", "uniform", "source", "sink", "texture"]
            .iter()
            .zip(0..)
            .map(|(name, at)| {
                format!("OpDecorate %{name} DescriptorSet 0  OpDecorate %{name} Binding {at}\n")
            })
            .collect();
        let text = format!(
            "OpCapability Shader  OpCapability ImageQuery  OpMemoryModel Logical GLSL450
             OpEntryPoint GLCompute %main \"main\"  OpExecutionMode %main LocalSize 2 2 1  {head}  {bound}
             OpDecorate %three BufferBlock  OpDecorate %one Block  OpMemberDecorate %one 0 Offset 0
             OpMemberDecorate %three 0 Offset 0  OpMemberDecorate %three 1 Offset 4  OpMemberDecorate %three 2 Offset 8
             OpMemberDecorate %three 1 NonWritable  OpMemberDecorate %three 2 NonReadable
             OpDecorate %frozen NonWritable  OpDecorate %source NonWritable  OpDecorate %sink NonReadable
             %void = OpTypeVoid  %u32 = OpTypeInt 32 0  %f32 = OpTypeFloat 32  %vec4 = OpTypeVector %f32 4
             %uvec2 = OpTypeVector %u32 2  %uvec4 = OpTypeVector %u32 4  %vec2 = OpTypeVector %f32 2
             %0u = OpConstant %u32 0  %1u = OpConstant %u32 1  %2u = OpConstant %u32 2  %x = OpConstant %f32 1
             %at = OpConstantNull %uvec2  %texel = OpConstantNull %uvec4  %uv = OpConstantNull %vec2
             %three = OpTypeStruct %u32 %u32 %u32  %one = OpTypeStruct %u32  %zeros = OpConstantNull %three
             %image = OpTypeImage %u32 2D 0 0 0 2 R32ui  %plain = OpTypeImage %f32 2D 0 0 0 1 Unknown
             %sampled = OpTypeSampledImage %plain  %to_sampled = OpTypePointer UniformConstant %sampled
             %to_three = OpTypePointer Uniform %three  %to_one = OpTypePointer Uniform %one
             %to_word = OpTypePointer Uniform %u32  %to_image = OpTypePointer UniformConstant %image
             %to_pushed = OpTypePointer PushConstant %one  %to_pushed_word = OpTypePointer PushConstant %u32
             %to_texel = OpTypePointer Image %u32
             %mixed = OpVariable %to_three Uniform  %frozen = OpVariable %to_three Uniform
             %uniform = OpVariable %to_one Uniform  %pushed = OpVariable %to_pushed PushConstant
             %source = OpVariable %to_image UniformConstant  %sink = OpVariable %to_image UniformConstant
             %texture = OpVariable %to_sampled UniformConstant
             %nullary = OpTypeFunction %void  %unary = OpTypeFunction %void %to_image
             %main = OpFunction %void None %nullary  %entry = OpLabel
             %free = OpAccessChain %to_word %mixed %0u  %read_only = OpAccessChain %to_word %mixed %1u
             %write_only = OpAccessChain %to_word %mixed %2u  {body}  OpReturn  OpFunctionEnd
             %callee = OpFunction %void None %unary  %given = OpFunctionParameter %to_image  %start = OpLabel
             %loaded = OpLoad %image %given  {inner}  OpReturn  OpFunctionEnd"
        );
        assemble(&text, None).unwrap()
    }

    /// Checks the broken rule, up to the id that it names.
    #[track_caller]
    fn assert_breaks(body: &str, inner: &str, start: Option<&str>) {
        let module = module("", body, inner);
        let rule = broken_vulkan_rule(&module);
        assert_eq!(
            rule.as_deref().map(|it| it.split(',').next().unwrap()),
            start,
            "{body} {inner}"
        );
    }

    #[test]
    fn a_buffer_is_accessed_only_as_its_decorations_allow() {
        let allowed = "OpStore %free %1u  OpCopyMemory %write_only %read_only  OpAtomicStore %write_only %1u %0u %1u
                       %a = OpAtomicLoad %u32 %read_only %1u %0u  %b = OpAtomicIAdd %u32 %free %1u %0u %1u";
        assert_breaks(allowed, "", None);
        for (body, rule) in [
            ("OpStore %read_only %1u", "OpStore writes to NonWritable memory"),
            ("OpStore %mixed %zeros", "OpStore writes to NonWritable memory"),
            (
                "%p = OpAccessChain %to_word %frozen %0u  OpStore %p %1u",
                "OpStore writes to NonWritable memory",
            ),
            (
                "%p = OpCopyObject %to_word %read_only  OpCopyMemory %p %free",
                "OpCopyMemory writes to NonWritable memory",
            ),
            (
                "%a = OpAtomicIAdd %u32 %read_only %1u %0u %1u",
                "OpAtomicIAdd writes to NonWritable memory",
            ),
            ("%a = OpLoad %u32 %write_only", "OpLoad reads NonReadable memory"),
            ("OpCopyMemory %free %write_only", "OpCopyMemory reads NonReadable memory"),
            (
                "%p = OpAccessChain %to_word %uniform %0u  OpCopyMemory %p %free",
                "OpCopyMemory writes to a uniform block",
            ),
            (
                "%p = OpAccessChain %to_word %uniform %0u  OpStore %p %1u",
                "OpStore writes to a uniform block",
            ),
            (
                "%p = OpAccessChain %to_pushed_word %pushed %0u  OpCopyMemory %p %free",
                "OpCopyMemory writes to a push constant",
            ),
        ] {
            assert_breaks(body, "", Some(rule));
        }
    }

    #[test]
    fn a_chain_with_no_index_needs_a_composite_or_a_scalar() {
        let rule = Some("the base of an access chain points to no composite");
        assert_breaks("%p = OpAccessChain %to_three %mixed", "", None);
        assert_breaks("%p = OpAccessChain %to_word %free", "", None);
        assert_breaks("%p = OpInBoundsAccessChain %to_image %source", "", rule);
    }

    #[test]
    fn an_image_is_followed_through_calls() {
        let [source, sink] =
            ["%source", "%sink"].map(|it| format!("%r = OpFunctionCall %void %callee {it}"));
        let (read, write) =
            ("%t = OpImageRead %uvec4 %loaded %at", "OpImageWrite %loaded %at %texel");
        let atomic = "%p = OpImageTexelPointer %to_texel %given %at %0u  %a = OpAtomicIAdd %u32 %p %1u %0u %1u";
        assert_breaks(&source, read, None);
        assert_breaks(&sink, write, None);
        assert_breaks(&sink, "%size = OpImageQuerySize %uvec2 %loaded", None);
        assert_breaks(&source, write, Some("OpImageWrite writes to NonWritable memory"));
        assert_breaks(&sink, read, Some("OpImageRead reads NonReadable memory"));
        assert_breaks(&source, atomic, Some("OpAtomicIAdd writes to NonWritable memory"));
    }

    #[test]
    fn a_built_in_that_nothing_uses_has_its_shape_too() {
        let rule = |ty| {
            let text = format!(
                "OpCapability Shader  OpMemoryModel Logical GLSL450  OpDecorate %it BuiltIn Position
                 %f32 = OpTypeFloat 32  %vec4 = OpTypeVector %f32 4
                 %to = OpTypePointer Output {ty}  %it = OpVariable %to Output"
            );
            broken_vulkan_rule(&assemble(&text, None).unwrap())
        };
        assert_eq!(rule("%vec4"), None);
        assert_eq!(rule("%f32").unwrap(), "the built-in Position has not 4 components");
    }

    #[test]
    fn a_compute_shader_needs_groups_for_a_derivative() {
        let (call, derivative) =
            ("%r = OpFunctionCall %void %callee %source", "%d = OpDPdx %f32 %x");
        let sample = "%s = OpLoad %sampled %texture  %t = OpImageSampleImplicitLod %vec4 %s %uv";
        let rule = |op| {
            format!("{op} takes a derivative in a compute shader that has no derivative groups")
        };
        assert_breaks(call, derivative, Some(&rule("OpDPdx")));
        assert_breaks(derivative, "", Some(&rule("OpDPdx")));
        assert_breaks(sample, "", Some(&rule("OpImageSampleImplicitLod")));
        assert_breaks("", derivative, None);
        let grouped = module("OpExecutionMode %main DerivativeGroupQuadsKHR", call, derivative);
        assert_eq!(broken_vulkan_rule(&grouped), None);
    }
}
