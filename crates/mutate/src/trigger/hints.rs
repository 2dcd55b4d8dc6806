//! Controls, memory operands and branch weights: what a compiler is free to ignore.

use isoshade_spirv::edit::{Arg, Editor, Node};
use isoshade_spirv::{Op, StorageClass};

/// The names of a mask's bits, from the lowest.
struct Mask {
    /// The index of the mask among the arguments.
    at: usize,
    names: &'static [&'static str],
    /// The bits that are each followed by one parameter.
    with_parameter: u32,
}

const MEMORY: &[&str] = &["Volatile", "Aligned", "Nontemporal"];
const LOOP: &[&str] = &[
    "Unroll",
    "DontUnroll",
    "DependencyInfinite",
    "DependencyLength",
    "MinIterations",
    "MaxIterations",
    "IterationMultiple",
    "PeelCount",
    "PartialCount",
];

/// The mask of `node` and its value, unless it has a bit that is more than a hint.
fn mask(editor: &Editor, node: Node) -> Option<(Mask, u32)> {
    let is_address =
        |it| matches!(editor.pointee(it), Some((StorageClass::PhysicalStorageBuffer, _)));
    let (at, names, with_parameter): (_, &[_], _) = match editor.op(node) {
        Op::Function => (0, &["Inline", "DontInline", "Pure", "Const"], 0),
        Op::SelectionMerge => (1, &["Flatten", "DontFlatten"], 0),
        Op::LoopMerge => (2, LOOP, !0b111),
        // An access through a device address must state its alignment.
        Op::Load | Op::Store | Op::CopyMemory if editor.inputs(node).any(is_address) => {
            return None;
        }
        Op::Load => (1, MEMORY, 0b10),
        Op::Store | Op::CopyMemory => (2, MEMORY, 0b10),
        _ => return None,
    };
    let bits = editor.word(node, at).filter(|bits| bits >> names.len() == 0)?;
    Some((Mask { at, names, with_parameter }, bits))
}

fn weights(editor: &Editor, node: Node) -> Option<(u32, u32)> {
    editor
        .word(node, 3)
        .zip(editor.word(node, 4))
        .filter(|_| editor.op(node) == Op::BranchConditional)
}

/// The names of the hints that `node` has.
pub fn of(editor: &Editor, node: Node) -> Vec<&'static str> {
    if let Some((then, otherwise)) = weights(editor, node) {
        return vec![match then.cmp(&otherwise) {
            std::cmp::Ordering::Less => "rising weights",
            std::cmp::Ordering::Equal => "equal weights",
            std::cmp::Ordering::Greater => "falling weights",
        }];
    }
    let Some((mask, bits)) = mask(editor, node) else { return Vec::new() };
    (0..mask.names.len()).filter(|bit| bits >> bit & 1 != 0).map(|bit| mask.names[bit]).collect()
}

/// Takes every hint from `node`, unless it has none.
pub fn clear(editor: &mut Editor, node: Node) -> Option<()> {
    of(editor, node).first()?;
    let at = mask(editor, node).map_or(3, |(mask, _)| mask.at);
    match editor.op(node) {
        Op::Function => editor.set_arg(node, at, 0),
        Op::SelectionMerge | Op::LoopMerge => editor.edit_args(node, |args| {
            args.truncate(at);
            args.push(Arg::Word(0));
        }),
        _ => editor.edit_args(node, |args| args.truncate(at)),
    }
    Some(())
}

/// Takes the hint `name` from `node`, and gives `node` another if that was its last.
pub fn exchange(editor: &mut Editor, node: Node, name: &str) -> Option<()> {
    if let Some((then, otherwise)) = weights(editor, node) {
        let weights = if then < otherwise { [2, 1] } else { [1, 2] };
        editor.edit_args(node, |args| args[3..].copy_from_slice(&weights.map(Arg::Word)));
        return Some(());
    }
    let (mask, bits) = mask(editor, node)?;
    let bit = 1 << mask.names.iter().position(|&it| it == name)?;
    let other = [1, 2, 4].into_iter().find(|&it| it != bit && it & mask.with_parameter == 0)?;
    editor.set_arg(node, mask.at, if bits == bit { other } else { bits & !bit });
    if mask.with_parameter & bit != 0 {
        let earlier = (bits & mask.with_parameter & (bit - 1)).count_ones() as usize;
        editor.edit_args(node, |args| _ = args.remove(mask.at + 1 + earlier));
    }
    Some(())
}
