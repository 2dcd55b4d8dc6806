//! What a site has besides its operation.

use std::fmt;

use isoshade_spirv::edit::{ConstructKind, Editor, Lane, Node, Ty};
use isoshade_spirv::{Decoration, Op};
use serde::{Deserialize, Serialize};

use super::forms::Form;
use super::hints;
use super::operands::{Source, at_path, operands, siblings};
use super::operation::Operation;
use super::width::{integer_lane, number, odd_width};

/// The decorations that a value can do without.
pub const DECORATIONS: [Decoration; 4] = [
    Decoration::RelaxedPrecision,
    Decoration::NoContraction,
    Decoration::NoSignedWrap,
    Decoration::NoUnsignedWrap,
];

/// Of the properties of a trigger, the first that can be taken from a site is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Property {
    /// Any control, memory operand or branch weight.
    AnyHint,
    Hint(String),
    /// The operand at a [path](super::operands::Use::path) has this source.
    Operand(String, Source),
    /// The operands at two paths are one value.
    Same(String, String),
    /// The operand at a path is one of this operation too.
    Shared(String, Operation),
    Decorated(Decoration),
    Form(Form),
    InLoop,
    InSwitch,
    InSelection,
    MixedSigns,
    /// A number of bits other than 32.
    Width(u32),
    Signed,
    Unsigned,
    Integers,
    Floats,
    Booleans,
    Scalars,
    Vectors,
    Matrices,
    Arrays,
    Structures,
}

impl Property {
    pub fn is_of_types(&self) -> bool {
        *self >= Self::MixedSigns
    }

    pub fn resembles(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Form(a), Self::Form(b)) if a.shares_code() => b.shares_code(),
            (Self::AnyHint, Self::Hint(_)) | (Self::Hint(_), Self::AnyHint) => true,
            (Self::Operand(own, a), Self::Operand(others, b)) => {
                own == others && (a == b || a.min(b) >= &Source::Constant)
            }
            _ => self == other,
        }
    }

    pub fn holds(&self, editor: &Editor, node: Node) -> bool {
        match self {
            Self::AnyHint => !hints::of(editor, node).is_empty(),
            Self::Hint(name) => hints::of(editor, node).contains(&name.as_str()),
            Self::Operand(path, source) => {
                at_path(editor, node, path).iter().any(|it| source.includes(editor, it.value))
            }
            Self::Same(first, second) => at_path(editor, node, first).iter().any(|a| {
                let others = at_path(editor, node, second);
                others.iter().any(|b| a.value == b.value && (a.user, a.at) != (b.user, b.at))
            }),
            Self::Shared(path, operation) => (at_path(editor, node, path).iter())
                .flat_map(|own| siblings(editor, own))
                .any(|it| Operation::of(editor, it.user) == *operation),
            Self::Decorated(kind) => editor.decoration(node, *kind).is_some(),
            Self::Form(form) => form.holds(editor, node),
            Self::InLoop | Self::InSwitch | Self::InSelection => {
                Self::constructs(editor, node).contains(self)
            }
            Self::Width(width) => odd_width(editor, node) == Some(*width),
            Self::MixedSigns => {
                let lanes = integer_lanes(editor, node);
                editor.op(node) != Op::Bitcast && lanes.iter().any(|&it| it != lanes[0])
            }
            _ => [Self::sign, Self::class, Self::layout]
                .iter()
                .any(|of| of(editor, node).as_ref() == Some(self)),
        }
    }

    /// The decorations and forms of `node`.
    pub fn details(editor: &Editor, node: Node) -> Vec<Self> {
        let forms = Form::of(editor.op(node)).iter().copied().map(Self::Form);
        let all = DECORATIONS.map(Self::Decorated).into_iter().chain(forms);
        all.filter(|it| it.holds(editor, node)).collect()
    }

    /// The constructs that hold `node`, from the innermost out.
    pub fn constructs(editor: &Editor, node: Node) -> Vec<Self> {
        let all = editor.reachable_block(node).into_iter().flat_map(|it| editor.constructs(it));
        Vec::from_iter(all.map(|it| match it.kind {
            ConstructKind::Selection => Self::InSelection,
            ConstructKind::Switch => Self::InSwitch,
            ConstructKind::Loop | ConstructKind::Continue => Self::InLoop,
        }))
    }

    /// The signedness of the result, or else of the first operand that has one.
    pub fn sign(editor: &Editor, node: Node) -> Option<Self> {
        let is_signed = *integer_lanes(editor, node).first()? == Lane::Int;
        Some(if is_signed { Self::Signed } else { Self::Unsigned })
    }

    pub fn class(editor: &Editor, node: Node) -> Option<Self> {
        Some(match number(editor, editor.ty(node)?)?.0 {
            Lane::Bool => Self::Booleans,
            Lane::Float => Self::Floats,
            Lane::Int | Lane::Uint => Self::Integers,
        })
    }

    pub fn layout(editor: &Editor, node: Node) -> Option<Self> {
        Some(match editor.op(value_type(editor, node)?.node()) {
            Op::TypeVector => Self::Vectors,
            Op::TypeMatrix => Self::Matrices,
            Op::TypeArray => Self::Arrays,
            Op::TypeStruct => Self::Structures,
            _ => Self::Scalars,
        })
    }
}

/// The type of the data that `node` yields or stores.
pub fn value_type(editor: &Editor, node: Node) -> Option<Ty> {
    let value = if editor.op(node) == Op::Store { editor.arg(node, 1)? } else { node };
    editor.ty(value).filter(|&ty| editor.is_data(ty) || number(editor, ty).is_some())
}

/// The integer types among the result and the operands, but for indices and numbers of bits.
pub fn integer_lanes(editor: &Editor, node: Node) -> Vec<Lane> {
    let operation = Operation::of(editor, node);
    let values = operands(editor, node, "").into_iter().filter(|it| !operation.counts_with(it.at));
    let values = [node].into_iter().chain(values.map(|it| it.value));
    values.filter_map(|it| integer_lane(editor, it)).collect()
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AnyHint => "a hint",
            Self::Hint(name) => name,
            Self::Operand(path, source) if path == "*" => return write!(f, "an operand {source}"),
            Self::Operand(path, source) => return write!(f, "operand {path} {source}"),
            Self::Same(a, b) => return write!(f, "operands {a} and {b} the same"),
            Self::Shared(path, other) => return write!(f, "operand {path} shared with {other}"),
            Self::Decorated(kind) => return write!(f, "{kind:?}"),
            Self::Form(form) => return write!(f, "{form}"),
            Self::InLoop => "a loop around it",
            Self::InSwitch => "a switch around it",
            Self::InSelection => "a selection around it",
            Self::Width(width) => return write!(f, "{width}-bit numbers"),
            Self::MixedSigns => "mixed signedness",
            Self::Signed => "signed types",
            Self::Unsigned => "unsigned types",
            Self::Integers => "integers",
            Self::Floats => "floats",
            Self::Booleans => "booleans",
            Self::Scalars => "scalars",
            Self::Vectors => "vectors",
            Self::Matrices => "matrices",
            Self::Arrays => "arrays",
            Self::Structures => "structures",
        })
    }
}
