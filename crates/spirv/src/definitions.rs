//! What is known of each id of a module that is not being edited.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{
    Decoration, Id, Instruction, Module, Op, Operand, Scalar, Section, StorageClass, Type,
};

/// The definition, type and decorations of every id.
#[derive(Debug)]
pub struct Definitions<'m> {
    instructions: FxHashMap<Id, &'m Instruction>,
    types: FxHashMap<Id, Type>,
    /// By target and member: each decoration's enumerant, followed by its parameters.
    decorations: FxHashMap<(Id, Option<u32>), Vec<&'m [Operand]>>,
}

impl<'m> Definitions<'m> {
    /// Indexes `module`.
    pub fn of(module: &'m Module) -> Self {
        let mut this = Self {
            instructions: FxHashMap::with_capacity_and_hasher(
                module.instructions.len(),
                FxBuildHasher,
            ),
            types: FxHashMap::default(),
            decorations: FxHashMap::default(),
        };
        for inst in &module.instructions {
            if let Some(id) = inst.id {
                this.instructions.insert(id, inst);
                this.types.extend(Type::declared_by(inst).map(|ty| (id, ty)));
            } else if let Some(target) = inst.id_at(0)
                && Section::begun_by(inst.op) < Some(Section::Globals)
            {
                this.annotate(target, inst);
            }
        }
        this
    }

    fn annotate(&mut self, target: Id, inst: &'m Instruction) {
        let rest = &inst.operands[1..];
        let group = || self.decorations.get(&(target, None)).cloned().unwrap_or_default();
        let (keys, added) = match inst.op {
            Op::Decorate | Op::DecorateId => (vec![(target, None)], vec![rest]),
            Op::MemberDecorate if !rest.is_empty() => {
                (vec![(target, inst.word_at(1))], vec![&rest[1..]])
            }
            Op::GroupDecorate => (rest.iter().map(|to| (Id(to.word()), None)).collect(), group()),
            Op::GroupMemberDecorate => {
                let pairs = rest.chunks_exact(2);
                (pairs.map(|to| (Id(to[0].word()), Some(to[1].word()))).collect(), group())
            }
            _ => return,
        };
        for key in keys {
            self.decorations.entry(key).or_default().extend(&added);
        }
    }

    /// The instruction that defines `id`.
    pub fn get(&self, id: Id) -> Option<&'m Instruction> {
        self.instructions.get(&id).copied()
    }

    /// The type that `id` names.
    pub fn ty(&self, id: Id) -> Option<&Type> {
        self.types.get(&id)
    }

    /// The id of the type of the value `id`.
    pub fn type_of(&self, id: Id) -> Option<Id> {
        self.get(id)?.ty
    }

    /// The storage class of the pointer `id`, and the type that it points to.
    pub fn pointee(&self, id: Id) -> Option<(StorageClass, Id)> {
        match *self.ty(self.type_of(id)?)? {
            Type::Pointer { class, pointee } => Some((class, pointee)),
            _ => None,
        }
    }

    /// The type of one descriptor of a variable of type `ty`, which may be an array of them.
    pub fn descriptor_type(&self, ty: Id) -> Id {
        match self.ty(ty) {
            Some(&(Type::Array { element, .. } | Type::RuntimeArray { element })) => {
                self.descriptor_type(element)
            }
            _ => ty,
        }
    }

    /// Whether a variable of `class` whose descriptors have the type `ty` is a storage buffer.
    pub fn is_storage_buffer(&self, class: StorageClass, ty: Id) -> bool {
        class == StorageClass::StorageBuffer
            || (class == StorageClass::Uniform && self.has(ty, Decoration::BufferBlock))
    }

    /// The component type and the number of components of a scalar or vector type.
    pub fn components(&self, ty: Id) -> Option<(Scalar, u32)> {
        match *self.ty(ty)? {
            Type::Scalar(scalar) => Some((scalar, 1)),
            Type::Vector { component, count } => match *self.ty(component)? {
                Type::Scalar(scalar) => Some((scalar, count)),
                _ => None,
            },
            _ => None,
        }
    }

    /// The bits of a scalar constant, or the default of a scalar specialisation constant.
    pub fn constant(&self, id: Id) -> Option<u64> {
        let inst = self.get(id)?;
        match inst.op {
            Op::Constant | Op::SpecConstant => {
                Some(u64::from(inst.word_at(0)?) | u64::from(inst.word_at(1).unwrap_or(0)) << 32)
            }
            Op::ConstantTrue | Op::SpecConstantTrue => Some(1),
            Op::ConstantFalse | Op::SpecConstantFalse => Some(0),
            Op::ConstantNull if matches!(self.ty(inst.ty?)?, Type::Scalar(_)) => Some(0),
            _ => None,
        }
    }

    /// The length of an array, with the defaults of the specialisation constants that it is computed from.
    pub fn length(&self, id: Id) -> Option<u64> {
        /// The most operations in one length.
        const MAX_STEPS: u32 = 64;
        self.computed(id, &mut { MAX_STEPS })
    }

    /// A value on the way to a length. None is negative, so signedness does not matter.
    fn computed(&self, id: Id, steps: &mut u32) -> Option<u64> {
        let inst = self.get(id)?;
        if inst.op != Op::SpecConstantOp {
            return self.constant(id);
        }
        *steps = steps.checked_sub(1)?;
        let mut operand =
            |at| self.computed(inst.id_at(at)?, steps).filter(|&it| it <= i32::MAX as u64);
        let (a, b) = (operand(1)?, operand(2)?);
        match Op::from_u32(inst.word_at(0)?)? {
            Op::IAdd => Some(a + b),
            Op::ISub => a.checked_sub(b),
            Op::IMul => Some(a * b),
            Op::UDiv | Op::SDiv => a.checked_div(b),
            Op::UMod | Op::SMod | Op::SRem => a.checked_rem(b),
            Op::ShiftLeftLogical => (b < 32).then(|| a << b),
            Op::ShiftRightLogical | Op::ShiftRightArithmetic => (b < 32).then(|| a >> b),
            _ => None,
        }
        .filter(|&it| it <= i32::MAX as u64)
    }

    /// Whether `id` has the decoration `kind`.
    pub fn has(&self, id: Id, kind: Decoration) -> bool {
        self.parameters(id, None, kind).is_some()
    }

    /// Whether a member of the structure `id` has the decoration `kind`.
    pub fn member_has(&self, id: Id, member: u32, kind: Decoration) -> bool {
        self.parameters(id, Some(member), kind).is_some()
    }

    /// The first parameter of the decoration `kind` on `id`.
    pub fn decoration(&self, id: Id, kind: Decoration) -> Option<u32> {
        Some(self.parameters(id, None, kind)?.first()?.word())
    }

    /// The first parameter of the decoration `kind` on a member of the structure `id`.
    pub fn member_decoration(&self, id: Id, member: u32, kind: Decoration) -> Option<u32> {
        Some(self.parameters(id, Some(member), kind)?.first()?.word())
    }

    fn parameters(&self, id: Id, member: Option<u32>, kind: Decoration) -> Option<&'m [Operand]> {
        let all = self.decorations.get(&(id, member))?;
        all.iter().find_map(|found| found.strip_prefix(&[Operand::Word(kind as u32)]))
    }
}
