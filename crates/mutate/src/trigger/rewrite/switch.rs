//! Switches in plainer forms, or as a row of selections.

use isoshade_spirv::edit::{Arg, Block, Lane, Node, Shape};
use isoshade_spirv::{Op, args};

use super::Rewriter;
use crate::trigger::forms::{Cases, Form};

impl Rewriter {
    /// The literal and the target of each case of a switch on a 32-bit integer.
    fn cases(&self, switch: Node) -> Option<Vec<(u32, Block)>> {
        self.shape_of(self.arg(switch, 0)?)?;
        let case = |at| self.word(switch, at).zip(self.target(switch, at + 1));
        (2..self.args(switch).len()).step_by(2).map(case).collect()
    }

    /// The unsigned integer that `table` gives for `selector`, or else `otherwise`.
    fn look_up(&mut self, selector: Node, table: &[(u32, u32)], otherwise: Node) -> Option<Node> {
        let selector = self.cast(selector, Lane::Uint)?;
        table.iter().try_fold(otherwise, |otherwise, &(from, to)| {
            let [from, to] = [from, to].map(|it| self.splat(Shape::UINT, it));
            let is_it = self.evaluate("IEqual(a, b)", &[selector, from])?;
            self.choose([is_it, to, otherwise])
        })
    }

    pub(super) fn drop_switch_form(&mut self, switch: Node, form: Form) -> Option<()> {
        let (header, default) = (self.block(switch)?, self.target(switch, 1)?);
        let (mut cases, mut selector) = (self.cases(switch)?, self.arg(switch, 0)?);
        let shape = self.shape_of(selector)?;
        // The values of the selector that are to become others.
        let mut table = Vec::new();
        match form {
            Form::CaseIsDefault => cases.retain(|it| it.1 != default),
            Form::SharedCase => {
                let all = cases.clone();
                cases.retain(|&(literal, to)| {
                    let first = all.iter().find(|it| it.1 == to).map_or(literal, |it| it.0);
                    table.extend((first != literal).then_some((literal, first)));
                    first == literal
                });
            }
            Form::NegativeCase => {
                let taken = Vec::from_iter(cases.iter().map(|it| it.0));
                let free = (0..).filter(|it| !taken.contains(it));
                for (case, literal) in cases.iter_mut().filter(|it| it.0 >> 31 != 0).zip(free) {
                    table.extend([(case.0, literal), (literal, case.0)]);
                    case.0 = literal;
                }
            }
            Form::OnlyDefault => {}
            _ => return self.switch_to_selections(switch),
        }
        if cases.is_empty() {
            // The switch gets a case that is never taken.
            let (value, merge) = (self.constant_word(selector), self.target(self.end(header), 0)?);
            selector = value.map_or_else(|| self.splat(shape, 0), |_| selector);
            self.demote_phis(merge)?;
            cases.push((u32::from(value.unwrap_or(0) == 0), self.add_step(header, merge)));
        }
        if let Some(value) = self.constant_word(selector) {
            let found = table.iter().find(|it| it.0 == value);
            selector = found.map_or(selector, |it| self.splat(shape, it.1));
        } else if !table.is_empty() {
            self.before = Some(self.end(header));
            let own = self.cast(selector, Lane::Uint)?;
            selector = self.look_up(own, &table, own)?;
            selector = self.cast(selector, shape.lane)?;
        }
        let cases = cases.into_iter().flat_map(|(literal, to)| args![literal, self.label(to)]);
        let args: Vec<Arg> =
            args![selector, self.label(default)].into_iter().chain(cases).collect();
        self.rewrite(switch, Op::Switch, &args);
        Some(())
    }

    /// Puts each case into a selection that tests a variable, which a fall-through counts up. If a
    /// case breaks from within a construct, a switch with one case stays around them all.
    pub(super) fn switch_to_selections(&mut self, switch: Node) -> Option<()> {
        let (header, default, literals) =
            (self.block(switch)?, self.target(switch, 1)?, self.cases(switch)?);
        let Cases { merge, regions: mut unordered, .. } = Cases::of(self, switch)?;
        let leads_to = |it: &Self, from: Block, to| it.successors(from).any(|it| it == to);
        let falls =
            |a: &[Block], b: &[Block]| a != b && a.iter().any(|&it| leads_to(self, it, b[0]));
        let mut regions: Vec<Vec<Block>> = Vec::new();
        while !unordered.is_empty() {
            let is_first = |it: &Vec<Block>| !unordered.iter().any(|other| falls(other, it));
            regions.push(unordered.remove(unordered.iter().position(is_first)?));
        }
        let starts = Vec::from_iter(regions.iter().map(|it| it[0]));
        let outermost = Vec::from_iter(regions.iter().flat_map(|it| self.outermost(it)));
        let nested =
            Vec::from_iter(regions.concat().into_iter().filter(|it| !outermost.contains(it)));
        let needs_switch = nested.iter().any(|&it| leads_to(self, it, merge));
        (!(needs_switch && literals.is_empty())).then_some(())?;
        starts.iter().chain([&merge]).try_for_each(|&it| self.demote_phis(it))?;

        let number = |to| starts.iter().position(|&it| it == to).unwrap_or(starts.len()) as u32;
        let table = Vec::from_iter(literals.iter().map(|&(literal, to)| (literal, number(to))));
        let old_merge = self.end(header);
        self.before = Some(old_merge);
        let otherwise = self.splat(Shape::UINT, number(default));
        let first = self.look_up(self.arg(switch, 0)?, &table, otherwise)?;
        let due = self.spill(first)?;
        self.remove(old_merge);
        let mut test = self.add_step(header, merge);
        match needs_switch {
            true => self.head_breakable(header, test, merge),
            false => self.branch(header, test),
        }
        for (region, at) in regions.iter().zip(0..) {
            let next = self.add_step(test, merge);
            self.before = Some(self.terminator(test));
            let operands = [self.load(due)?, self.splat(Shape::UINT, at)];
            let is_due = self.evaluate("IEqual(a, b)", &operands)?;
            self.branch_if(test, is_due, region[0], next);
            self.head_selection(test, next);
            for &block in region {
                let fallen =
                    self.successors(block).find(|it| *it != region[0] && starts.contains(it));
                if let Some(to) = fallen {
                    outermost.contains(&block).then_some(())?;
                    let step = self.add_step(block, next);
                    self.before = Some(self.terminator(step));
                    let number = self.splat(Shape::UINT, number(to));
                    self.store(due, number);
                    self.retarget(block, to, step);
                }
                if outermost.contains(&block) {
                    self.retarget(block, merge, next);
                }
            }
            test = next;
        }
        Some(())
    }

    /// The blocks of a case that neither head nor lie in a construct within the case.
    fn outermost(&self, case: &[Block]) -> Vec<Block> {
        let (mut found, mut done) = (vec![case[0]], 0);
        while let Some(&block) = found.get(done) {
            done += 1;
            let next = match self.merge_instruction(block) {
                Some(merge) => Vec::from_iter(self.target(merge, 0)),
                None => self.successors(block).collect(),
            };
            for block in next {
                found.extend((case.contains(&block) && !found.contains(&block)).then_some(block));
            }
        }
        found.retain(|&it| self.merge_instruction(it).is_none());
        found
    }
}
