//! What stands before the functions: modes, types, constants, variables and the stage's interface.

use super::builder::Regs;
use super::layout::{Packing, Part};
use super::{Invalid, Item, Lowered, Lowerer, id_at, lacks};
use crate::program::{DepthMode, Interpolation, Meaning, Port, Reg};
use crate::value::{Precision, Value};
use isoshade_scene::Stage;
use isoshade_spirv::{
    BuiltIn, Decoration, EntryPoint, ExecutionMode, Id, Instruction, Op, Section, StorageClass,
    Type,
};

/// The most invocations in a workgroup.
const MAX_LOCAL_SIZE: u64 = 1024;

/// What the decorations around a part of an interface variable say.
#[derive(Clone, Copy)]
struct Wiring {
    built_in: Option<BuiltIn>,
    component: usize,
    interpolation: Interpolation,
    is_relaxed: bool,
}

impl Lowerer<'_, '_> {
    /// Lowers all that `entry` sees outside functions.
    pub(super) fn globals(&mut self, entry: &EntryPoint) -> Lowered {
        let module = self.module;
        let globals =
            module.section_end(Section::Annotations)..module.section_end(Section::Globals);
        for inst in &module.instructions[globals] {
            let Some(id) = inst.id else { continue };
            self.enter(inst)?;
            if inst.op.is_type() {
                let length =
                    if inst.op == Op::TypeArray { self.literal(inst, 1).unwrap_or(0) } else { 0 };
                self.layout.declare(id, length);
            } else if let Err(stop) = self.global(inst, entry) {
                self.items.insert(id, Item::Missing(stop));
            }
        }
        self.modes(entry.function)
    }

    fn global(&mut self, inst: &Instruction, entry: &EntryPoint) -> Lowered {
        let ty = inst.ty.ok_or(Invalid)?;
        let regs = match inst.op {
            Op::ConstantNull => self.filled(ty, Some(0))?,
            Op::ConstantComposite | Op::SpecConstantComposite => self.concatenated(inst)?,
            Op::SpecConstantOp => {
                let op = inst.word_at(0).and_then(Op::from_u32).ok_or(Invalid)?;
                self.value(&Instruction {
                    op,
                    operands: inst.operands[1..].into(),
                    ..inst.clone()
                })?
            }
            Op::Variable => {
                let id = inst.id.ok_or(Invalid)?;
                let (class, _) = self.definitions.pointee(id).ok_or(Invalid)?;
                let is_port = matches!(class, StorageClass::Input | StorageClass::Output);
                if is_port && !entry.interface.contains(&id) {
                    return Err(Invalid);
                }
                return self.instruction(inst);
            }
            _ => match inst.id.and_then(|id| self.definitions.constant(id)) {
                Some(bits) => self.filled(ty, Some(bits))?,
                None => return self.instruction(inst),
            },
        };
        self.define(inst, Item::Value(regs))
    }

    /// A value whose scalars all have these bits, or are all undefined.
    pub(super) fn filled(&mut self, ty: Id, bits: Option<u64>) -> Lowered<Regs> {
        let constant = |scalar| match bits {
            Some(bits) => self.code.number(bits, scalar),
            None => self.code.constant(Value::Undefined, scalar),
        };
        Ok(self.layout.scalars(ty)?.map(constant).collect())
    }

    fn take_depth_mode(&mut self, mode: DepthMode) {
        self.code.program.depth_mode = mode.max(self.code.program.depth_mode);
    }

    fn modes(&mut self, function: Id) -> Lowered {
        let module = self.module;
        for inst in module.all(Op::ExecutionMode).chain(module.all(Op::ExecutionModeId)) {
            if inst.id_at(0) != Some(function) {
                continue;
            }
            self.enter(inst)?;
            match inst.word_at(1).and_then(ExecutionMode::from_u32).ok_or(Invalid)? {
                mode @ (ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) => {
                    for axis in 0..3 {
                        self.code.program.local_size[axis] = match mode {
                            ExecutionMode::LocalSize => inst.word_at(2 + axis).ok_or(Invalid)?,
                            _ => self.literal(inst, 2 + axis)?,
                        };
                    }
                }
                ExecutionMode::EarlyFragmentTests => self.take_depth_mode(DepthMode::Early),
                ExecutionMode::DepthReplacing => self.take_depth_mode(DepthMode::Replaced),
                ExecutionMode::DepthGreater
                | ExecutionMode::DepthLess
                | ExecutionMode::DepthUnchanged => self.take_depth_mode(DepthMode::Hinted),
                mode @ (ExecutionMode::DenormPreserve
                | ExecutionMode::DenormFlushToZero
                | ExecutionMode::RoundingModeRTE
                | ExecutionMode::RoundingModeRTZ) => {
                    self.controls.declare(mode, inst.word_at(2).ok_or(Invalid)?)
                }
                // These change nothing, or only narrow what is allowed.
                ExecutionMode::OriginUpperLeft
                | ExecutionMode::SignedZeroInfNanPreserve
                | ExecutionMode::MaximallyReconvergesKHR
                | ExecutionMode::SubgroupUniformControlFlowKHR => {}
                mode => return lacks(format!("the execution mode {mode:?}")),
            }
        }
        for inst in module.all(Op::Decorate) {
            let is_size = inst.word_at(1) == Some(Decoration::BuiltIn as u32)
                && inst.word_at(2) == Some(BuiltIn::WorkgroupSize as u32);
            if is_size && let Ok(regs) = self.regs_of(id_at(inst, 0)?) {
                for (axis, &reg) in regs.iter().take(3).enumerate() {
                    self.code.program.local_size[axis] = self.code.bits(reg).ok_or(Invalid)? as u32;
                }
            }
        }
        let count =
            self.code.program.local_size.iter().fold(1u64, |all, &n| all.saturating_mul(n.into()));
        if self.stage == Stage::Compute && !(1..=MAX_LOCAL_SIZE).contains(&count) {
            return lacks(format!("a workgroup of {count} invocations"));
        }
        Ok(())
    }

    /// The ports of the input or output `variable`, a `ty` held in the registers from `first`.
    pub(super) fn ports(&self, variable: Id, ty: Id, first: Reg) -> Lowered<Vec<Port>> {
        let plain = Wiring {
            built_in: None,
            component: 0,
            interpolation: Interpolation::Perspective,
            is_relaxed: false,
        };
        let mut location = None;
        let wiring = self.wiring(variable, None, plain, &mut location);
        let mut ports = Vec::new();
        self.wire(
            Part::whole(ty, Packing::Even(1)).moved(first.index()),
            wiring,
            &mut location,
            &mut ports,
        )?;
        Ok(ports)
    }

    fn wiring(
        &self,
        id: Id,
        member: Option<u32>,
        outer: Wiring,
        location: &mut Option<u32>,
    ) -> Wiring {
        let definitions = self.definitions;
        let has = |kind| {
            member.map_or(definitions.has(id, kind), |m| definitions.member_has(id, m, kind))
        };
        let given = |kind| {
            member.map_or(definitions.decoration(id, kind), |m| {
                definitions.member_decoration(id, m, kind)
            })
        };
        *location = given(Decoration::Location).or(*location);
        Wiring {
            built_in: given(Decoration::BuiltIn).and_then(BuiltIn::from_u32),
            component: given(Decoration::Component).unwrap_or(0) as usize,
            interpolation: if has(Decoration::Flat) {
                Interpolation::Flat
            } else if has(Decoration::NoPerspective) {
                Interpolation::Linear
            } else {
                outer.interpolation
            },
            is_relaxed: outer.is_relaxed || has(Decoration::RelaxedPrecision),
        }
    }

    fn wire(
        &self,
        part: Part,
        wiring: Wiring,
        location: &mut Option<u32>,
        ports: &mut Vec<Port>,
    ) -> Lowered {
        let port = |at: usize, meaning| Port {
            reg: Reg((part.offset + at) as u32),
            meaning,
            interpolation: wiring.interpolation,
            precision: match Precision::of(self.code.type_of(Reg((part.offset + at) as u32))) {
                Precision::Single if wiring.is_relaxed => Precision::Relaxed,
                precision => precision,
            },
        };
        let count = self.layout.count(part.ty)?;
        if let Some(built_in) = wiring.built_in {
            ports.extend((0..count).map(|at| port(at, Meaning::BuiltIn(built_in, at))));
        } else if let Some((scalar, _)) = self.definitions.components(part.ty) {
            let here = location.ok_or(Invalid)?;
            ports.extend(
                (0..count).map(|at| port(at, Meaning::Location(here, wiring.component + at))),
            );
            *location = here.checked_add((scalar.bytes() * count).div_ceil(16) as u32);
        } else if let Some(Type::Struct { members }) = self.definitions.ty(part.ty) {
            for index in 0..members.len() as u32 {
                let inner = self.wiring(part.ty, Some(index), wiring, location);
                self.wire(self.layout.member(part, index)?, inner, location, ports)?;
            }
        } else {
            for index in 0..self.layout.elements(part)?.length.ok_or(Invalid)? {
                self.wire(self.layout.child(part, index)?, wiring, location, ports)?;
            }
        }
        Ok(())
    }
}
