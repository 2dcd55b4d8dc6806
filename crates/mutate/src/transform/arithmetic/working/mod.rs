//! A few steps of arithmetic on numbers that are known, so that the answer is known too.

mod choose;
mod meaning;
mod number;

pub use choose::choose;
pub use number::{Number, Spelling, declare};

use crate::transform::kit::*;
use isoshade_spirv::Scalar;

/// One instruction. It and its operands have as many components as every other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub op: Operation,
    pub ty: Scalar,
    pub operands: Vec<Operand>,
}

/// A float is written as a number of quarters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operand {
    /// The result of an earlier step.
    Step(usize),
    Constant(Scalar, Vec<i64>),
    Null(Scalar),
    /// A value that the compiler is not told.
    Hidden(Scalar, Vec<i64>),
}

/// The components of a scalar or a vector.
pub type Known = Vec<Number>;

impl Operand {
    /// Its value, after steps whose results are `earlier`.
    pub fn value(&self, lanes: u8, earlier: &[Known]) -> Option<Known> {
        let value = match self {
            Self::Step(at) => earlier.get(*at)?.clone(),
            Self::Null(ty) => vec![Number::new(*ty, 0)?; lanes.into()],
            Self::Constant(ty, values) | Self::Hidden(ty, values) => {
                values.iter().map(|&it| Number::new(*ty, it)).collect::<Option<_>>()?
            }
        };
        (value.len() == usize::from(lanes)).then_some(value)
    }
}

impl Step {
    /// Its result, if it is valid and has just one.
    fn result(&self, lanes: u8, earlier: &[Known]) -> Option<Known> {
        let operands = self.operands.iter().map(|it| it.value(lanes, earlier));
        let operands = operands.collect::<Option<Vec<_>>>()?;
        let column = |lane: usize| Vec::from_iter(operands.iter().map(|it| it[lane]));
        (0..lanes.into()).map(|lane| meaning::work(self.op, self.ty, &column(lane))).collect()
    }
}

/// The result of each of `steps`, if all are valid and have just one.
pub fn results(lanes: u8, steps: &[Step]) -> Option<Vec<Known>> {
    let mut results = Vec::new();
    for step in steps {
        results.push(step.result(lanes, &results)?);
    }
    Some(results)
}
