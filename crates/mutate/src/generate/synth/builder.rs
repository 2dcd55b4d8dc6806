//! Writes a module section by section, and declares each type and constant once.

use rustc_hash::FxHashMap;

use super::ty::{Basic, Kind, Ty, UINT};
use isoshade_spirv::{
    Capability, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op, Id, Instruction, Module,
    Op, Operand, StorageClass, Version,
};

/// The name of the entry point.
pub const ENTRY: &str = "main";

/// The import of GLSL.std.450.
const GLSL: Id = Id(1);

/// `ids` as operands.
pub fn ids(ids: &[Id]) -> impl Iterator<Item = Operand> {
    ids.iter().copied().map(Operand::Id)
}

/// `ids` and then the literal `words`, as operands.
pub fn ids_and_words(first: &[Id], words: &[u32]) -> impl Iterator<Item = Operand> {
    ids(first).chain(words.iter().copied().map(Operand::Word))
}

/// A module in the making. Functions are written one after the other.
pub struct Builder {
    module: Module,
    annotations: Vec<Instruction>,
    globals: Vec<Instruction>,
    /// The ids of shared declarations, by the instruction without its id.
    declared: FxHashMap<Instruction, Id>,
    /// The variables that the entry point lists.
    interface: Vec<Id>,
    code: Vec<Instruction>,
    /// The variables of the open function.
    locals: Vec<Instruction>,
    /// How often the instructions now being written can run in one call of their function.
    pub repeats: usize,
    /// The most instructions that one call of the open function runs.
    pub cost: usize,
}

impl Builder {
    pub fn new(version: Version) -> Self {
        Self {
            module: Module { bound: GLSL.0 + 1, ..Module::new(version) },
            annotations: Vec::new(),
            globals: Vec::new(),
            declared: FxHashMap::default(),
            interface: Vec::new(),
            code: Vec::new(),
            locals: Vec::new(),
            repeats: 1,
            cost: 0,
        }
    }

    pub fn version(&self) -> Version {
        self.module.version
    }

    /// The number of instructions so far.
    pub fn size(&self) -> usize {
        self.annotations.len() + self.globals.len() + self.code.len() + self.locals.len()
    }

    pub fn fresh_id(&mut self) -> Id {
        self.module.fresh_id()
    }

    /// Declares a type or a constant that is shared with no other, and so can be decorated.
    pub fn declare_apart(
        &mut self,
        op: Op,
        ty: Option<Id>,
        operands: impl IntoIterator<Item = Operand>,
    ) -> Id {
        let id = self.fresh_id();
        self.globals.push(Instruction { ty, ..Instruction::untyped(op, id, operands) });
        id
    }

    /// Finds or declares a type or a constant.
    pub fn declare(
        &mut self,
        op: Op,
        ty: Option<Id>,
        operands: impl IntoIterator<Item = Operand>,
    ) -> Id {
        let key = Instruction { ty, ..Instruction::new(op, operands) };
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = self.declare_apart(op, ty, key.operands.clone());
        self.declared.insert(key, id);
        id
    }

    pub fn ty(&mut self, ty: impl Into<Ty>) -> Id {
        match ty.into() {
            Ty::Basic(Basic { kind, count: 1 }) => {
                let (op, words): (_, &[u32]) = match kind {
                    Kind::Bool => (Op::TypeBool, &[]),
                    Kind::Int => (Op::TypeInt, &[32, 1]),
                    Kind::Uint => (Op::TypeInt, &[32, 0]),
                    Kind::Float => (Op::TypeFloat, &[32]),
                };
                self.declare(op, None, ids_and_words(&[], words))
            }
            Ty::Basic(vector) => {
                let component = self.ty(vector.scalar());
                self.declare(Op::TypeVector, None, ids_and_words(&[component], &[vector.count]))
            }
            Ty::Array(element, length) => {
                let operands = [self.ty(&*element), self.constant(UINT, length)];
                self.declare(Op::TypeArray, None, ids(&operands))
            }
            Ty::Struct(members) => {
                let members: Vec<_> = members.iter().map(|member| self.ty(member)).collect();
                self.declare(Op::TypeStruct, None, ids(&members))
            }
        }
    }

    /// The type of a function's result.
    pub fn result_type(&mut self, result: Option<&Ty>) -> Id {
        match result {
            Some(ty) => self.ty(ty),
            None => self.declare(Op::TypeVoid, None, []),
        }
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.declare(Op::TypePointer, None, [Operand::Word(class as u32), pointee.into()])
    }

    /// The constant with `bits` in every component.
    pub fn constant(&mut self, ty: Basic, bits: u32) -> Id {
        let scalar = Some(self.ty(ty.scalar()));
        let component = match (ty.kind, bits) {
            (Kind::Bool, 0) => self.declare(Op::ConstantFalse, scalar, []),
            (Kind::Bool, _) => self.declare(Op::ConstantTrue, scalar, []),
            _ => self.declare(Op::Constant, scalar, [Operand::Word(bits)]),
        };
        match ty.count {
            1 => component,
            count => self.composite(ty, &vec![component; count as usize]),
        }
    }

    pub fn composite(&mut self, ty: impl Into<Ty>, parts: &[Id]) -> Id {
        let ty = self.ty(ty);
        self.declare(Op::ConstantComposite, Some(ty), ids(parts))
    }

    pub fn decorate(&mut self, target: Id, decoration: Decoration, words: &[u32]) {
        let words = [&[decoration as u32], words].concat();
        self.annotations.push(Instruction::new(Op::Decorate, ids_and_words(&[target], &words)));
    }

    /// A struct of one member, decorated as `block`.
    pub fn block(&mut self, block: Decoration, member: Id) -> Id {
        let ty = self.declare_apart(Op::TypeStruct, None, [member.into()]);
        self.decorate(ty, block, &[]);
        let offset = [0, Decoration::Offset as u32, 0];
        self.annotations.push(Instruction::new(Op::MemberDecorate, ids_and_words(&[ty], &offset)));
        ty
    }

    /// Declares a global variable, or one of the open function.
    pub fn variable(&mut self, class: StorageClass, pointee: Id, initial: Option<Id>) -> Id {
        let (ty, id) = (self.pointer(class, pointee), self.fresh_id());
        let operands = [Operand::Word(class as u32)].into_iter().chain(initial.map(Operand::Id));
        let variable = Instruction::value(Op::Variable, ty, id, operands);
        if class == StorageClass::Function {
            self.locals.push(variable);
            return id;
        }
        self.globals.push(variable);
        if matches!(class, StorageClass::Input | StorageClass::Output)
            || self.version() >= Version::V1_4
        {
            self.interface.push(id);
        }
        id
    }

    fn push(&mut self, inst: Instruction) {
        self.cost += self.repeats;
        self.code.push(inst);
    }

    /// Writes an instruction that has no result.
    pub fn effect(&mut self, op: Op, operands: impl IntoIterator<Item = Operand>) {
        self.push(Instruction::new(op, operands));
    }

    /// Writes an instruction with any result type and operands.
    pub fn value(&mut self, op: Op, ty: Id, operands: impl IntoIterator<Item = Operand>) -> Id {
        let id = self.fresh_id();
        self.push(Instruction::value(op, ty, id, operands));
        id
    }

    /// Writes an instruction whose operands are all ids.
    pub fn op(&mut self, op: Op, ty: impl Into<Ty>, operands: &[Id]) -> Id {
        let ty = self.ty(ty);
        self.value(op, ty, ids(operands))
    }

    /// Writes `value op bits`, in each component.
    pub fn op_constant(&mut self, op: Op, ty: Basic, value: Id, bits: u32) -> Id {
        let constant = self.constant(ty, bits);
        self.op(op, ty, &[value, constant])
    }

    pub fn glsl(&mut self, op: GlslStd450Op, ty: Basic, operands: &[Id]) -> Id {
        let (ty, head) = (self.ty(ty), [GLSL.into(), Operand::Word(op as u32)]);
        self.value(Op::ExtInst, ty, head.into_iter().chain(ids(operands)))
    }

    pub fn extract(&mut self, part: impl Into<Ty>, whole: Id, path: &[u32]) -> Id {
        let ty = self.ty(part);
        self.value(Op::CompositeExtract, ty, ids_and_words(&[whole], path))
    }

    /// A pointer to the `part` of the variable `base` that `indices` lead to.
    pub fn chain(
        &mut self,
        class: StorageClass,
        part: impl Into<Ty>,
        base: Id,
        indices: &[Id],
    ) -> Id {
        if indices.is_empty() {
            return base;
        }
        let pointee = self.ty(part);
        let ty = self.pointer(class, pointee);
        self.value(Op::AccessChain, ty, ids(&[base]).chain(ids(indices)))
    }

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
        let signature = self.declare(Op::TypeFunction, None, ids(&[result]).chain(ids(parameters)));
        self.cost = 0;
        let id = self.value(Op::Function, result, [Operand::Word(control), signature.into()]);
        (id, parameters.iter().map(|&ty| self.value(Op::FunctionParameter, ty, [])).collect())
    }

    /// Ends the function whose first block is `entry`.
    pub fn close_function(&mut self, entry: Id) {
        let start = self.code.iter().rposition(|inst| inst.id == Some(entry)).map_or(0, |n| n + 1);
        self.code.splice(start..start, self.locals.drain(..));
        self.effect(Op::FunctionEnd, []);
    }

    /// The module whose entry point is `main`. `mode` has the literals of the execution mode.
    pub fn finish(
        mut self,
        model: ExecutionModel,
        main: Id,
        mode: Option<(ExecutionMode, &[u32])>,
    ) -> Module {
        let entry = ([Operand::Word(model as u32), main.into()].into_iter())
            .chain(Operand::string(ENTRY))
            .chain(ids(&self.interface));
        let (logical, glsl450) = (::spirv::AddressingModel::Logical, ::spirv::MemoryModel::GLSL450);
        let head = [
            Instruction::new(Op::Capability, [Operand::Word(Capability::Shader as u32)]),
            Instruction::untyped(Op::ExtInstImport, GLSL, Operand::string("GLSL.std.450")),
            Instruction::new(Op::MemoryModel, [logical as u32, glsl450 as u32].map(Operand::Word)),
            Instruction::new(Op::EntryPoint, entry),
        ];
        let mode = mode.map(|(mode, words)| {
            let words = [&[mode as u32], words].concat();
            Instruction::new(Op::ExecutionMode, ids_and_words(&[main], &words))
        });
        let rest = [self.annotations, self.globals, self.code].into_iter().flatten();
        self.module.instructions = head.into_iter().chain(mode).chain(rest).collect();
        self.module
    }
}
