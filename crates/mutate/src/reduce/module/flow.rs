//! The edges and the dominators of a function, valid or not. Blocks go by their places in it.

use rustc_hash::FxHashMap;

use super::tree::Function;
use isoshade_spirv::Id;

pub struct Flow {
    places: FxHashMap<Id, usize>,
    /// Each is listed once, in order. Unreachable ones count.
    pub predecessors: Vec<Vec<usize>>,
    /// The immediate dominator of each reachable block. The entry is its own.
    dominators: Vec<Option<usize>>,
    /// When a walk of the dominator tree enters and leaves each block.
    spans: Vec<(usize, usize)>,
}

/// When a depth-first walk from node 0 enters and leaves each node, counting from 1.
fn walk(edges: &[Vec<usize>]) -> Vec<(usize, usize)> {
    let mut spans = vec![(0, 0); edges.len()];
    let mut stack = Vec::from_iter(edges.first().map(|edges| (0, edges.iter())));
    for time in 1.. {
        let Some((node, rest)) = stack.last_mut() else { break };
        if spans[*node].0 == 0 {
            spans[*node].0 = time;
        } else if let Some(&next) = rest.find(|&&next| spans[next].0 == 0) {
            stack.push((next, edges[next].iter()));
        } else {
            spans[*node].1 = time;
            stack.pop();
        }
    }
    spans
}

impl Flow {
    pub fn of(function: &Function) -> Self {
        let blocks = &function.blocks;
        let places: FxHashMap<_, _> = blocks.iter().map(|block| block.label).zip(0..).collect();
        let successors = blocks.iter().map(|block| {
            Vec::from_iter(block.successors().filter_map(|label| places.get(&label).copied()))
        });
        let successors: Vec<_> = successors.collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (from, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&to| predecessors[to].push(from));
        }
        predecessors.iter_mut().for_each(Vec::dedup);

        // Cooper, Harvey and Kennedy's iteration, in reverse postorder.
        let left: Vec<_> = walk(&successors).into_iter().map(|(_, left)| left).collect();
        let mut order: Vec<_> = (1..blocks.len()).filter(|&block| left[block] != 0).collect();
        order.sort_by_key(|&block| std::cmp::Reverse(left[block]));
        let mut dominators: Vec<_> = (0..blocks.len()).map(|at| (at == 0).then_some(0)).collect();
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            for &block in &order {
                let known = predecessors[block].iter().filter(|&&it| dominators[it].is_some());
                let common = known.copied().reduce(|mut a, mut b| {
                    while a != b {
                        let lower = if left[a] < left[b] { &mut a } else { &mut b };
                        *lower = dominators[*lower].unwrap_or(0);
                    }
                    a
                });
                is_settled &= std::mem::replace(&mut dominators[block], common) == common;
            }
        }
        let mut children = vec![Vec::new(); blocks.len()];
        order.iter().for_each(|&block| children[dominators[block].unwrap_or(0)].push(block));
        Self { places, predecessors, dominators, spans: walk(&children) }
    }

    pub fn place(&self, label: Id) -> Option<usize> {
        self.places.get(&label).copied()
    }

    pub fn is_reachable(&self, block: usize) -> bool {
        self.dominators[block].is_some()
    }

    pub fn dominates(&self, a: usize, b: usize) -> bool {
        let (outer, inner) = (self.spans[a], self.spans[b]);
        self.is_reachable(a) && outer.0 <= inner.0 && inner.1 <= outer.1
    }

    /// `block` and those that dominate it, nearest first.
    pub fn dominators(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(block), |&it| self.dominators[it].filter(|_| it != 0))
    }
}
