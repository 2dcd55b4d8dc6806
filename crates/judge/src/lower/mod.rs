//! Turns one entry point of a module into a [`Program`], for one command.
//!
//! Nothing here trusts the module to be valid.

mod address;
mod arithmetic;
mod atomic;
mod builder;
mod choice;
mod composite;
mod control;
mod controls;
mod derivative;
mod extended;
mod globals;
mod image;
mod layout;
mod linear;
mod pointer;
mod sharing;
mod subgroup;
mod text;
mod tidy;

use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use address::Region;
use builder::{Builder, Regs};
use choice::Choice;
use controls::Controls;
use image::Handle;
use layout::Layout;
use pointer::{Pointer, Root};
use sharing::{Access, MemoryModel};

use super::addresses::AddressMap;
use super::machine::LANES;
use super::memory::Memories;
use super::meter::Meter;
use super::program::{Action, Exit, Program, Reg};
use super::value::Function;
use super::{Options, Refusal, Rules};
use isoshade_scene::{Pipeline, ResourceId, Scene, ShaderId, Stage, Subgroups};
use isoshade_spirv::{
    Capability, Decoration, Definitions, Id, Instruction, Module, Op, Opcode, Scalar, StorageClass,
};

/// Those of the judge itself, where a scene leaves them to the device. Most kernels are written for them.
const USUAL_SUBGROUPS: Subgroups = Subgroups::Consecutive(32);

/// Why lowering stops.
#[derive(Clone, Debug)]
enum Stop {
    /// The instruction breaks a rule of SPIR-V.
    Invalid,
    /// It needs what is named.
    Lacks(String),
    /// A resource does not fit it.
    Misfit(String),
    /// The meter has ended the judging.
    Metered(Refusal),
}

use Stop::Invalid;

type Lowered<T = ()> = Result<T, Stop>;

fn lacks<T>(what: impl Into<String>) -> Lowered<T> {
    Err(Stop::Lacks(what.into()))
}

/// What an id stands for.
#[derive(Clone, Debug)]
enum Item {
    Value(Regs),
    Pointer(Box<Pointer>),
    Handle(Handle),
    Choice(Rc<Choice>),
    /// A global that cannot be had, which matters only if it is used.
    Missing(Stop),
}

/// What a shader is lowered for.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// The scene.
    pub scene: &'a Scene,
    /// The pipeline of the command.
    pub pipeline: &'a Pipeline,
    /// What memory holds when the command starts.
    pub memories: &'a Memories,
    /// The judge's options.
    pub options: &'a Options,
    /// The time and the memory taken.
    pub meter: &'a Meter,
    /// The addresses of the buffers.
    pub map: AddressMap,
}

struct Lowerer<'a, 'm> {
    setting: Setting<'a>,
    stage: Stage,
    module: &'m Module,
    definitions: &'a Definitions<'m>,
    layout: Layout<'a, 'm>,
    functions: FxHashMap<Id, isoshade_spirv::Function<'m>>,
    /// The reachable blocks of each function, in structured order.
    orders: FxHashMap<Id, Rc<[isoshade_spirv::Block<'m>]>>,
    /// The names of the extended instruction sets.
    imports: FxHashMap<Id, String>,
    memory_model: MemoryModel,
    controls: Controls,
    /// The resources that the command may write.
    writable: Vec<ResourceId>,
    /// A function's ids are given new items each time that it is inlined.
    items: FxHashMap<Id, Item>,
    /// What a pointer that is a value may point into, unless no pointer is one.
    regions: Vec<Region>,
    has_pointer_values: bool,
    /// Whether any item is a choice.
    has_choices: bool,
    /// Whether control flow was uniform before the cases of a choice, within those.
    convergence: Option<Reg>,
    /// The number of calls being inlined.
    depth: usize,
    code: Builder<'m>,
}

/// Lowers `shader`, whose module is `module`.
pub fn lower<'m>(
    setting: Setting,
    shader: ShaderId,
    module: &'m Module,
) -> Result<Program<'m>, Refusal> {
    if let Some(opcode) = module.unknown_opcode() {
        return Err(Refusal::unsupported(format!("the unknown instruction with opcode {opcode}")));
    }
    let definitions = Definitions::of(module);
    let imports = module.all(Op::ExtInstImport);
    let (scene, addressed) = (setting.scene, setting.scene.addressed());
    let region = |&id: &ResourceId| Region {
        class: StorageClass::PhysicalStorageBuffer,
        root: Root::Resource { id, end: None },
        bytes: 0..scene[id].data.len(),
    };
    let has_pointer_values = module.capabilities().any(|it| {
        use Capability::*;
        matches!(
            it,
            VariablePointers | VariablePointersStorageBuffer | PhysicalStorageBufferAddresses
        )
    });
    let mut lowerer = Lowerer {
        setting,
        stage: setting.scene[shader].stage,
        module,
        definitions: &definitions,
        layout: Layout::new(module, &definitions),
        functions: module.functions().map(|function| (function.id, function)).collect(),
        orders: FxHashMap::default(),
        imports: imports.filter_map(|inst| Some((inst.id?, inst.string_at(0).0))).collect(),
        memory_model: MemoryModel::of(module, &definitions),
        controls: Controls::default(),
        regions: addressed.iter().map(region).collect(),
        writable: setting.pipeline.outputs().chain(addressed).collect(),
        has_pointer_values,
        has_choices: false,
        convergence: None,
        items: FxHashMap::with_capacity_and_hasher(module.instructions.len(), FxBuildHasher),
        depth: 0,
        code: Builder::new(shader, module, setting.options.rules),
    };
    lowerer.code.has_loose_division = setting.options.has_loose_division;
    lowerer.code.program.subgroup_size =
        match (lowerer.stage, scene.subgroups.unwrap_or(USUAL_SUBGROUPS)) {
            _ if !scene[shader].binary.has_subgroups() => 1,
            (Stage::Fragment, _) => 4,
            (Stage::Compute, Subgroups::Consecutive(size))
                if size.is_power_of_two() && size as usize <= LANES =>
            {
                size
            }
            _ => 1,
        };
    match lowerer.entry_point(&setting.scene[shader].entry) {
        Ok(()) => Ok(lowerer.code.finish()),
        Err(Stop::Lacks(what)) => Err(Refusal::Unsupported(what)),
        Err(Stop::Misfit(what)) => Err(Refusal::Misfit(what)),
        Err(Stop::Metered(refusal)) => Err(refusal),
        Err(Invalid) => {
            let at = lowerer.code.source as usize;
            let op = module.instructions[at].op;
            Err(Refusal::unsupported(format!("an invalid Op{op:?} (instruction {at})")))
        }
    }
}

impl<'m> Lowerer<'_, 'm> {
    fn entry_point(&mut self, name: &str) -> Lowered {
        let mut all = self.module.entry_points();
        let Some(entry) =
            all.find(|entry| entry.name == name && Stage::of(entry.model) == Some(self.stage))
        else {
            return lacks(format!("a module without the {} entry point `{name}`", self.stage));
        };
        self.globals(&entry)?;
        self.inline(entry.function, Vec::new())?;
        self.code.end_block(Exit::Finish);
        Ok(())
    }

    /// Makes `inst` the one that is being lowered.
    fn enter(&mut self, inst: &Instruction) -> Lowered {
        self.code.source = self.module.instructions.element_offset(inst).unwrap_or(0) as u32;
        let has = |kind| inst.id.is_some_and(|id| self.definitions.has(id, kind));
        self.code.is_relaxed = has(Decoration::RelaxedPrecision);
        self.code.is_precise = self.code.rules == Rules::Vulkan && has(Decoration::NoContraction);
        self.code.spend(inst.operands.len())?;
        let (meter, (work, lately)) = (self.setting.meter, self.code.take_work());
        meter.check_room_for(work * Program::BYTES_PER_PART).map_err(Stop::Metered)?;
        meter.tick(lately as u64).map_err(Stop::Metered)
    }

    /// Lowers an instruction that is not about control flow.
    fn instruction(&mut self, inst: &Instruction) -> Lowered {
        match self.made_by(inst)? {
            Some(item) if inst.id.is_some() => self.define(inst, item),
            _ => Ok(()),
        }
    }

    /// Lowers such an instruction, and gives what its result stands for.
    fn made_by(&mut self, inst: &Instruction) -> Lowered<Option<Item>> {
        let is_remark = |set: &String| set.starts_with("NonSemantic.");
        if inst.op == Op::ExtInst && self.imports.get(&id_at(inst, 0)?).is_some_and(is_remark) {
            return Ok(None);
        }
        if let Some(item) = self.chosen(inst)? {
            return Ok(Some(item));
        }
        Ok(Some(match inst.op {
            op if op == Op::Nop || op.is_line() || op.is_merge() => return Ok(None),
            Op::Store | Op::CopyMemory | Op::AtomicStore => return self.write(inst).map(|()| None),
            Op::ImageWrite => return self.image_write(inst).map(|()| None),
            op if op.is_barrier() => return self.barrier(inst).map(|()| None),
            Op::DemoteToHelperInvocation if self.stage == Stage::Fragment => {
                self.code.push(Action::Demote);
                return Ok(None);
            }
            Op::Variable => Item::Pointer(self.variable(inst)?.into()),
            op if op.is_access_chain() || op == Op::PtrAccessChain => {
                Item::Pointer(self.access_chain(inst)?.into())
            }
            Op::ImageTexelPointer => Item::Pointer(self.texel_pointer(inst)?.into()),
            Op::Load => self.load(&self.accessed(inst, 0, Access::Read)?)?,
            Op::CopyObject | Op::CopyLogical => self.item(inst, 0)?.clone(),
            Op::SampledImage | Op::Image => Item::Handle(self.combine(inst)?),
            Op::ExtInst => match self.imports.get(&id_at(inst, 0)?).ok_or(Invalid)? {
                set if set == "GLSL.std.450" => Item::Value(self.extended(inst)?),
                set => return lacks(format!("the instruction set {set}")),
            },
            _ => Item::Value(self.value(inst)?),
        }))
    }

    /// Lowers an instruction that yields a plain value.
    fn value(&mut self, inst: &Instruction) -> Lowered<Regs> {
        type Family<'a, 'm> = fn(&mut Lowerer<'a, 'm>, &Instruction) -> Lowered<Option<Regs>>;
        let families: [Family; 7] = [
            Self::pointer_value,
            Self::composite,
            Self::arithmetic,
            Self::linear,
            Self::shared,
            Self::image,
            Self::subgroup,
        ];
        for family in families {
            if let Some(regs) = family(self, inst)? {
                return Ok(regs);
            }
        }
        lacks(format!("Op{:?}", inst.op))
    }

    /// Gives the result of `inst`, which has been entered, its item.
    fn define(&mut self, inst: &Instruction, mut item: Item) -> Lowered {
        let (id, ty) = inst.id.zip(inst.ty).ok_or(Invalid)?;
        if self.has_pointer_values
            && let Item::Pointer(pointer) = &mut item
        {
            pointer.address =
                self.address_of(pointer).filter(|_| !self.layout.is_spread(pointer.part));
        }
        if let Item::Value(regs) = &mut item {
            if regs.len() != self.layout.count(ty)? {
                return Err(Invalid);
            }
            self.code.spend(regs.len())?;
            if self.code.is_relaxed {
                self.relax(regs, ty)?;
            }
            let is_profiled = self.setting.options.profile == Some(self.code.program.shader);
            if is_profiled && self.depth > 0 && self.definitions.components(ty).is_some() {
                for (component, &from) in regs.iter().enumerate() {
                    self.code.push(Action::Observe { probe: self.code.program.probes.len(), from });
                    self.code.program.probes.push((id, component));
                }
            }
        }
        self.items.insert(id, item);
        Ok(())
    }

    /// Lets a value of type `ty` lose what `RelaxedPrecision` allows.
    fn relax(&mut self, regs: &mut Regs, ty: Id) -> Lowered {
        for (reg, scalar) in regs.iter_mut().zip(self.layout.scalars(ty)?) {
            *reg = self.code.relax(*reg, scalar);
        }
        Ok(())
    }

    fn item_of(&self, id: Id) -> Lowered<&Item> {
        match self.items.get(&id).ok_or(Invalid)? {
            Item::Missing(stop) => Err(stop.clone()),
            item => Ok(item),
        }
    }

    fn item(&self, inst: &Instruction, at: usize) -> Lowered<&Item> {
        self.item_of(id_at(inst, at)?)
    }

    fn regs_of(&self, id: Id) -> Lowered<Regs> {
        match self.item_of(id)? {
            Item::Value(regs) => Ok(regs.clone()),
            Item::Pointer(pointer) if let Some(address) = pointer.address => {
                Ok(Regs::from_elem(address, 1))
            }
            _ => lacks("a pointer or an image that is chosen at run time"),
        }
    }

    /// The registers of an operand, as they are.
    fn regs(&self, inst: &Instruction, at: usize) -> Lowered<Regs> {
        self.regs_of(id_at(inst, at)?)
    }

    /// The registers of an operand of arithmetic, at the instruction's precision. Never empty.
    fn operand(&mut self, inst: &Instruction, at: usize) -> Lowered<Regs> {
        let mut regs = self.regs(inst, at)?;
        if !(1..=16).contains(&regs.len()) {
            return Err(Invalid);
        }
        if self.code.is_relaxed {
            self.relax(&mut regs, self.type_at(inst, at)?)?;
        }
        Ok(regs)
    }

    /// The register of a scalar operand.
    fn scalar(&self, inst: &Instruction, at: usize) -> Lowered<Reg> {
        match self.regs(inst, at)?[..] {
            [reg] => Ok(reg),
            _ => Err(Invalid),
        }
    }

    /// The value of an operand that must be a constant integer.
    fn literal(&self, inst: &Instruction, at: usize) -> Lowered<u32> {
        let bits = self.code.bits(self.scalar(inst, at)?).ok_or(Invalid)?;
        bits.try_into().or(Err(Invalid))
    }

    fn type_at(&self, inst: &Instruction, at: usize) -> Lowered<Id> {
        self.definitions.type_of(id_at(inst, at)?).ok_or(Invalid)
    }

    /// The component type and the number of components of a scalar or vector result.
    fn result(&self, inst: &Instruction) -> Lowered<(Scalar, usize)> {
        match inst.ty.and_then(|ty| self.definitions.components(ty)) {
            Some((scalar, count @ 1..=4)) => Ok((scalar, count as usize)),
            _ => Err(Invalid),
        }
    }

    /// Applies `each` to the components of `N` operands from `first`. A scalar stands for all.
    fn map<const N: usize>(
        &mut self,
        inst: &Instruction,
        first: usize,
        mut each: impl FnMut(&mut Builder<'m>, [Reg; N]) -> Reg,
    ) -> Lowered<Regs> {
        let mut operands: [Regs; N] = std::array::from_fn(|_| Regs::new());
        for (at, regs) in operands.iter_mut().enumerate() {
            *regs = self.operand(inst, first + at)?;
        }
        let count = operands.iter().map(Regs::len).max().unwrap_or(0);
        let component = |at: usize| operands.each_ref().map(|regs| regs[at.min(regs.len() - 1)]);
        Ok((0..count).map(|at| each(&mut self.code, component(at))).collect())
    }

    /// Applies `function` to the components of `N` operands from `first`.
    fn apply<const N: usize>(
        &mut self,
        inst: &Instruction,
        first: usize,
        function: Function,
    ) -> Lowered<Regs> {
        let (to, _) = self.result(inst)?;
        self.map::<N>(inst, first, |code, operands| code.compute(function, to, &operands))
    }
}

fn id_at(inst: &Instruction, at: usize) -> Lowered<Id> {
    inst.id_at(at).ok_or(Invalid)
}
