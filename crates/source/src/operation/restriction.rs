//! The arguments that are an error if they are known early, whatever the others are.

use super::{Builtin, Callee};
use crate::syntax::Binary;
use crate::types::Scalar;
use crate::value::float_limits;
use crate::{Phase, Term, Value};

/// The rule that `arguments` break, and when that is known. `scalar` is the type that is worked on.
pub fn broken(callee: Callee, scalar: Scalar, arguments: &[Term]) -> Option<(Phase, String)> {
    let width = i128::from(scalar.bits());
    // Whether `test` holds for a component of two arguments.
    let holds = |[first, second]: [usize; 2], test: &dyn Fn(&Value, &Value) -> bool| {
        let (first, second) = (&arguments[first], &arguments[second]);
        let (a, b) = (first.value.as_ref()?, second.value.as_ref()?);
        a.parts()
            .iter()
            .zip(b.parts())
            .any(|(a, b)| test(a, b))
            .then_some(first.phase.max(second.phase))
    };
    let one = |test: &dyn Fn(i128) -> bool| holds([1, 1], &|it, _| test(it.int()));
    let (phase, what) = match callee {
        Callee::Binary(Binary::Divide | Binary::Remainder) if scalar.is_integer() => {
            (one(&|it| it == 0), "divides an integer by zero")
        }
        Callee::Binary(it) if it.is_shift() && !scalar.is_abstract() => {
            (one(&|it| it >= width), "shifts by the width of its type or more")
        }
        Callee::Builtin(function) => match function {
            Builtin::Clamp => {
                let is_above = |a: &Value, b: &Value| a.float() > b.float() || a.int() > b.int();
                (holds([1, 2], &is_above), "has a low bound above its high one")
            }
            Builtin::ExtractBits | Builtin::InsertBits => {
                let field = [arguments.len() - 2, arguments.len() - 1];
                (holds(field, &|a, b| a.int() + b.int() > width), "has a field beyond the last bit")
            }
            Builtin::Smoothstep => (holds([0, 1], &|a, b| a == b), "has equal edges"),
            Builtin::Ldexp => {
                let most = i128::from(libm::frexp(float_limits(scalar).0).1);
                (one(&|it| it > most), "has too large an exponent")
            }
            Builtin::QuadBroadcast => (one(&|it| !(0..4).contains(&it)), "names no lane of a quad"),
            _ if function.is_subgroup() && arguments.len() == 2 => {
                (one(&|it| !(0..128).contains(&it)), "names no lane of a subgroup")
            }
            _ => return None,
        },
        _ => return None,
    };
    Some((phase?, format!("`{callee}` {what}")))
}
