//! The operands of a site, those of their producers in turn, and where each comes from.

use std::collections::BTreeSet;
use std::fmt;

use isoshade_spirv::edit::{Editor, Lane, Node};
use isoshade_spirv::{Op, StorageClass};
use serde::{Deserialize, Serialize};

use super::operation::Operation;
use super::width::can_be_hidden;

/// The most instructions that a pattern spans, from the site to its furthest producer.
pub const DEEPEST: usize = 3;

/// One operand, as a site reaches it.
#[derive(Clone, Debug)]
pub struct Use {
    /// `2` is the site's second operand, and `2.1` the first of what computes that. `*` is any
    /// operand of an operation whose operands have no order.
    pub path: String,
    pub user: Node,
    /// The index among the arguments of `user`.
    pub at: usize,
    pub value: Node,
}

/// The operands of `user` that any value of their type could stand for, and copies of what cannot
/// be hidden, such as pointers. `prefix` is the path of `user`, which is empty for the site.
pub fn operands(editor: &Editor, user: Node, prefix: &str) -> Vec<Use> {
    use Op::*;
    let operation = Operation::of(editor, user);
    let is_free = |at: usize| match editor.op(user) {
        AccessChain | InBoundsAccessChain => indexes_freely(editor, user, at),
        Store => at == 1,
        Phi | BranchConditional | Switch | ReturnValue | FunctionCall => true,
        AtomicCompareExchange => at >= 4,
        _ if operation.is_between(AtomicStore, AtomicXor) => at >= 3,
        _ if operation.is_between(ImageSampleImplicitLod, ImageWrite) => at == 1,
        _ => {
            editor.is_pure(user)
                || operation.is_extended()
                || operation.is_componentwise()
                || operation.only_moves()
        }
    };
    let skipped = if editor.op(user) == ExtInst { 2 } else { 0 };
    let operand = |at: usize| {
        let value = editor.arg(user, at).filter(|&it| editor.op(it) != Function)?;
        let fits = can_be_hidden(editor, editor.ty(value)?);
        (if fits { is_free(at) } else { editor.op(value) == CopyObject }).then_some(())?;
        let step =
            if operation.is_unordered() { "*".to_owned() } else { (at + 1 - skipped).to_string() };
        let path = if prefix.is_empty() { step } else { format!("{prefix}.{step}") };
        Some(Use { path, user, at, value })
    };
    let count = if editor.block(user).is_some() { editor.args(user).len() } else { 0 };
    (skipped..count).filter_map(operand).collect()
}

/// Whether the argument `at` of an access chain indexes neither a structure nor descriptors.
fn indexes_freely(editor: &Editor, chain: Node, at: usize) -> bool {
    use StorageClass::{StorageBuffer, Uniform, UniformConstant};
    let indexed = || {
        let base = editor.arg(chain, 0)?;
        let (class, ty) = editor.pointee(base)?;
        let is_bound = matches!(class, Uniform | UniformConstant | StorageBuffer);
        (at > 1 || !is_bound || editor.op(base) != Op::Variable).then_some(())?;
        let index = |at| editor.arg(chain, at).and_then(|it| editor.constant_word(it));
        (1..at).try_fold(ty, |ty, at| editor.part(ty, index(at).unwrap_or(0)))
    };
    indexed().is_some_and(|ty| !editor.is_struct(ty))
}

/// The operands of `site` at `path`.
pub fn at_path(editor: &Editor, site: Node, path: &str) -> Vec<Use> {
    let mut found = match path.rsplit_once('.') {
        None => operands(editor, site, ""),
        Some((prefix, _)) => (at_path(editor, site, prefix).iter())
            .flat_map(|it| operands(editor, it.value, prefix))
            .collect(),
    };
    found.retain(|it| it.path == path);
    found
}

/// The operands of `site`, and then those of their producers.
pub fn nearby(editor: &Editor, site: Node) -> Vec<Use> {
    let own = operands(editor, site, "");
    let further = own.iter().flat_map(|it| operands(editor, it.value, &it.path));
    own.iter().cloned().chain(further).collect()
}

/// The operands of other instructions that are the value of `own`.
pub fn siblings(editor: &Editor, &Use { user, value, .. }: &Use) -> impl Iterator<Item = Use> {
    // The editor lists no users of a constant.
    let listed = BTreeSet::from_iter(editor.users(value));
    let all = listed.is_empty().then(|| super::of_modules::nodes(editor)).into_iter().flatten();
    let users = all.filter(move |&it| editor.inputs(it).any(|input| input == value)).chain(listed);
    let others = users.filter(move |&it| it != user).flat_map(|it| operands(editor, it, ""));
    others.filter(move |it| it.value == value)
}

/// `sites`, and what they use at a distance of up to `depth`.
pub fn dependencies(editor: &Editor, sites: &[Node], depth: usize) -> BTreeSet<Node> {
    let (mut found, mut last) = (BTreeSet::from_iter(sites.iter().copied()), sites.to_vec());
    for _ in 0..depth {
        let inputs = last.iter().flat_map(|&it| editor.inputs(it));
        last = inputs.filter(|&it| found.insert(it)).collect();
    }
    found
}

/// Where an operand comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Result(Operation),
    Comparison,
    Undefined,
    Specialised,
    Constant,
    Null,
    Negative,
    PowerOfTwo,
    Zero,
    One,
    MinusOne,
    False,
    True,
}

impl Source {
    /// The source of `value`, with no regard for what a constant holds.
    pub fn of(editor: &Editor, value: Node) -> Self {
        match Operation::of(editor, value) {
            Operation::Core(Op::Undef) => Self::Undefined,
            it if it.is_between(Op::ConstantTrue, Op::ConstantNull) => Self::Constant,
            it if it.is_between(Op::SpecConstantTrue, Op::SpecConstantOp) => Self::Specialised,
            it => Self::Result(it),
        }
    }

    pub fn includes(self, editor: &Editor, value: Node) -> bool {
        let each = |test: fn(f64) -> bool| {
            let is_truth = matches!(self, Self::False | Self::True);
            let literal =
                editor.literal(value).filter(|it| (it.shape().lane == Lane::Bool) == is_truth);
            literal.is_some_and(|literal| {
                literal.bits().iter().all(|&bits| match literal.shape().lane {
                    Lane::Float => test(f32::from_bits(bits).into()),
                    _ => test(bits.cast_signed().into()),
                })
            })
        };
        match self {
            Self::Comparison => Operation::of(editor, value).is_comparison(),
            Self::Null => editor.op(value) == Op::ConstantNull,
            Self::Negative => each(|it| it < 0.0),
            // The highest bit of an integer reads as negative.
            Self::PowerOfTwo => each(|it| it == f64::from(i32::MIN) || it.log2().fract() == 0.0),
            Self::Zero => editor.op(value) == Op::ConstantNull || each(|it| it == 0.0),
            Self::False => each(|it| it == 0.0),
            Self::One | Self::True => each(|it| it == 1.0),
            Self::MinusOne => each(|it| it == -1.0),
            _ => self == Self::of(editor, value),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Result(operation) => return write!(f, "from {operation}"),
            Self::Comparison => "from a comparison",
            Self::Undefined => "undefined",
            Self::Specialised => "a specialisation constant",
            Self::Constant => "constant",
            Self::Null => "a null constant",
            Self::Negative => "a negative constant",
            Self::PowerOfTwo => "a constant power of two",
            Self::Zero => "the constant 0",
            Self::One => "the constant 1",
            Self::MinusOne => "the constant -1",
            Self::False => "the constant false",
            Self::True => "the constant true",
        })
    }
}
