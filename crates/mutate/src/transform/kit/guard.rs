//! Conditions whose outcome is known to us, and perhaps not to a compiler.

use super::{
    Builder, Deserialize, Draft, Draw, Helper, Node, Observation, Op, Serialize, Shape, Term,
};

/// A condition that is always true, or always false if that is what is wanted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Guard {
    /// A constant, which later transformations may hide.
    Constant,
    /// `y | 1` is not 0.
    Odd(Helper),
    /// `y * (y + 1)` is even.
    Pronic(Helper),
    /// `y * y` is not 2 modulo 4.
    Square(Helper),
    /// `y & (y - 1)` is at most `y`.
    LowestBit(Helper),
    /// A value is what the profile shows it to be.
    Observed(Observation),
}

impl Guard {
    pub fn draw(draw: &mut Draw, place: Node) -> Self {
        if draw.chance(1, 4) {
            return Self::Constant;
        }
        if draw.chance(1, 2)
            && let Some(observation) = Observation::draw(draw, place)
        {
            return Self::Observed(observation);
        }
        let form = draw.one_of([Self::Odd, Self::Pronic, Self::Square, Self::LowestBit]);
        form(Helper::draw(draw, place, Shape::UINT))
    }

    /// Whether it can be built before `place`.
    pub fn is_available(&self, draft: &Draft, place: Node) -> bool {
        match self {
            Self::Constant => true,
            Self::Observed(observation) => observation.find(draft, place).is_some(),
            Self::Odd(y) | Self::Pronic(y) | Self::Square(y) | Self::LowestBit(y) => {
                y.is_available(draft, place)
            }
        }
    }

    /// A boolean that equals `outcome`.
    pub fn build<'b>(&self, builder: &'b Builder<'b>, outcome: bool) -> Term<'b> {
        let pick = |holds, fails| if outcome { holds } else { fails };
        let integer = |helper: &Helper| helper.build(builder).fit(Shape::UINT);
        let constant = builder.splat(Shape::BOOL, outcome.into());
        let condition = match self {
            Self::Constant => constant,
            Self::Observed(observation) => {
                let (number, known) = observation.build(builder);
                number.compare(pick(Op::IEqual, Op::INotEqual), known)
            }
            Self::Odd(y) => (integer(y) | 1).compare(pick(Op::INotEqual, Op::IEqual), 0),
            Self::Pronic(y) => {
                let y = integer(y);
                ((y * (y + 1)) & 1).compare(pick(Op::IEqual, Op::INotEqual), 0)
            }
            Self::Square(y) => {
                let y = integer(y);
                ((y * y) & 3).compare(pick(Op::INotEqual, Op::IEqual), 2)
            }
            Self::LowestBit(y) => {
                let y = integer(y);
                (y & (y - 1)).compare(pick(Op::ULessThanEqual, Op::UGreaterThan), y)
            }
        };
        builder.with(|draft| draft.facts.equate(condition.node, constant.node));
        condition
    }

    /// Adds [`Self::build`] before `place`.
    pub fn insert(&self, draft: &mut Draft, place: Node, outcome: bool) -> Node {
        draft.build(place, |builder| self.build(builder, outcome))
    }
}
