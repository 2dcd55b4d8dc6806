//! Making a piece safe to run on any arguments.

use crate::transform::kit::*;

/// How many trips all the loops of a piece make between them.
const TRIPS: u32 = 4;

/// Guards all that could be undefined or endless, so that the result is exact. Fails, half done,
/// on floats and on what has no guard here. The piece's variables are initialised already.
pub fn tame(piece: &mut Draft) -> Option<()> {
    piece.all(Op::TypeFloat).next().is_none().then_some(())?;
    let blocks: Vec<_> = piece.blocks_of(piece.all(Op::Function).next()?).collect();
    let nodes: Vec<_> = blocks.iter().flat_map(|&block| piece.body(block)).collect();
    let mut counter = None;
    for node in nodes {
        match piece.op(node) {
            Op::UDiv | Op::SDiv | Op::UMod => guard(piece, node, 1, positive)?,
            Op::SRem | Op::SMod => {
                guard(piece, node, 0, |x| x & (u32::MAX >> 1))?;
                guard(piece, node, 1, positive)?;
            }
            op if op.is_shift() => {
                guard(piece, node, 1, |by| by & 31)?;
            }
            op if op.is_access_chain() => clamp_indices(piece, node)?,
            Op::LoopMerge => limit(piece, node, &mut counter)?,
            Op::ExtInst if is_total(piece.word(node, 1).and_then(Glsl::from_u32)?) => {}
            Op::Unreachable if piece.reachable_block(node).is_none() => {}
            Op::VectorShuffle if !piece.args(node).contains(&Arg::Word(u32::MAX)) => {}
            Op::ExtInst | Op::Unreachable | Op::VectorShuffle | Op::Undef => return None,
            op if op.has_dynamic_component() || op.is_bit_field() => return None,
            _ => {}
        }
    }
    Some(())
}

fn is_total(op: Glsl) -> bool {
    use Glsl::*;
    matches!(op, SMin | UMin | SMax | UMax | SAbs | SSign | FindILsb | FindSMsb | FindUMsb)
}

fn positive(divisor: Term) -> Term {
    (divisor & (u32::MAX >> 1)) | 1
}

fn guard(
    piece: &mut Draft,
    node: Node,
    at: usize,
    code: impl for<'b> FnOnce(Term<'b>) -> Term<'b>,
) -> Option<()> {
    let operand = piece.arg(node, at)?;
    let guarded = piece.build(node, |builder| code(builder.term(operand)));
    piece.set_arg(node, at, guarded);
    Some(())
}

fn clamp_indices(piece: &mut Draft, chain: Node) -> Option<()> {
    for at in 1..piece.args(chain).len() {
        let length = piece.part_count(pointers::indexed_type(piece, chain, at)?)?;
        if piece.constant_word(piece.arg(chain, at)?).is_none_or(|index| index >= length) {
            guard(piece, chain, at, |index| index.compare(Op::ULessThan, length).select(index, 0))?;
        }
    }
    Some(())
}

/// Starts each trip with `if (++counter > TRIPS) break;`.
fn limit(piece: &mut Draft, declaration: Node, counter: &mut Option<Node>) -> Option<()> {
    let it = Loop::at(piece, declaration)
        .filter(|it| it.leaves_no_value(piece) && piece.can_split(declaration))?;
    let counter = *counter.get_or_insert_with(|| {
        let (ty, zero) = (piece.shape_type(Shape::UINT), piece.splat(Shape::UINT, 0));
        let variable = piece.add_local_variable(it.header, ty);
        piece.edit_args(variable, |args| args.push(zero.into()));
        variable
    });
    let (test, body) = piece.open(declaration);
    let is_spent = piece.append(test, counter, |counter| {
        let trips = counter.load() + 1;
        counter.store(trips);
        trips.compare(Op::UGreaterThan, TRIPS)
    });
    piece.branch_if(test, is_spent, it.merge, body);
    piece.settle();
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform::Reference;
    use crate::transform::testing::assert_snapshot;
    use isoshade_spirv::text;

    fn tamed(body: &str) -> Option<String> {
        let text = format!(
            "OpCapability Shader OpMemoryModel Logical GLSL450 %1 = OpTypeInt 32 0
             %2 = OpTypeFunction %1 %1 %3 = OpFunction %1 None %2 %4 = OpFunctionParameter %1
             %5 = OpLabel {body} OpReturnValue %6 OpFunctionEnd"
        );
        let mut piece = Reference::new(&text::assemble(&text, None).unwrap()).unwrap().draft();
        tame(&mut piece)?;
        Some(text::disassemble(&piece.to_module()).split_once("%5 = OpLabel\n")?.1.to_owned())
    }

    #[test]
    fn keeps_a_divisor_from_zero() {
        assert_snapshot!(tamed("%6 = OpUDiv %1 %4 %4").unwrap(), @"
        %9 = OpBitwiseAnd %1 %4 %7
        %10 = OpBitwiseOr %1 %9 %8
        %6 = OpUDiv %1 %4 %10
        OpReturnValue %6
        OpFunctionEnd
        ");
    }

    #[test]
    fn refuses_a_bit_field_that_may_be_too_wide() {
        assert_eq!(tamed("%6 = OpBitFieldUExtract %1 %4 %4 %4"), None);
    }
}
