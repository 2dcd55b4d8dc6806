//! What an entry point takes from a scene and gives to it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Shader, Slot, Stage};
use isoshade_spirv::{
    BuiltIn, Decoration, Definitions, EntryPoint, ExecutionMode, Id, ImageType, Module, Op, Opcode,
    StorageClass, Type,
};

/// The global variables of one entry point, sorted by what they are for.
#[derive(Debug)]
pub struct Interface<'m> {
    /// The module.
    pub module: &'m Module,
    /// Its ids.
    pub definitions: Definitions<'m>,
    /// The entry point.
    pub entry: EntryPoint,
    /// The ids that the entry point's functions mention.
    used: FxHashSet<Id>,
}

/// A variable with a descriptor set and a binding.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    /// The variable.
    pub variable: Id,
    /// Where it is bound.
    pub slot: Slot,
    /// The type that it points to.
    pub ty: Id,
    /// What must be bound there.
    pub kind: DescriptorKind,
    /// Whether the entry point mentions it.
    pub is_used: bool,
    /// Whether its decorations allow reading.
    pub is_readable: bool,
    /// Whether its decorations allow writing.
    pub is_writable: bool,
}

impl Descriptor {
    /// Whether it is a storage buffer or a storage image that may be written.
    pub fn may_store(&self) -> bool {
        let is_storage = match self.kind {
            DescriptorKind::Image(image) => image.storage,
            kind => kind == DescriptorKind::Storage,
        };
        is_storage && self.is_writable
    }
}

/// What a descriptor must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorKind {
    /// A uniform buffer.
    Uniform,
    /// A storage buffer.
    Storage,
    /// A sampled or a storage image.
    Image(ImageType),
    /// A sampler.
    Sampler,
    /// An image with its sampler.
    Combined(ImageType),
    /// Something that a scene cannot hold, by name.
    Other(&'static str),
}

/// An input or output that is not built in.
#[derive(Clone, Copy, Debug)]
pub struct Varying {
    /// The variable.
    pub variable: Id,
    /// The type that it points to.
    pub ty: Id,
    /// Its `Location`. A block may leave that to its members.
    pub location: Option<u32>,
}

impl Shader {
    /// The interface of its entry point.
    pub fn interface(&self) -> Result<Interface<'_>, String> {
        Interface::of_shader(self.binary.module().map_err(|error| error.cause)?, self)
    }
}

impl<'m> Interface<'m> {
    /// The interface of `shader`'s entry point in `module`.
    pub fn of_shader(module: &'m Module, shader: &Shader) -> Result<Self, String> {
        let is_it = |entry: &EntryPoint| {
            entry.name == shader.entry && Stage::of(entry.model) == Some(shader.stage)
        };
        let lacking = || format!("there is no {} entry point `{}`", shader.stage, shader.entry);
        Ok(Self::of(module, module.entry_points().find(is_it).ok_or_else(lacking)?))
    }

    /// The interface of `entry`.
    pub fn of(module: &'m Module, entry: EntryPoint) -> Self {
        let mut functions: FxHashMap<_, _> = module.functions().map(|f| (f.id, f)).collect();
        let mut used = FxHashSet::default();
        let mut pending = vec![entry.function];
        while let Some(id) = pending.pop() {
            used.insert(id);
            for inst in functions.remove(&id).map_or(&[][..], |function| function.instructions) {
                let words = inst.operands.iter().filter(|_| inst.is_opaque());
                pending.extend(inst.operand_ids().chain(words.map(|word| Id(word.word()))));
            }
        }
        Self { module, definitions: Definitions::of(module), entry, used }
    }

    /// Each global variable, with its storage class and the type that it points to.
    fn variables(&self) -> impl Iterator<Item = (Id, StorageClass, Id)> {
        let all = self.module.all(Op::Variable).filter_map(|inst| {
            let (class, ty) = self.definitions.pointee(inst.id?)?;
            Some((inst.id?, class, ty))
        });
        all.filter(|&(_, class, _)| class != StorageClass::Function)
    }

    /// Every descriptor of the module, with those that the entry point uses first.
    pub fn descriptors(&self) -> Vec<Descriptor> {
        let mut all: Vec<_> = self.variables().filter_map(|found| self.descriptor(found)).collect();
        all.sort_by_key(|descriptor| (!descriptor.is_used, descriptor.slot));
        all
    }

    fn descriptor(&self, (variable, class, ty): (Id, StorageClass, Id)) -> Option<Descriptor> {
        let defs = &self.definitions;
        let slot = Slot {
            set: defs.decoration(variable, Decoration::DescriptorSet)?,
            binding: defs.decoration(variable, Decoration::Binding)?,
        };
        let mut members = 0;
        let kind = match defs.ty(ty)? {
            Type::Struct { members: all } => {
                members = all.len() as u32;
                if class == StorageClass::Uniform && !defs.has(ty, Decoration::BufferBlock) {
                    DescriptorKind::Uniform
                } else {
                    DescriptorKind::Storage
                }
            }
            Type::Image(image) => DescriptorKind::Image(*image),
            Type::Sampler => DescriptorKind::Sampler,
            Type::SampledImage { image } => match defs.ty(*image)? {
                Type::Image(image) => DescriptorKind::Combined(*image),
                _ => return None,
            },
            Type::Array { .. } | Type::RuntimeArray { .. } => {
                DescriptorKind::Other("an array of descriptors")
            }
            _ => DescriptorKind::Other("a descriptor that is no buffer, image or sampler"),
        };
        let allows = |ban| {
            let is_on_all = members > 0 && (0..members).all(|at| defs.member_has(ty, at, ban));
            !is_on_all && !defs.has(variable, ban)
        };
        Some(Descriptor {
            variable,
            slot,
            ty,
            kind,
            is_used: self.used.contains(&variable),
            is_readable: allows(Decoration::NonReadable),
            is_writable: allows(Decoration::NonWritable),
        })
    }

    /// An element of an array of descriptors, and the length of that: 0 if it has no plain one.
    pub fn element_of(&self, array: Descriptor) -> Option<(Descriptor, u32)> {
        let defs = &self.definitions;
        let (element, length) = match *defs.ty(array.ty)? {
            Type::Array { element, length } => (element, defs.length(length).unwrap_or(0) as u32),
            Type::RuntimeArray { element } => (element, 0),
            _ => return None,
        };
        Some((self.descriptor((array.variable, defs.pointee(array.variable)?.0, element))?, length))
    }

    /// The type of the push constants, and whether the entry point uses them.
    pub fn push_constants(&self) -> Option<(Id, bool)> {
        let all = self.variables().filter(|&(_, class, _)| class == StorageClass::PushConstant);
        all.map(|(id, _, ty)| (ty, self.used.contains(&id))).max_by_key(|&(_, is_used)| is_used)
    }

    /// The inputs or the outputs.
    pub fn varyings(&self, wanted: StorageClass) -> Vec<Varying> {
        let defs = &self.definitions;
        let listed = self.variables().filter(|&(id, class, ty)| {
            let is_built_in =
                defs.has(id, Decoration::BuiltIn) || defs.member_has(ty, 0, Decoration::BuiltIn);
            class == wanted && self.entry.interface.contains(&id) && !is_built_in
        });
        let location = |id| defs.decoration(id, Decoration::Location);
        listed
            .map(|(variable, _, ty)| Varying { variable, ty, location: location(variable) })
            .collect()
    }

    /// The locations at which the inputs or the outputs start.
    pub fn locations(&self, wanted: StorageClass) -> Vec<u32> {
        self.varyings(wanted).iter().filter_map(|it| it.location).collect()
    }

    /// The variable that holds a built-in, and the member if it is in a block.
    pub fn built_in(&self, wanted: BuiltIn) -> Option<(Id, Option<u32>)> {
        let defs = &self.definitions;
        let is_it = |found| found == Some(wanted as u32);
        self.entry.interface.iter().find_map(|&variable| {
            if is_it(defs.decoration(variable, Decoration::BuiltIn)) {
                return Some((variable, None));
            }
            let (_, ty) = defs.pointee(variable)?;
            let Type::Struct { members } = defs.ty(ty)? else { return None };
            let has_it = |&at: &u32| is_it(defs.member_decoration(ty, at, Decoration::BuiltIn));
            (0..members.len() as u32).find(has_it).map(|member| (variable, Some(member)))
        })
    }

    /// The size of a workgroup, as far as plain constants give it.
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        let defs = &self.definitions;
        let is_size =
            |id| defs.decoration(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32);
        let mut all = self.module.instructions.iter();
        let constant =
            all.clone().find(|inst| inst.op.is_constant() && inst.id.is_some_and(is_size));
        let operands = constant.map(|inst| &inst.operands[..]).or_else(|| {
            let modes =
                [ExecutionMode::LocalSize, ExecutionMode::LocalSizeId].map(|m| Some(m as u32));
            let mode = all.find(|inst| {
                matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId)
                    && inst.id_at(0) == Some(self.entry.function)
                    && modes.contains(&inst.word_at(1))
            });
            mode?.operands.get(2..)
        })?;
        let size = |axis: usize| match operands.get(axis)?.id() {
            Some(id) => defs.constant(id).map(|size| size as u32),
            None => Some(operands[axis].word()),
        };
        Some([size(0)?, size(1)?, size(2)?])
    }

    /// The variables that an atomic instruction may touch.
    pub fn atomic_variables(&self) -> FxHashSet<Id> {
        self.variables_behind(Op::is_atomic)
    }

    /// The variables from which the first operand may come, of an instruction that `is_wanted`.
    pub fn variables_behind(&self, is_wanted: fn(Op) -> bool) -> FxHashSet<Id> {
        let defs = &self.definitions;
        let is_handle = |&id: &Id| {
            use Type::{Image, Pointer, SampledImage, Sampler};
            let ty = defs.type_of(id).and_then(|it| defs.ty(it));
            matches!(ty, Some(Pointer { .. } | Image(_) | Sampler | SampledImage { .. }))
        };
        let users = self.module.instructions.iter().filter(|inst| is_wanted(inst.op));
        let mut pending: Vec<Id> = users.filter_map(|inst| inst.id_at(0)).collect();
        let mut sources = FxHashSet::default();
        while let Some(pointer) = pending.pop() {
            let Some(inst) = defs.get(pointer).filter(|_| sources.insert(pointer)) else {
                continue;
            };
            if inst.op == Op::FunctionParameter {
                let arguments =
                    self.module.all(Op::FunctionCall).flat_map(|call| call.operand_ids());
                pending.extend(arguments.filter(|&argument| defs.type_of(argument) == inst.ty));
            }
            pending.extend(inst.operand_ids().filter(is_handle));
        }
        sources.retain(|&id| defs.get(id).is_some_and(|inst| inst.op == Op::Variable));
        sources
    }
}
