//! Where WGSL's table of precision is looser than Vulkan's. Under Vulkan's rules, each function
//! here returns the result that it is given.

use super::builder::Builder;
use crate::Rules;
use crate::program::Reg;
use crate::value::{Function, Precision};
use isoshade_spirv::Scalar;

impl Builder<'_> {
    /// A result for which WGSL gives no bound.
    pub fn unbounded(&mut self, result: Reg) -> Reg {
        if self.rules == Rules::Vulkan {
            return result;
        }
        let never = self.number(0, Scalar::Bool);
        self.same(Function::KnownIf, &[result, never])
    }

    /// A result for which WGSL gives no bound if one of `operands` is zero or a denormal.
    pub fn unbounded_near_zero(&mut self, result: Reg, operands: &[Reg]) -> Reg {
        if self.rules == Rules::Vulkan {
            return result;
        }
        operands.iter().fold(result, |result, &x| {
            self.same(Function::KnownIfNormal(self.precision(x)), &[result, x])
        })
    }

    /// A result that WGSL also lets be off by an absolute error: one for singles, one for halves.
    pub fn off_by(&mut self, result: Reg, single: f64, half: f64) -> Reg {
        let error = match self.precision(result) {
            _ if self.rules == Rules::Vulkan => return result,
            Precision::Single | Precision::Double => single,
            Precision::Half | Precision::Relaxed => half,
        };
        let ends = [self.shift(result, -error), self.shift(result, error)];
        self.same(Function::Either, &ends)
    }

    /// `function` of two numbers. Of two denormals, WGSL's `min` and `max` may give either.
    pub fn extreme(&mut self, function: Function, a: Reg, b: Reg) -> Reg {
        let function = match (self.rules, function) {
            (Rules::Vulkan, _) => function,
            (_, Function::Min) => Function::LooseMin(self.precision(a)),
            (_, Function::Max) => Function::LooseMax(self.precision(a)),
            _ => function,
        };
        self.same(function, &[a, b])
    }

    /// A float that is bitcast to or from an integer: WGSL may flush a denormal, and may change the
    /// sign of a zero.
    pub fn reinterpreted(&mut self, x: Reg) -> Reg {
        if self.rules == Rules::Vulkan { x } else { self.same(Function::Settle, &[x]) }
    }
}
