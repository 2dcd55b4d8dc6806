//! Blocks and the edges between them, with the phis that keep the program in SSA form.

use super::Synth;
use super::expression::Value;
use super::style::Motif;
use isoshade_spirv::{Id, Op, ids, ids_and_words};

/// What is at hand at one point of a function.
#[derive(Clone)]
pub struct Path {
    /// The block.
    pub label: Id,
    /// The present value of each register: a variable that lives in SSA values.
    pub registers: Vec<Id>,
    /// Values that dominate this point, in the order of their definitions.
    pub values: Vec<Value>,
}

impl Default for Path {
    fn default() -> Self {
        Self { label: Id(0), registers: Vec::new(), values: Vec::new() }
    }
}

/// A block that is yet to be written.
pub struct Join {
    label: Id,
    /// What is at hand at the end of each of its predecessors so far.
    edges: Vec<Path>,
    /// How many values were at hand when it was planned.
    outer_values: usize,
}

/// Names a [`Join`] of the open function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Target(usize);

impl Synth<'_, '_> {
    /// Plans a block.
    pub(super) fn target(&mut self) -> Target {
        let (label, outer_values) = (self.out.fresh_id(), self.frame.path.values.len());
        self.frame.joins.push(Join { label, edges: Vec::new(), outer_values });
        Target(self.frame.joins.len() - 1)
    }

    pub(super) fn label_of(&self, target: Target) -> Id {
        self.frame.joins[target.0].label
    }

    pub(super) fn is_reached(&self, target: Target) -> bool {
        !self.frame.joins[target.0].edges.is_empty()
    }

    /// Notes that the present block leads to `target`, and returns its label.
    pub(super) fn edge(&mut self, target: Target) -> Id {
        self.frame.joins[target.0].edges.push(self.frame.path.clone());
        self.label_of(target)
    }

    pub(super) fn jump(&mut self, target: Target) {
        let label = self.edge(target);
        self.out.effect(Op::Branch, [label.into()]);
    }

    pub(super) fn fork(&mut self, condition: Id, [yes, no]: [Target; 2]) {
        let operands = [condition, self.edge(yes), self.edge(no)];
        self.out.effect(Op::BranchConditional, ids(&operands));
    }

    /// Makes the present block the header of a selection that ends at `merge`.
    pub(super) fn head_selection(&mut self, merge: Target) {
        let (label, hint) = (self.label_of(merge), self.hint());
        self.out.effect(Op::SelectionMerge, ids_and_words(&[label], &[hint]));
    }

    /// Starts the block `target`, once all the edges to it are known. If it has none, it is left
    /// with nothing at hand but what was before.
    pub(super) fn enter(&mut self, target: Target) {
        let Join { label, ref edges, outer_values } = self.frame.joins[target.0];
        let edges = edges.clone();
        self.out.label(label);
        self.frame.path.label = label;
        let Some(first) = edges.first() else { return };

        // Each list follows the dominator tree, so what they share dominates this block.
        let shared =
            |edge: &Path| edge.values.iter().zip(&first.values).take_while(|(a, b)| a == b).count();
        let mut values = edges.iter().map(shared).min().unwrap_or(0);
        if !self.style.has(Motif::Escapes) {
            values = values.min(outer_values);
        }
        self.frame.path.values = first.values[..values].to_vec();

        for (at, ty) in self.frame.register_types.iter().enumerate() {
            let incoming = |edge: &Path| [edge.registers[at], edge.label];
            self.frame.path.registers[at] =
                if edges.iter().all(|edge| edge.registers[at] == first.registers[at]) {
                    first.registers[at]
                } else {
                    self.out.op(Op::Phi, ty, &edges.iter().flat_map(incoming).collect::<Vec<_>>())
                };
        }
    }
}
