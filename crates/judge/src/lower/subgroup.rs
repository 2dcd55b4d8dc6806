//! Subgroup and quad operations, as shuffles and folds.
//!
//! Outside compute shaders, and where subgroups may be formed in any way, an invocation can count only on
//! itself, and a fragment on its quad.

use spirv::GroupOperation;

use super::builder::{OFFSET, Regs};
use super::{Invalid, Lowered, Lowerer, lacks};
use crate::Rules;
use crate::program::{Action, Among, Interpolation, Meaning, Port, Reg, Source};
use crate::value::{Comparison, Function, Integer, Logic, Precision};
use isoshade_scene::Stage;
use isoshade_spirv::{BuiltIn, Instruction, Op, Scalar, ones};

const QUAD: u32 = 4;

impl Lowerer<'_, '_> {
    /// The size of a subgroup, if it is known which invocations each has.
    pub(super) fn subgroup_size(&self) -> Option<u32> {
        Some(self.code.program.subgroup_size).filter(|&it| it > 1 && self.stage == Stage::Compute)
    }

    pub(super) fn subgroup(&mut self, inst: &Instruction) -> Lowered<Option<Regs>> {
        let is_core = (Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32)
            .contains(&(inst.op as u32));
        if !is_core && inst.op != Op::GroupNonUniformRotateKHR {
            return Ok(None);
        }
        let one = |reg| Regs::from_elem(reg, 1);
        let (yes, no) = (self.code.number(1, Scalar::Bool), self.code.number(0, Scalar::Bool));
        let whole = Among::Cluster(self.subgroup_size().unwrap_or(0));
        Ok(Some(match inst.op {
            Op::GroupNonUniformElect => {
                let has_earlier = self.fold(yes, Function::Logic(Logic::Or), no, Among::Exclusive);
                one(self.code.not(has_earlier))
            }
            Op::GroupNonUniformAll => {
                one(self.fold(self.scalar(inst, 1)?, Function::Logic(Logic::And), yes, whole))
            }
            Op::GroupNonUniformAny => {
                one(self.fold(self.scalar(inst, 1)?, Function::Logic(Logic::Or), no, whole))
            }
            Op::GroupNonUniformAllEqual => one(self.all_equal(&self.regs(inst, 1)?)),
            Op::GroupNonUniformBroadcastFirst => {
                let (first, are_all) = (self.code.number(0, Scalar::U32), self.all_equal(&[]));
                let first = self.code.same(Function::KnownIf, &[first, are_all]);
                self.shuffled(&self.regs(inst, 1)?, first, Source::At, None)
            }
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformRotateKHR => {
                let (value, by) = (self.regs(inst, 1)?, self.scalar(inst, 2)?);
                let is_uniform = self.all_equal(&[by]);
                let by = self.code.same(Function::KnownIf, &[by, is_uniform]);
                let cluster = inst.id_at(3).map(|_| self.literal(inst, 3)).transpose()?;
                let source = if inst.op == Op::GroupNonUniformBroadcast {
                    Source::At
                } else {
                    Source::Rotated
                };
                self.shuffled(&value, by, source, cluster)
            }
            Op::GroupNonUniformShuffle
            | Op::GroupNonUniformShuffleXor
            | Op::GroupNonUniformShuffleUp
            | Op::GroupNonUniformShuffleDown => {
                let source = match inst.op {
                    Op::GroupNonUniformShuffle => Source::At,
                    Op::GroupNonUniformShuffleXor => Source::Xor,
                    Op::GroupNonUniformShuffleUp => Source::Up,
                    _ => Source::Down,
                };
                self.shuffled(&self.regs(inst, 1)?, self.scalar(inst, 2)?, source, None)
            }
            Op::GroupNonUniformQuadBroadcast => {
                let by = self.scalar(inst, 2)?;
                let by =
                    if self.code.bits(by).is_some() { by } else { self.code.unknown(Scalar::U32) };
                self.shuffled(&self.regs(inst, 1)?, by, Source::At, Some(QUAD))
            }
            Op::GroupNonUniformQuadSwap => {
                let by = self.code.number(u64::from(self.literal(inst, 2)?) + 1, Scalar::U32);
                self.shuffled(&self.regs(inst, 1)?, by, Source::Xor, Some(QUAD))
            }
            Op::GroupNonUniformBallot => {
                let (own, zero) = (self.own_bit(), self.code.number(0, OFFSET));
                let vote = self.code.select(self.scalar(inst, 1)?, own, zero);
                let votes = self.fold(vote, Function::Integer(Integer::Or), zero, whole);
                let high = if self.subgroup_size().is_some() { zero } else { votes };
                self.bitcast(&[votes, high], Scalar::U32)
            }
            Op::GroupNonUniformInverseBallot
            | Op::GroupNonUniformBallotBitExtract
            | Op::GroupNonUniformBallotBitCount
            | Op::GroupNonUniformBallotFindLSB
            | Op::GroupNonUniformBallotFindMSB => one(self.of_ballot(inst)?),
            _ => self.combined(inst)?,
        }))
    }

    /// The arithmetic over a subgroup.
    fn combined(&mut self, inst: &Instruction) -> Lowered<Regs> {
        let (scalar, value) = (self.result(inst)?.0, self.operand(inst, 2)?);
        let (all, precision) = (ones(scalar.bits()), self.code.precision(value[0]));
        let integer = |op, identity| (Function::Integer(op), Some(identity));
        let (function, identity) = match inst.op {
            Op::GroupNonUniformIAdd => integer(Integer::Add, 0),
            Op::GroupNonUniformIMul => integer(Integer::Mul, 1),
            Op::GroupNonUniformSMin => integer(Integer::SMin, all >> 1),
            Op::GroupNonUniformUMin => integer(Integer::UMin, all),
            Op::GroupNonUniformSMax => integer(Integer::SMax, all ^ all >> 1),
            Op::GroupNonUniformUMax => integer(Integer::UMax, 0),
            Op::GroupNonUniformBitwiseAnd => integer(Integer::And, all),
            Op::GroupNonUniformBitwiseOr => integer(Integer::Or, 0),
            Op::GroupNonUniformBitwiseXor => integer(Integer::Xor, 0),
            Op::GroupNonUniformLogicalAnd => (Function::Logic(Logic::And), Some(1)),
            Op::GroupNonUniformLogicalOr => (Function::Logic(Logic::Or), Some(0)),
            Op::GroupNonUniformLogicalXor => (Function::Logic(Logic::Xor), Some(0)),
            Op::GroupNonUniformFAdd => (Function::Add(precision), None),
            Op::GroupNonUniformFMul => (Function::Mul(precision), None),
            Op::GroupNonUniformFMin => (Function::Min, None),
            _ => (Function::Max, None),
        };
        let identity = match (identity, function) {
            (Some(bits), _) => self.code.number(bits, scalar),
            (_, Function::Min | Function::Max) => self.code.unknown(scalar),
            _ => {
                let neutral =
                    self.code.float(f64::from(function == Function::Mul(precision)), value[0]);
                self.code.same(Function::Settle, &[neutral])
            }
        };
        let over = self.among(inst)?;
        Ok(value.into_iter().map(|it| self.fold(it, function, identity, over)).collect())
    }

    /// The lanes that the group operation of `inst` takes in. A cluster of 0 stands for lanes that are not known.
    fn among(&self, inst: &Instruction) -> Lowered<Among> {
        Ok(match inst.word_at(1).and_then(GroupOperation::from_u32).ok_or(Invalid)? {
            GroupOperation::Reduce => Among::Cluster(self.subgroup_size().unwrap_or(0)),
            GroupOperation::InclusiveScan => Among::Inclusive,
            GroupOperation::ExclusiveScan => Among::Exclusive,
            GroupOperation::ClusteredReduce => Among::Cluster(self.literal(inst, 3)?),
            other => return lacks(format!("the group operation {other:?}")),
        })
    }

    fn fold(&mut self, from: Reg, function: Function, identity: Reg, over: Among) -> Reg {
        let (scalar, size) = (self.code.type_of(from), self.subgroup_size().unwrap_or(0));
        match over {
            Among::Cluster(1) => return self.code.flushable(from),
            Among::Cluster(cluster) if !cluster.is_power_of_two() || cluster > size => {
                return self.code.unknown(scalar);
            }
            _ if size == 0 => return self.code.unknown(scalar),
            _ => {}
        }
        let to = self.code.register(scalar);
        self.code.push(Action::Fold { to, from, identity, function, over });
        to
    }

    /// `value` as the lane has it that `source` and `by` pick, within the subgroup or else a `cluster`.
    fn shuffled(&mut self, value: &[Reg], by: Reg, source: Source, cluster: Option<u32>) -> Regs {
        // A route through text may turn the image over.
        let is_quad = self.stage == Stage::Fragment
            && cluster == Some(QUAD)
            && source != Source::Rotated
            && self.code.rules == Rules::Vulkan;
        let known = if is_quad { cluster } else { self.subgroup_size() };
        let cluster = match known.map(|size| (cluster.unwrap_or(size), size)) {
            Some((cluster, size)) if cluster.is_power_of_two() && cluster <= size => Some(cluster),
            // These need not know their own place to pick it.
            _ => matches!(source, Source::Xor | Source::Up | Source::Down).then_some(1),
        };
        let each = |&from: &Reg| {
            let Some(cluster) = cluster else { return self.code.unknown(self.code.type_of(from)) };
            let to = self.code.register(self.code.type_of(from));
            self.code.push(Action::Shuffle { to, from, by, source, cluster });
            to
        };
        value.iter().map(each).collect()
    }

    /// Whether each lane of the subgroup has the same `value`.
    fn all_equal(&mut self, value: &[Reg]) -> Reg {
        let (zero, yes) = (self.code.number(0, Scalar::U32), self.code.number(1, Scalar::Bool));
        let mut is_same = yes;
        for (&own, first) in value.iter().zip(self.shuffled(value, zero, Source::At, None)) {
            let equals = match self.code.type_of(own) {
                Scalar::Float(_) => self.code.compare(Comparison::Equal, own, first),
                Scalar::Bool => {
                    let differs = self.code.same(Function::Logic(Logic::Xor), &[own, first]);
                    self.code.not(differs)
                }
                _ => self.code.test(Integer::Equal, own, first),
            };
            is_same = self.code.same(Function::Logic(Logic::And), &[is_same, equals]);
        }
        self.fold(
            is_same,
            Function::Logic(Logic::And),
            yes,
            Among::Cluster(self.subgroup_size().unwrap_or(0)),
        )
    }

    /// The bit of a ballot that stands for the invocation.
    fn own_bit(&mut self) -> Reg {
        let (reg, meaning) = (
            self.code.register(Scalar::U32),
            Meaning::BuiltIn(BuiltIn::SubgroupLocalInvocationId, 0),
        );
        self.code.program.inputs.push(Port {
            reg,
            meaning,
            interpolation: Interpolation::Flat,
            precision: Precision::Single,
        });
        let one = self.code.number(1, OFFSET);
        self.code.integer(Integer::ShiftLeft, one, reg)
    }

    /// The instructions that look at the bits of a ballot, as far as the subgroup has any.
    fn of_ballot(&mut self, inst: &Instruction) -> Lowered<Reg> {
        let scalar = self.result(inst)?.0;
        let Some(size) = self.subgroup_size() else { return Ok(self.code.unknown(scalar)) };
        let words =
            self.regs(inst, 1 + usize::from(inst.op == Op::GroupNonUniformBallotBitCount))?;
        let words = words.get(..size.div_ceil(32) as usize).ok_or(Invalid)?;
        let (bits, zero) = (self.bitcast(words, OFFSET)[0], self.code.number(0, OFFSET));
        let bits = self.code.with(Integer::And, bits, ones(size));
        let (taken, condition) = match inst.op {
            Op::GroupNonUniformInverseBallot => (self.own_bit(), self.all_equal(&[bits])),
            Op::GroupNonUniformBallotBitExtract => {
                let (index, one) = (self.scalar(inst, 2)?, self.code.number(1, OFFSET));
                let end = self.code.number(size.into(), self.code.type_of(index));
                (
                    self.code.integer(Integer::ShiftLeft, one, index),
                    self.code.test(Integer::ULess, index, end),
                )
            }
            Op::GroupNonUniformBallotBitCount => {
                let own = self.own_bit();
                let earlier = self.code.with(Integer::Sub, own, 1);
                let counted = match self.among(inst)? {
                    Among::Inclusive => self.code.integer(Integer::Or, earlier, own),
                    Among::Exclusive => earlier,
                    Among::Cluster(_) => bits,
                };
                let counted = self.code.integer(Integer::And, bits, counted);
                return Ok(self.code.compute(
                    Function::Integer(Integer::Count),
                    scalar,
                    &[counted],
                ));
            }
            op => {
                let find = if op == Op::GroupNonUniformBallotFindLSB {
                    Integer::LowestBit
                } else {
                    Integer::UHighestBit
                };
                let found = self.code.compute(Function::Integer(find), scalar, &[bits]);
                let has_any = self.code.test(Integer::NotEqual, bits, zero);
                return Ok(self.code.same(Function::KnownIf, &[found, has_any]));
            }
        };
        let taken = self.code.integer(Integer::And, bits, taken);
        let is_set = self.code.test(Integer::NotEqual, taken, zero);
        Ok(self.code.same(Function::KnownIf, &[is_set, condition]))
    }
}
