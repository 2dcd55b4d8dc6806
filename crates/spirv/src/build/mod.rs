//! Building modules. A [`Module`] takes new declarations itself, and a [`Builder`] writes the
//! functions of a new one. To change code that exists, use [`edit`](crate::edit).

mod declare;

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};

use ::spirv::{AddressingModel, MemoryModel};

use super::{
    Capability, ExecutionMode, ExecutionModel, GlslStd450Op, Id, Instruction, Module, Op, Operand,
    StorageClass, Version,
};

/// The name of the entry point of a module that is built.
pub const ENTRY: &str = "main";

/// `ids` as operands.
pub fn ids(ids: &[Id]) -> impl Iterator<Item = Operand> {
    ids.iter().copied().map(Operand::Id)
}

/// `first` and then the literal `words`, as operands.
pub fn ids_and_words(first: &[Id], words: &[u32]) -> impl Iterator<Item = Operand> {
    ids(first).chain(words.iter().copied().map(Operand::Word))
}

/// A shader in the making, whose functions are written one after the other. It dereferences to the
/// module of its declarations.
#[derive(Debug)]
pub struct Builder {
    head: Module,
    glsl: Option<Id>,
    /// Those beside `Shader`.
    capabilities: Vec<Capability>,
    code: Vec<Instruction>,
    /// The variables of the open function.
    locals: Vec<Instruction>,
    /// The number of instructions ever written to `code` in order, which leaves out the variables.
    written: usize,
}

impl Deref for Builder {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.head
    }
}

impl DerefMut for Builder {
    fn deref_mut(&mut self) -> &mut Module {
        &mut self.head
    }
}

impl Builder {
    /// A shader that has nothing yet.
    pub fn new(version: Version) -> Self {
        Self {
            head: Module::new(version),
            glsl: None,
            capabilities: Vec::new(),
            code: Vec::new(),
            locals: Vec::new(),
            written: 0,
        }
    }

    /// The number of decorations, globals and instructions of functions so far.
    pub fn size(&self) -> usize {
        self.head.instructions.len() + self.code.len() + self.locals.len()
    }

    /// The number of instructions that have been written to functions, other than variables.
    pub fn written(&self) -> usize {
        self.written
    }

    /// The import of `GLSL.std.450`, which the module has once this has been asked for.
    pub fn glsl_import(&mut self) -> Id {
        *self.glsl.get_or_insert_with(|| self.head.fresh_id())
    }

    /// Declares a global variable, or one of the open function.
    pub fn variable(&mut self, class: StorageClass, pointee: Id, initial: Option<Id>) -> Id {
        if class != StorageClass::Function {
            return self.global_variable(class, pointee, initial);
        }
        let (ty, id) = (self.pointer_type(class, pointee), self.fresh_id());
        let operands = [Operand::Word(class as u32)].into_iter().chain(initial.map(Operand::Id));
        self.locals.push(Instruction::value(Op::Variable, ty, id, operands));
        id
    }

    fn push(&mut self, inst: Instruction) {
        self.written += 1;
        self.code.push(inst);
    }

    /// Writes an instruction that has no result.
    pub fn effect(&mut self, op: Op, operands: impl IntoIterator<Item = Operand>) {
        self.push(Instruction::new(op, operands));
    }

    /// Writes an instruction that yields a `ty`.
    pub fn value(&mut self, op: Op, ty: Id, operands: impl IntoIterator<Item = Operand>) -> Id {
        let id = self.fresh_id();
        self.push(Instruction::value(op, ty, id, operands));
        id
    }

    /// Writes an instruction of `GLSL.std.450`.
    pub fn extended(&mut self, op: GlslStd450Op, ty: Id, operands: &[Id]) -> Id {
        let head = [self.glsl_import().into(), Operand::Word(op as u32)];
        self.value(Op::ExtInst, ty, head.into_iter().chain(ids(operands)))
    }

    /// Starts the block `label`.
    pub fn label(&mut self, label: Id) {
        self.push(Instruction::untyped(Op::Label, label, []));
    }

    /// Gives `phi` the value that it has when control comes from `latch`.
    pub fn add_back_edge(&mut self, phi: Id, value: Id, latch: Id) {
        if let Some(inst) = self.code.iter_mut().rfind(|inst| inst.id == Some(phi)) {
            inst.operands.extend(ids(&[value, latch]));
        }
    }

    /// Starts a function, and returns its id and those of its parameters.
    pub fn open_function(&mut self, result: Id, control: u32, parameters: &[Id]) -> (Id, Vec<Id>) {
        self.signature(result, parameters);
        let id = self.fresh_id();
        (id, self.open_function_as(id, result, control, parameters))
    }

    /// Starts the function `id`, which may have been called already, and returns its parameters.
    pub fn open_function_as(
        &mut self,
        id: Id,
        result: Id,
        control: u32,
        parameters: &[Id],
    ) -> Vec<Id> {
        let operands = [Operand::Word(control), self.signature(result, parameters).into()];
        self.push(Instruction::value(Op::Function, result, id, operands));
        parameters.iter().map(|&ty| self.value(Op::FunctionParameter, ty, [])).collect()
    }

    fn signature(&mut self, result: Id, parameters: &[Id]) -> Id {
        self.declare(Op::TypeFunction, None, ids(&[result]).chain(ids(parameters)))
    }

    /// By id, whether it is an operand in a function.
    pub fn mentioned(&self) -> Vec<bool> {
        let mut all = vec![false; self.bound as usize];
        self.code.iter().flat_map(Instruction::operand_ids).for_each(|id| all[id.index()] = true);
        all
    }

    /// Ends the function whose first block is `entry`.
    pub fn close_function(&mut self, entry: Id) {
        let start = self.code.iter().rposition(|inst| inst.id == Some(entry)).map_or(0, |n| n + 1);
        self.code.splice(start..start, self.locals.drain(..));
        self.effect(Op::FunctionEnd, []);
    }

    /// Has the module declare `capability`, with the extension and the addressing model that it needs.
    pub fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    /// The module whose entry point is the function `main`. `mode` has its literals with it.
    pub fn finish(
        self,
        model: ExecutionModel,
        main: Id,
        mode: Option<(ExecutionMode, &[u32])>,
    ) -> Module {
        self.finish_as(ENTRY, model, main, mode)
    }

    /// The same, with another name for the entry point.
    pub fn finish_as(
        self,
        name: &str,
        model: ExecutionModel,
        main: Id,
        mode: Option<(ExecutionMode, &[u32])>,
    ) -> Module {
        let mut module = self.head;
        let is_listed = |inst: &&Instruction| {
            let class = inst.word_at(0).and_then(StorageClass::from_u32);
            class.is_some_and(|class| module.version.lists_in_interface(class))
        };
        let interface = module.all(Op::Variable).filter(is_listed).filter_map(|inst| inst.id);
        let entry = ([Operand::Word(model as u32), main.into()].into_iter())
            .chain(Operand::string(name))
            .chain(interface.map(Operand::Id));
        let addressing =
            match self.capabilities.contains(&Capability::PhysicalStorageBufferAddresses) {
                true => AddressingModel::PhysicalStorageBuffer64,
                false => AddressingModel::Logical,
            };
        let models = [addressing as u32, MemoryModel::GLSL450 as u32];
        let preamble = [
            self.glsl.map(|id| {
                Instruction::untyped(Op::ExtInstImport, id, Operand::string("GLSL.std.450"))
            }),
            Some(Instruction::new(Op::MemoryModel, models.map(Operand::Word))),
            Some(Instruction::new(Op::EntryPoint, entry)),
            mode.map(|(mode, words)| {
                Instruction::new(
                    Op::ExecutionMode,
                    ids_and_words(&[main], &[&[mode as u32], words].concat()),
                )
            }),
        ];
        let extensions =
            self.capabilities.iter().filter_map(|&it| extension_for(it, module.version));
        let extensions = BTreeSet::from_iter(extensions)
            .into_iter()
            .map(|name| Instruction::new(Op::Extension, Operand::string(name)));
        let capabilities = [Capability::Shader].into_iter().chain(self.capabilities);
        let capabilities =
            capabilities.map(|it| Instruction::new(Op::Capability, [Operand::Word(it as u32)]));
        module
            .instructions
            .splice(0..0, capabilities.chain(extensions).chain(preamble.into_iter().flatten()));
        module.instructions.extend(self.code);
        module
    }
}

/// The extension that brings `capability` to `version`, if that does not have it.
fn extension_for(capability: Capability, version: Version) -> Option<&'static str> {
    use Capability::*;
    Some(match capability {
        AtomicFloat32AddEXT => "SPV_EXT_shader_atomic_float_add",
        AtomicFloat32MinMaxEXT => "SPV_EXT_shader_atomic_float_min_max",
        DemoteToHelperInvocation if version < Version::V1_6 => {
            "SPV_EXT_demote_to_helper_invocation"
        }
        PhysicalStorageBufferAddresses if version < Version::V1_5 => {
            "SPV_KHR_physical_storage_buffer"
        }
        RuntimeDescriptorArray | ShaderNonUniform if version < Version::V1_5 => {
            "SPV_EXT_descriptor_indexing"
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::assemble;
    use crate::{Decoration, Scalar, numbered_by_first_mention};

    #[test]
    fn declarations_are_shared_and_each_goes_to_its_section() {
        let mut out = Builder::new(Version::V1_0);
        let void = out.declare(Op::TypeVoid, None, []);
        let (main, _) = out.open_function(void, 0, &[]);
        let entry = out.fresh_id();
        out.label(entry);
        let (pair, minus_one) =
            (out.vector_type(Scalar::Int(16), 2), out.splat(Scalar::Int(16), 2, 0xffff));
        let one = out.extended(GlslStd450Op::SAbs, pair, &[minus_one]);
        let block = out.block_type(Decoration::Block, pair);
        let plain = out.declare(Op::TypeStruct, None, [pair.into()]);
        assert_ne!(plain, block);
        assert_eq!(out.declare(Op::TypeStruct, None, [pair.into()]), plain);
        out.variable(StorageClass::Function, plain, None);
        let output = out.variable(StorageClass::Output, pair, None);
        out.effect(Op::Store, ids(&[output, one]));
        out.effect(Op::Return, []);
        out.close_function(entry);
        let module =
            out.finish(ExecutionModel::Fragment, main, Some((ExecutionMode::OriginUpperLeft, &[])));
        let expected = "OpCapability Shader  %glsl = OpExtInstImport \"GLSL.std.450\"  OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main \"main\" %output  OpExecutionMode %main OriginUpperLeft
            OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
            %void = OpTypeVoid  %function = OpTypeFunction %void  %short = OpTypeInt 16 1  %pair = OpTypeVector %short 2
            %part = OpConstant %short -1  %minus_one = OpConstantComposite %pair %part %part
            %block = OpTypeStruct %pair  %plain = OpTypeStruct %pair  %to_plain = OpTypePointer Function %plain
            %to_pair = OpTypePointer Output %pair  %output = OpVariable %to_pair Output
            %main = OpFunction %void None %function  %entry = OpLabel  %local = OpVariable %to_plain Function
            %one = OpExtInst %pair %glsl SAbs %minus_one  OpStore %output %one  OpReturn  OpFunctionEnd";
        assert_eq!(
            numbered_by_first_mention(module),
            assemble(expected, Some(Version::V1_0)).unwrap()
        );
    }
}
