//! The checking mode: what the edits have kept up to date, against a fresh computation.

use std::collections::BTreeMap;

use super::{Block, Editor, Node, Presence};
use crate::{Op, Opcode};

impl Editor {
    /// Panics if an analysis is out of date.
    pub fn check(&self) {
        assert!(self.unsettled.is_empty(), "edits are not settled");
        let order = std::iter::successors(self.layout.first(), |&at| self.layout.next(at));
        let order: Vec<_> = order.map(Node).collect();
        assert!(order.is_sorted_by(|&a, &b| self.precedes(a, b)));
        self.check_users(&order);
        for function in self.check_blocks(&order).values() {
            self.check_dominance(function);
        }
    }

    fn check_users(&self, order: &[Node]) {
        let mut fresh = vec![Vec::new(); self.slots.len()];
        for &user in order {
            assert!(self.all(self.op(user)).any(|n| n == user) || self.op(user) as usize > 403);
            for used in self.inputs(user) {
                assert_ne!(self.slot(used).presence, Presence::Removed, "{:?}", self.slot(user));
                fresh[used.index()].extend(self.is_listed(user, used).then_some(user));
            }
        }
        for (slot, mut fresh) in self.slots.iter().zip(fresh) {
            let mut kept = slot.users.to_vec();
            kept.sort();
            fresh.sort();
            assert_eq!(kept, fresh, "the users of {slot:?}");
        }
    }

    /// Returns the blocks of each function.
    fn check_blocks(&self, order: &[Node]) -> BTreeMap<Node, Vec<Block>> {
        let mut functions = BTreeMap::<_, Vec<_>>::new();
        let (mut function, mut open) = (Node(0), None);
        for &node in order {
            match self.op(node) {
                Op::Function => function = node,
                Op::Label => {
                    let block = self.block(node).unwrap();
                    let blocks = functions.entry(function).or_default();
                    blocks.push(block);
                    assert_eq!((self.label(block), self.function(block)), (node, function));
                    assert_eq!(self.entry(block), blocks[0]);
                    open = Some(block);
                }
                _ => {}
            }
            assert_eq!(self.block(node), open, "the block of {:?}", self.slot(node));
            if self.op(node).is_terminator() {
                assert_eq!(self.terminator(open.take().unwrap()), node);
            }
        }
        functions
    }

    /// By the definition: a block dominates what cannot be reached without it.
    fn check_dominance(&self, blocks: &[Block]) {
        let reached_without = |removed: Option<Block>| {
            let (mut seen, mut pending) = (vec![false; self.blocks.len()], vec![blocks[0]]);
            while let Some(block) = pending.pop() {
                if Some(block) != removed && !std::mem::replace(&mut seen[block.index()], true) {
                    pending.extend(self.successors(block));
                }
            }
            seen
        };
        let reachable = reached_without(None);
        for &a in blocks {
            assert_eq!(self.is_reachable(a), reachable[a.index()], "whether {a:?} is reachable");
            let bypassed = reached_without(Some(a));
            for &b in blocks {
                let dominates = reachable[b.index()] && !bypassed[b.index()];
                assert_eq!(self.dominates(a, b), dominates, "whether {a:?} dominates {b:?}");
            }
            if reachable[a.index()] {
                assert_eq!(self.constructs(a).next(), self.rightful_construct(a), "around {a:?}");
            }
        }
    }
}
