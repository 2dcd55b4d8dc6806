//! Coherent memory, which is what a barrier can order between invocations.

use ::spirv::{MemoryModel, MemorySemantics};

use super::{Decoration, Definitions, Id, Instruction, Module, Op, Opcode, Operand, Section, Type};

impl Module {
    /// Whether the module declares the Vulkan memory model, which has no `Coherent`.
    pub fn has_vulkan_memory_model(&self) -> bool {
        self.all(Op::MemoryModel).any(|inst| inst.word_at(1) == Some(MemoryModel::Vulkan as u32))
    }

    /// The memory semantics of all the module's barriers together.
    pub fn barrier_semantics(&self, definitions: &Definitions) -> MemorySemantics {
        let barriers = self.instructions.iter().filter(|inst| inst.op.is_barrier());
        let each = barriers.filter_map(|inst| definitions.constant(inst.operands.last()?.id()?));
        each.map(|bits| MemorySemantics::from_bits_retain(bits as u32)).collect()
    }

    /// Decorates as `Coherent` each writable storage buffer and storage image whose kind of memory
    /// a barrier names. In WGSL, HLSL and MSL those are coherent within a workgroup.
    pub fn make_buffers_coherent(&mut self) {
        if self.has_vulkan_memory_model() {
            return;
        }
        let definitions = Definitions::of(self);
        let semantics = self.barrier_semantics(&definitions);
        let lacking = |&variable: &Id| {
            let Some((class, ty)) = definitions.pointee(variable) else { return false };
            let ty = definitions.descriptor_type(ty);
            let (memory, members) = match definitions.ty(ty) {
                Some(Type::Image(image)) if image.storage => (MemorySemantics::IMAGE_MEMORY, 0),
                Some(Type::Struct { members }) if definitions.is_storage_buffer(class, ty) => {
                    (MemorySemantics::UNIFORM_MEMORY, members.len() as u32)
                }
                _ => return false,
            };
            let kinds = [Decoration::NonWritable, Decoration::Coherent];
            let is_exempt =
                |member| kinds.iter().any(|&kind| definitions.member_has(ty, member, kind));
            semantics.contains(memory)
                && !kinds.iter().any(|&kind| definitions.has(variable, kind))
                && (members == 0 || !(0..members).all(is_exempt))
        };
        let coherent = Operand::Word(Decoration::Coherent as u32);
        let variables = self.all(Op::Variable).filter_map(|inst| inst.id).filter(lacking);
        let added: Vec<_> =
            variables.map(|id| Instruction::new(Op::Decorate, [id.into(), coherent])).collect();
        let end = self.section_end(Section::Annotations);
        self.instructions.splice(end..end, added);
    }
}

#[cfg(test)]
mod tests {
    use crate::text::assemble;

    /// Checks that a module whose barrier has `semantics` gains exactly the decorations `added`, once.
    #[track_caller]
    fn assert_gains(model: &str, semantics: u32, added: &str) {
        let module = |added: &str| {
            let text = format!(
                "OpCapability Shader  OpMemoryModel Logical {model}
                 OpDecorate %20 BufferBlock  OpDecorate %21 Block  OpDecorate %22 Block
                 OpMemberDecorate %22 0 NonWritable  OpDecorate %3 NonWritable  OpDecorate %4 Coherent  {added}
                 %10 = OpTypeInt 32 0  %11 = OpTypeVoid  %12 = OpTypeFunction %11
                 %13 = OpConstant %10 2  %14 = OpConstant %10 {semantics}
                 %20 = OpTypeStruct %10  %21 = OpTypeStruct %10  %22 = OpTypeStruct %10  %23 = OpTypeArray %21 %13
                 %24 = OpTypeImage %10 2D 0 0 0 2 R32ui  %25 = OpTypeImage %10 2D 0 0 0 1 Unknown
                 %30 = OpTypePointer Uniform %20  %31 = OpTypePointer StorageBuffer %23
                 %32 = OpTypePointer Uniform %21  %33 = OpTypePointer StorageBuffer %22
                 %34 = OpTypePointer UniformConstant %24  %35 = OpTypePointer UniformConstant %25
                 %1 = OpVariable %30 Uniform  %2 = OpVariable %31 StorageBuffer  %3 = OpVariable %30 Uniform
                 %4 = OpVariable %30 Uniform  %5 = OpVariable %32 Uniform  %6 = OpVariable %33 StorageBuffer
                 %7 = OpVariable %34 UniformConstant  %8 = OpVariable %35 UniformConstant
                 %40 = OpFunction %11 None %12  %41 = OpLabel  OpControlBarrier %13 %13 %14  OpReturn  OpFunctionEnd"
            );
            assemble(&text, None).unwrap()
        };
        let mut made = module("");
        for _ in 0..2 {
            made.make_buffers_coherent();
            assert_eq!(made, module(added));
        }
    }

    #[test]
    fn only_writable_memory_that_a_barrier_names_becomes_coherent() {
        assert_gains("GLSL450", 0x108, "");
        assert_gains("GLSL450", 0x48, "OpDecorate %1 Coherent  OpDecorate %2 Coherent");
        assert_gains("GLSL450", 0x808, "OpDecorate %7 Coherent");
        assert_gains("Vulkan", 0x848, "");
    }
}
