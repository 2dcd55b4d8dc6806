//! The same operations on other types, or in another place.

use std::collections::{BTreeMap, BTreeSet};

use isoshade_spirv::edit::{Arg, Args, Block, Lane, Literal, Node, Shape, Ty};
use isoshade_spirv::{Op, args};

use super::Rewriter;
use crate::trigger::operands::operands;
use crate::trigger::operation::Operation;
use crate::trigger::property::{Property, integer_lanes, value_type};
use crate::trigger::width::{can_be_hidden, integer_lane, number, scalar_type, with_lane};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recast {
    /// Once for each part of a composite.
    Split,
    /// On vectors in place of scalars.
    Widen,
    /// With each integer in the other signedness.
    Flip,
    /// With all integers in one signedness.
    Sign(Lane),
    /// On another class of values, for an operation that only moves them. Floats carry 16 bits
    /// each, so that they are exact, and booleans one.
    Class(Lane),
    /// In a function of its own.
    Outline,
}

/// The making of one copy of a site.
struct Copying<'c> {
    how: Recast,
    /// Which of the site's copies this is.
    part: u32,
    with: &'c BTreeSet<Property>,
    /// What stands for each operand, so that operands that were the same still are.
    made: BTreeMap<Node, Node>,
    /// For an outline, the first block of the new function and the arguments of its call.
    callee: Option<(Block, Args)>,
}

/// How many bits of a value one of type `lane` carries.
fn bits_in(lane: Lane) -> u32 {
    match lane {
        Lane::Bool => 1,
        Lane::Float => 16,
        Lane::Int | Lane::Uint => 32,
    }
}

impl Rewriter {
    /// Applies each of `steps` that can be, and gives the sites that then stand for `node`.
    pub(super) fn recast_where_possible(&mut self, node: Node, steps: &[Recast]) -> Vec<Node> {
        steps.iter().fold(vec![node], |sites, &step| {
            let recast = |site| self.recast(site, step, &BTreeSet::new()).unwrap_or(vec![site]);
            sites.into_iter().flat_map(recast).collect()
        })
    }

    /// Applies all of `steps`, and gives the sites that then stand for `node`.
    pub fn recast_in_turn(
        &mut self,
        node: Node,
        steps: &[Recast],
        with: &BTreeSet<Property>,
    ) -> Option<Vec<Node>> {
        steps.iter().try_fold(vec![node], |sites, &step| {
            let each = sites.into_iter().map(|site| self.recast(site, step, with));
            Some(each.collect::<Option<Vec<_>>>()?.concat())
        })
    }

    /// Replaces `node` by copies, and gives them. The producers that `with` names are copied too.
    pub(super) fn recast(
        &mut self,
        node: Node,
        how: Recast,
        with: &BTreeSet<Property>,
    ) -> Option<Vec<Node>> {
        let ty = value_type(self, node).filter(|_| self.can_recast(node, how))?;
        let is_of_condition =
            |it: &Property| matches!(it, Property::Operand(path, _) if path == "1");
        let count = match how {
            Recast::Split => self.part_count(ty)?,
            Recast::Sign(lane) if integer_lanes(self, node).iter().all(|&it| it == lane) => {
                return None;
            }
            Recast::Flip if integer_lanes(self, node).is_empty() => return None,
            // Vectors may be selected by one boolean too, so a wider condition would mislead.
            Recast::Widen if self.op(node) == Op::Select && with.iter().any(is_of_condition) => {
                return None;
            }
            Recast::Class(_) if self.shape(ty)?.lane == Lane::Bool => 1,
            Recast::Class(lane) => 32 / bits_in(lane),
            _ => 1,
        };
        let (mut copies, mut call) = (Vec::new(), None);
        for part in 0..count {
            let mut copying = Copying { how, part, with, made: BTreeMap::new(), callee: None };
            self.before = Some(node);
            if how == Recast::Outline {
                let entry = self.add_function(ty, &[]).entry;
                (self.before, copying.callee) =
                    (Some(self.terminator(entry)), Some((entry, Args::new())));
            }
            copies.push(self.copy(node, "", &mut copying)?);
            call = copying.callee;
        }
        self.before = self.place_after(node);
        let result = match how {
            _ if self.op(node) == Op::Store => node,
            Recast::Split => self.build(ty, |_, at, _| Some(copies[at as usize]))?,
            Recast::Widen => self.extract(copies[0], 1)?,
            Recast::Flip | Recast::Sign(_) => self.cast(copies[0], self.shape(ty)?.lane)?,
            Recast::Class(_) => self.reassemble(&copies, self.shape(ty)?)?,
            Recast::Outline => {
                let (entry, mut arguments) = call?;
                let (function, exit) = (self.function(entry), self.terminator(entry));
                self.rewrite(exit, Op::ReturnValue, &args![copies[0]]);
                self.update_function_type(function);
                arguments.insert(0, function.into());
                self.emit(Op::FunctionCall, ty, &arguments)
            }
        };
        self.replace_uses(node, result);
        self.remove(node);
        Some(copies)
    }

    /// Does a scalar operation on numbers of 32 bits, and gives the new site. This changes the meaning.
    pub fn in_32_bits(&mut self, node: Node) -> Option<Node> {
        let (operation, ty) = (Operation::of(self, node), self.ty(node)?);
        let converts = operation.is_between(Op::ConvertFToU, Op::Bitcast);
        let is_scalar = self.part_count(ty).is_none() && self.op(node) != Op::Phi;
        (operation.is_componentwise() && is_scalar && !converts).then_some(())?;
        let resize = |it: &mut Self, value: Node, width| {
            let (lane, own) = number(it, it.ty(value)?)?;
            let op = if lane == Lane::Float { Op::FConvert } else { Op::SConvert };
            let ty = scalar_type(it, lane, width);
            Some(if own == width { value } else { it.emit(op, ty, &args![value]) })
        };
        self.before = Some(node);
        let mut args = Args::from_slice(self.args(node));
        for operand in operands(self, node, "") {
            args[operand.at] = resize(self, operand.value, 32)?.into();
        }
        let (lane, width) = number(self, ty)?;
        let ty = scalar_type(self, lane, 32);
        let copy = self.emit(self.op(node), ty, &args);
        let result = resize(self, copy, width)?;
        self.replace_uses(node, result);
        self.remove(node);
        Some(copy)
    }

    fn can_recast(&self, node: Node, how: Recast) -> bool {
        let (op, operation) = (self.op(node), Operation::of(self, node));
        if self.block(node).is_none() || matches!(op, Op::Load | Op::Store) {
            return how == Recast::Split && self.block(node).is_some();
        }
        let values = self.inputs(node).filter_map(|it| self.ty(it));
        let types = Vec::from_iter(values.chain(self.ty(node)));
        let counts = Vec::from_iter(types.iter().map(|&ty| self.part_count(ty)));
        let is_componentwise =
            operation.is_componentwise() && (op != Op::Bitcast || counts[0] == counts[1]);
        match how {
            _ if !types.iter().all(|&ty| can_be_hidden(self, ty)) => false,
            Recast::Outline => self.is_pure(node),
            Recast::Split => is_componentwise,
            _ if types.iter().any(|&ty| number(self, ty).is_none()) => false,
            Recast::Widen => is_componentwise && counts.iter().all(Option::is_none),
            Recast::Sign(_) if op == Op::Bitcast => false,
            Recast::Flip | Recast::Sign(_) => {
                (self.is_pure(node) || is_componentwise)
                    && !matches!(op, Op::UDiv | Op::UMod | Op::ConvertFToU | Op::UConvert)
            }
            Recast::Class(lane) => {
                let is_other = |it: Shape| bits_in(it.lane) != bits_in(lane);
                operation.only_moves()
                    && types.iter().all(|&ty| self.shape(ty).is_some())
                    && self.shape_of(node).is_some_and(is_other)
            }
        }
    }

    /// The type that stands for `ty`.
    fn recast_type(&mut self, ty: Ty, copying: &Copying) -> Option<Ty> {
        match (copying.how, number(self, ty).map(|it| it.0)) {
            (Recast::Split, _) => Some(self.part(ty, copying.part).unwrap_or(ty)),
            (Recast::Widen, _) => Some(self.declare_type(Op::TypeVector, &args![ty, 2])),
            (Recast::Class(lane), _) | (Recast::Sign(lane), Some(Lane::Int | Lane::Uint)) => {
                with_lane(self, ty, lane)
            }
            (Recast::Flip, Some(Lane::Int)) => with_lane(self, ty, Lane::Uint),
            (Recast::Flip, Some(Lane::Uint)) => with_lane(self, ty, Lane::Int),
            _ => Some(ty),
        }
    }

    /// A copy of `node`, which the site reaches by `path`.
    fn copy(&mut self, node: Node, path: &str, copying: &mut Copying) -> Option<Node> {
        let (op, operation, place) = (self.op(node), Operation::of(self, node), self.before);
        let mut args = Args::from_slice(self.args(node));
        if matches!(op, Op::Load | Op::Store) {
            let ty = self.recast_type(value_type(self, node)?, copying)?;
            let index = self.splat(Shape::UINT, copying.part);
            args[0] = self.chain(args[0].node()?, ty, &[index])?.into();
            if op == Op::Store {
                args[1] = self.convert(args[1].node()?, copying)?.into();
            }
        }
        for operand in operands(self, node, path).into_iter().filter(|_| op != Op::Store) {
            let (value, is_count) = (operand.value, operation.counts_with(operand.at));
            let stays = match copying.how {
                Recast::Outline => false,
                Recast::Split => self.part_count(self.ty(value)?).is_none(),
                Recast::Widen => is_count && operation.is_between(Op::BitFieldInsert, Op::BitCount),
                Recast::Class(_) => is_count || (op == Op::Select && operand.at == 0),
                _ => is_count || integer_lane(self, value).is_none(),
            };
            if stays {
                continue;
            }
            if op == Op::Phi {
                self.before = self.place_of_use(node, operand.at);
                copying.made.clear();
            }
            let is_named = |it: &Property| {
                matches!(it, Property::Operand(path, source)
                if *path == operand.path && source.includes(self, value))
            };
            let is_computed = Operation::of(self, value).is_between(Op::ConvertFToU, Op::BitCount);
            let is_copied = (self.is_pure(value) || is_computed)
                && self.can_recast(value, copying.how)
                && copying.with.iter().any(is_named);
            let new = match copying.made.get(&value) {
                Some(&new) => new,
                None if is_copied => self.copy(value, &operand.path, copying)?,
                None => self.convert(value, copying)?,
            };
            copying.made.insert(value, new);
            args[operand.at] = new.into();
        }
        self.before = place;
        let ty = self.ty(node).and_then(|ty| self.recast_type(ty, copying));
        let copy = self.add(op, ty, &args);
        self.copy_decorations(node, copy);
        Some(copy)
    }

    /// What stands for the operand `value`. A constant stays one.
    fn convert(&mut self, value: Node, copying: &mut Copying) -> Option<Node> {
        let (ty, part) = (self.recast_type(self.ty(value)?, copying)?, copying.part);
        if let Some((entry, arguments)) = &mut copying.callee {
            if self.op(value).is_constant() {
                return Some(value);
            }
            arguments.push(value.into());
            return Some(self.add_parameter(*entry, ty));
        }
        if matches!(self.op(value), Op::ConstantNull | Op::Undef) {
            let op = self.op(value);
            return Some(self.declare(op, Some(ty), &[]));
        }
        if copying.how == Recast::Split {
            let is_constant = self.op(value) == Op::ConstantComposite;
            return if is_constant {
                self.arg(value, part as usize)
            } else {
                self.extract(value, part)
            };
        }
        let (lane, width) = number(self, ty)?;
        let mut args = Args::from_slice(self.args(value));
        match (copying.how, self.op(value)) {
            (Recast::Class(_), _) => self.piece(value, self.shape(ty)?, part),
            (Recast::Widen, Op::Constant | Op::ConstantTrue | Op::ConstantFalse) => {
                Some(self.declare(Op::ConstantComposite, Some(ty), &args![value, value]))
            }
            (Recast::Widen, _) => self.build(ty, |_, _, _| Some(value)),
            (_, Op::Constant) => {
                // The word of a narrow constant is extended as its type says.
                let unused = 32 - width.min(32);
                let word = self.word(value, 0)? << unused;
                let signed = (word.cast_signed() >> unused).cast_unsigned();
                args[0] = Arg::Word(if lane == Lane::Int { signed } else { word >> unused });
                Some(self.declare(Op::Constant, Some(ty), &args))
            }
            (_, Op::ConstantComposite) => {
                for arg in &mut args {
                    *arg = self.convert(arg.node()?, copying)?.into();
                }
                Some(self.declare(Op::ConstantComposite, Some(ty), &args))
            }
            _ => self.cast(value, lane),
        }
    }

    /// The value of `shape` that carries one part of the bits of `value`.
    fn piece(&mut self, value: Node, shape: Shape, part: u32) -> Option<Node> {
        let (words, width) = (shape.of(Lane::Uint), bits_in(shape.lane));
        let (shift, mask) = (part * width, u32::MAX >> (32 - width));
        if let Some(old) = self.literal(value) {
            return Some(self.constant(&Literal::from_fn(shape, |at| {
                let bits = old.bits()[usize::from(at)] >> shift & mask;
                if shape.lane == Lane::Float { (bits as f32).to_bits() } else { bits }
            })));
        }
        let mut bits = self.as_word(value)?;
        for (op, by) in [(Op::ShiftRightLogical, shift), (Op::BitwiseAnd, mask)] {
            let by = self.splat(words, by);
            bits = self.compute(op, words, &args![bits, by]);
        }
        match shape.lane {
            Lane::Float => Some(self.compute(Op::ConvertUToF, shape, &args![bits])),
            lane => self.word_as(bits, lane),
        }
    }

    /// The value of `shape` whose bits `pieces` carry.
    fn reassemble(&mut self, pieces: &[Node], shape: Shape) -> Option<Node> {
        let (words, lane) = (shape.of(Lane::Uint), self.shape_of(pieces[0])?.lane);
        let mut whole = self.splat(words, 0);
        for (&piece, at) in pieces.iter().zip(0..) {
            let bits = match lane {
                Lane::Float => self.compute(Op::ConvertFToU, words, &args![piece]),
                _ => self.as_word(piece)?,
            };
            let shift = Arg::from(self.splat(words, at * bits_in(lane)));
            let bits = self.compute(Op::ShiftLeftLogical, words, &[bits.into(), shift]);
            whole = self.compute(Op::BitwiseOr, words, &args![whole, bits]);
        }
        self.word_as(whole, shape.lane)
    }

    fn as_word(&mut self, value: Node) -> Option<Node> {
        let shape = self.shape_of(value)?;
        if shape.lane != Lane::Bool {
            return self.cast(value, Lane::Uint);
        }
        let [one, zero] = [1, 0].map(|it| self.splat(shape.of(Lane::Uint), it));
        self.choose([value, one, zero])
    }

    fn word_as(&mut self, bits: Node, lane: Lane) -> Option<Node> {
        if lane != Lane::Bool {
            return self.cast(bits, lane);
        }
        let shape = self.shape_of(bits)?;
        let zero = self.splat(shape, 0);
        Some(self.compute(Op::INotEqual, shape.of(lane), &args![bits, zero]))
    }
}
