//! Numbers of any width. The editor's shapes are those of 32 bits alone.

use isoshade_spirv::edit::{Editor, Lane, Node, Ty};
use isoshade_spirv::{Capability, Op, args};

/// The class and the width of a scalar, or of a vector's components. A boolean counts as 32 bits.
pub fn number(editor: &Editor, ty: Ty) -> Option<(Lane, u32)> {
    let node = ty.node();
    match editor.op(node) {
        Op::TypeVector => number(editor, editor.part(ty, 0)?),
        Op::TypeBool => Some((Lane::Bool, 32)),
        Op::TypeFloat => Some((Lane::Float, editor.word(node, 0)?)),
        Op::TypeInt if editor.word(node, 1)? == 0 => Some((Lane::Uint, editor.word(node, 0)?)),
        Op::TypeInt => Some((Lane::Int, editor.word(node, 0)?)),
        _ => None,
    }
}

/// The scalar type that [`number`] gives `lane` and `width` for.
pub fn scalar_type(editor: &mut Editor, lane: Lane, width: u32) -> Ty {
    match lane {
        Lane::Bool => editor.declare_type(Op::TypeBool, &[]),
        Lane::Float => editor.declare_type(Op::TypeFloat, &args![width]),
        _ => editor.declare_type(Op::TypeInt, &args![width, u32::from(lane == Lane::Int)]),
    }
}

/// The scalar or vector type that differs from `ty` only in having the class `lane`.
pub fn with_lane(editor: &mut Editor, ty: Ty, lane: Lane) -> Option<Ty> {
    let (_, width) = number(editor, ty)?;
    let scalar = scalar_type(editor, lane, width);
    let count = editor.part_count(ty);
    Some(count.map_or(scalar, |it| editor.declare_type(Op::TypeVector, &args![scalar, it])))
}

/// The class of `value`, if it is a scalar or a vector of integers.
pub fn integer_lane(editor: &Editor, value: Node) -> Option<Lane> {
    let (lane, _) = number(editor, editor.ty(value)?)?;
    matches!(lane, Lane::Int | Lane::Uint).then_some(lane)
}

/// The first width other than 32 among the result and the operands of `node`.
pub fn odd_width(editor: &Editor, node: Node) -> Option<u32> {
    let types = [node].into_iter().chain(editor.inputs(node)).filter_map(|it| editor.ty(it));
    types.filter_map(|ty| Some(number(editor, ty)?.1)).find(|&width| width != 32)
}

/// Whether a local variable or a parameter may have the type `ty`. Some modules may only store narrow numbers.
pub fn can_be_hidden(editor: &Editor, ty: Ty) -> bool {
    let has = |it| editor.all(Op::Capability).any(|node| editor.word(node, 0) == Some(it as u32));
    match number(editor, ty) {
        Some((Lane::Float, 16)) => has(Capability::Float16),
        Some((_, 16)) => has(Capability::Int16),
        Some((_, 8)) => has(Capability::Int8),
        Some(_) => true,
        None => editor.is_data(ty),
    }
}
