//! Exact values to mix into new code, so that a compiler cannot fold it.

use smallvec::SmallVec;

use super::{
    Builder, Deserialize, Draft, Draw, Handle, Lane, Node, Op, Serialize, Shape, Site, Term, Ty,
    Value, args,
};

/// An exact value. What it is does not matter to the transformation that reads it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Helper {
    /// One that is at hand.
    Value(Value),
    /// A scalar that is loaded from a uniform, a push constant or a built-in input.
    Input { variable: Handle, path: SmallVec<[u32; 4]> },
    /// The number of the pixel, the vertex or the invocation, shifted right. The built-in is
    /// declared if it is missing.
    Position { shift: u8 },
}

impl Helper {
    /// One that can be had before `place`, and is most often of `shape`.
    pub fn draw(draw: &mut Draw, place: Node, shape: Shape) -> Self {
        let draft = draw.draft;
        if draw.chance(1, 3)
            && let Some((variable, path)) = draw.pick(&draft.facts.interface.opaque)
            && let Some(variable) = draft.handle(*variable)
        {
            return Self::Input { variable, path: path.clone() };
        }
        let is_fit = |node| {
            draft.facts.is_exact(node)
                && draft.shape_of(node).is_some_and(|it| it.lane != Lane::Float)
        };
        let found = draw.chance(3, 4).then(|| draw.value(place, is_fit)).flatten();
        let lane = if shape.lane == Lane::Float { Lane::Uint } else { shape.lane };
        let found = found.and_then(|node| draft.name(node));
        Self::Value(found.unwrap_or_else(|| Value::Constant(draw.literal(shape.of(lane)))))
    }

    /// One to combine with an operand.
    pub fn beside(draw: &mut Draw, site: Site) -> Self {
        Self::draw(draw, site.before, draw.draft.shape(site.ty).unwrap_or(Shape::UINT))
    }

    /// One that most often differs between neighbouring invocations.
    pub fn divergent(draw: &mut Draw, place: Node) -> Self {
        match draw.chance(2, 3) && draw.draft.facts.interface.position.is_some() {
            true => Self::Position { shift: draw.one_of([0, 0, 0, 1, 2]) },
            false => Self::draw(draw, place, Shape::UINT),
        }
    }

    /// Passes it to `code`, in the shape of `x`.
    pub fn with<'b>(&self, x: Term<'b>, code: impl FnOnce(Term<'b>) -> Term<'b>) -> Term<'b> {
        code(self.build(x.builder).fit(x.shape()))
    }

    /// Adds its low `bits` before `place`, as an unsigned integer.
    pub fn insert(&self, draft: &mut Draft, place: Node, bits: u32) -> Node {
        draft.build(place, |builder| self.build(builder).fit(Shape::UINT) & ((1 << bits) - 1))
    }

    /// Whether it can be had before `place`.
    pub fn is_available(&self, draft: &Draft, place: Node) -> bool {
        match self {
            Self::Value(value) => {
                draft.is_exact_value(value)
                    && draft.value_shape(value, place).is_some_and(|it| it.lane != Lane::Float)
            }
            Self::Input { variable, path } => input(draft, *variable, path).is_some(),
            Self::Position { shift } => *shift < 32 && draft.facts.interface.position.is_some(),
        }
    }

    /// A boolean or an integer, or a vector of them.
    pub fn build<'b>(&self, builder: &'b Builder<'b>) -> Term<'b> {
        match self {
            Self::Value(value) => builder.term(builder.with(|draft| draft.realise(value))),
            Self::Position { shift: 0 } => position(builder),
            Self::Position { shift } => position(builder) >> u32::from(*shift),
            Self::Input { variable, path } => {
                let found = builder.with(|draft| input(draft, *variable, path));
                let (variable, ty) = found.expect("the precondition found it");
                let indices = path.iter().map(|&at| builder.splat(Shape::UINT, at));
                let indices: SmallVec<[_; 4]> = indices.collect();
                let variable = builder.term(variable);
                let pointer = if path.is_empty() { variable } else { variable.chain(ty, &indices) };
                match pointer.load() {
                    value if value.shape().is_integer() => value,
                    value => value.bitcast(Lane::Uint),
                }
            }
        }
    }
}

/// The variable, and the scalar type at the end of `path`.
fn input(draft: &Draft, variable: Handle, path: &[u32]) -> Option<(Node, Ty)> {
    let variable = draft.find(variable).filter(|&it| draft.facts.interface.holds_exact(it))?;
    let ty = super::pointers::follow(draft, draft.pointee(variable)?.1, path)?;
    draft.shape(ty).filter(|it| it.is_scalar() && it.lane != Lane::Bool).map(|_| (variable, ty))
}

fn position<'b>(builder: &'b Builder<'b>) -> Term<'b> {
    let loaded = builder.term(builder.with(Draft::position_variable)).load();
    let whole = |at| builder.op(Op::ConvertFToU, Shape::UINT, &args![loaded.part(at)]);
    let number = if loaded.shape().is_scalar() { loaded } else { whole(0) + whole(1) };
    builder.with(|draft| draft.facts.mark_exact(number.node));
    number
}
