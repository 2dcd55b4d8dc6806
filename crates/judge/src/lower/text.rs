//! Where WGSL's table of precision is looser than Vulkan's. Under Vulkan's rules, each function
//! here returns the result that it is given.

use super::builder::Builder;
use crate::Rules;
use crate::program::Reg;
use crate::value::{Comparison, Function, Logic, Precision};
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
            let is_small = self.is_small(x);
            let is_normal = self.not(is_small);
            self.same(Function::KnownIf, &[result, is_normal])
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

    /// The `Min` or the `Max` of two floats. Of two denormals, WGSL may give either.
    pub fn extreme(&mut self, function: Function, a: Reg, b: Reg) -> Reg {
        let result = self.same(function, &[a, b]);
        if self.rules == Rules::Vulkan {
            return result;
        }
        let each = [self.is_small(a), self.is_small(b)];
        let are_small = self.same(Function::Logic(Logic::And), &each);
        let either = self.same(Function::Either, &[a, b]);
        self.select(are_small, either, result)
    }

    /// A float that is bitcast to or from an integer: WGSL may flush a denormal, and may change the
    /// sign of a zero.
    pub fn reinterpreted(&mut self, x: Reg) -> Reg {
        if self.rules == Rules::Vulkan { x } else { self.same(Function::Settle, &[x]) }
    }

    /// Whether `x` is zero or a denormal.
    fn is_small(&mut self, x: Reg) -> Reg {
        let tiny = self.float(self.precision(x).limits().tiny, x);
        let size = self.same(Function::Abs, &[x]);
        let size = self.same(Function::Settle, &[size]);
        self.compare(Comparison::Less, size, tiny)
    }
}
