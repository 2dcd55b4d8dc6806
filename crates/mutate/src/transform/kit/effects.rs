//! Which instructions may run where they did not.

use super::{Draft, Node, Opcode, Shape};

impl Draft {
    /// Whether `node` may run where it did not: it is pure and has no undefined behaviour, whatever
    /// its operands, and no fact about it depends on where it runs.
    pub(in crate::transform) fn can_speculate(&self, node: Node) -> bool {
        let may_promise =
            self.is_decorated(node) && self.shape_of(node).is_none_or(Shape::is_integer);
        let is_partial = may_promise
            || self.op(node).is_integer_division()
            || self.op(node).has_dynamic_component();
        let is_tied = self.is_dead(node) || self.facts.is_observed(node);
        self.is_pure(node) && !is_partial && !is_tied
    }
}
