//! Making outputs depend on values. Integers go to `words`, and floats to `reals`.
//!
//! A compute shader has a place in a buffer for each observation, so that a float which is only bounded
//! stays apart. The other stages have four of each, which they return.

use isoshade_scene::Stage;
use isoshade_source::types::{Scalar, Type};

use super::expression::Want;
use super::{Expr, Synth, Variable};

/// The outputs of each kind that one invocation of a compute shader has.
pub const SLOTS: usize = 64;
/// Those of the other stages.
pub const RETURNED_SLOTS: usize = 4;

impl Synth<'_, '_> {
    /// Observes a scalar, which is concrete.
    fn observe_scalar(&mut self, value: &Expr, scalar: Scalar) {
        let kind = usize::from(scalar.is_float());
        let (count, slots) = (
            self.module.observed[kind],
            if self.stage == Stage::Compute { SLOTS } else { RETURNED_SLOTS },
        );
        self.module.observed[kind] += 1;
        let start = if self.invocations > 1 { "first + " } else { "" };
        let place = format!("{}[{start}{}u]", ["words", "reals"][kind], count % slots);
        let word = match scalar {
            Scalar::U32 | Scalar::F32 => value.text.clone(),
            Scalar::Float(_) => format!("f32({value})"),
            Scalar::Bool if self.choices.chance(1, 2) => format!("select(0u, 1u, {value})"),
            Scalar::I32 if self.choices.chance(1, 2) => format!("bitcast<u32>({value})"),
            _ => format!("u32({value})"),
        };
        self.write(match scalar.is_float() {
            _ if self.is_at_top() && count < slots => format!("{place} = {word};"),
            true => format!("{place} += {word};"),
            false => format!("{place} = {place} * 31u + {word};"),
        });
    }

    /// Observes up to four scalars of `value`, which is concrete and is evaluated once.
    pub(super) fn observe(&mut self, value: Expr) {
        let ty = value.term.ty.clone();
        if let Type::Scalar(scalar) = ty {
            return self.observe_scalar(&value, scalar);
        }
        let name = self.name("t");
        self.write(format!("let {name} = {value};"));
        let Type::Vector(scalar, lanes) = ty else {
            return self.observe_parts(&Expr::run_time(&ty, name), 3);
        };
        for lane in "xyzw".chars().take(lanes.into()) {
            self.observe_scalar(
                &Expr::run_time(&Type::Scalar(scalar), format!("{name}.{lane}")),
                scalar,
            );
        }
    }

    /// Observes `most` scalars of what has a name, or fewer.
    fn observe_parts(&mut self, whole: &Expr, most: u64) {
        for _ in 0..whole.term.ty.traits().scalars.min(most) {
            let mut part = whole.clone();
            while !matches!(part.term.ty, Type::Scalar(_)) {
                part = self.step(part, &|_| true, Want::LEAF);
            }
            let scalar = part.term.ty.scalar().unwrap_or(Scalar::U32);
            self.observe_scalar(&part, scalar);
        }
    }

    /// Observes a variable as it is now.
    pub(super) fn observe_variable(&mut self, variable: &Variable) {
        if !variable.term.ty.is_abstract() {
            self.observe_parts(
                &Expr { text: variable.text.clone(), term: variable.term.clone() },
                2,
            );
        }
    }
}
