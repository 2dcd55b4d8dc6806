//! Rewrites that take an operation or a property from one site, and keep the meaning.
//!
//! Each gives `None` where it does not apply, and then leaves the meaning and the site as they were.

mod calls;
mod composite;
mod constants;
mod flow;
mod formula;
mod recast;
mod shared;
mod switch;

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};

use isoshade_spirv::edit::{Arg, Args, Editor, Lane, Node, Shape, Ty};
use isoshade_spirv::{Decoration, Op, StorageClass, args};

use super::hints;
use super::operands::{Use, at_path, operands};
use super::operation::Operation;
use super::property::Property;
use super::width::{can_be_hidden, with_lane};
pub use recast::Recast;

/// How a value is kept from the instruction that uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hiding {
    /// In a variable that is accessed at an index which `spirv-opt` does not fold.
    Indexed,
    /// In a variable.
    Plain,
}

/// An editor, and the place where new instructions go.
#[derive(Clone)]
pub struct Rewriter {
    editor: Editor,
    hiding: Hiding,
    before: Option<Node>,
    /// The functions that [`Self::choose`] has added, by the type of their result.
    choosers: Vec<(Ty, Node)>,
}

impl Deref for Rewriter {
    type Target = Editor;

    fn deref(&self) -> &Editor {
        &self.editor
    }
}

impl DerefMut for Rewriter {
    fn deref_mut(&mut self) -> &mut Editor {
        &mut self.editor
    }
}

impl Rewriter {
    pub fn new(editor: Editor, hiding: Hiding) -> Self {
        Self { editor, hiding, before: None, choosers: Vec::new() }
    }

    /// Takes from `node` one of the properties `with`, or else its operation.
    pub fn take_out(&mut self, node: Node, with: &BTreeSet<Property>) -> Option<()> {
        let none = BTreeSet::new();
        let (types, others): (Vec<_>, Vec<_>) = with.iter().partition(|it| it.is_of_types());
        let dropped = others.iter().find_map(|it| self.drop_property(node, it, &none));
        // The same operation on other types is likelier to meet a second bug than a formula is.
        (dropped.map(drop).or_else(|| self.replace(node))).or_else(|| {
            let steps = [Recast::Split, Recast::Sign(self.usual_sign(node))];
            types.first()?;
            let mut sites = self.recast_where_possible(node, &steps);
            sites.retain(|&site| types.iter().all(|it| it.holds(self, site)));
            let step = if with.contains(&Property::Scalars) { Recast::Widen } else { Recast::Flip };
            sites.into_iter().try_for_each(|site| self.recast(site, step, &none).map(drop))
        })
    }

    /// Takes from `node` all that can be: its operation, or else its properties, which leaves
    /// scalars of the usual signedness.
    pub fn strip(&mut self, node: Node) -> Option<()> {
        self.strip_to(node, &[Recast::Split, Recast::Sign(self.usual_sign(node))])
    }

    /// Like [`Self::strip`], but an operation that stays gets other types and a function of its own.
    pub fn estrange(&mut self, node: Node) -> Option<()> {
        let is_scalar = Property::Scalars.holds(self, node);
        let reshape = if is_scalar { Recast::Widen } else { Recast::Split };
        self.strip_to(node, &[Recast::Flip, reshape, Recast::Outline])
    }

    fn strip_to(&mut self, node: Node, steps: &[Recast]) -> Option<()> {
        if self.replace(node).is_some() {
            return Some(());
        }
        let mut done = hints::clear(self, node);
        let innermost = Property::constructs(self, node).into_iter().take(1);
        let is_exit = self.block(node).is_some_and(|block| self.terminator(block) == node);
        for it in Property::details(self, node).into_iter().chain(innermost.filter(|_| is_exit)) {
            done = self.drop_property(node, &it, &BTreeSet::new()).map(drop).or(done);
        }
        for site in self.recast_where_possible(node, steps) {
            done = self.isolate(site).or(done).or((site != node).then_some(()));
        }
        done
    }

    /// Does the work of `node` with other operations.
    pub fn replace(&mut self, node: Node) -> Option<()> {
        self.attempt(node, |it| match it.op(node) {
            Op::Switch => it.switch_to_selections(node),
            Op::FunctionCall => it.inline(node),
            Op::Phi => it.demote(node),
            Op::Unreachable => it.return_instead(node),
            op if op.is_constant() || op == Op::Undef => it.replace_constant(node),
            _ => it.replace_by_formula(node).or_else(|| it.replace_composite(node)),
        })
    }

    /// Takes `property` from `node`, and gives the sites that now stand for `node`. Where those are
    /// copies, the producers that `with` names are copied too.
    pub fn drop_property(
        &mut self,
        node: Node,
        property: &Property,
        with: &BTreeSet<Property>,
    ) -> Option<Vec<Node>> {
        property.holds(self, node).then_some(())?;
        match property {
            Property::AnyHint | Property::Hint(_) => hints::clear(self, node)?,
            Property::Operand(path, source) => {
                let mut uses = at_path(self, node, path);
                uses.retain(|it| source.includes(self, it.value));
                self.hide_each(&uses)?;
            }
            Property::Same(path, _) | Property::Shared(path, _) => {
                self.hide_each(&at_path(self, node, path))?
            }
            Property::Decorated(kind) => {
                let decoration = self.decoration(node, *kind)?;
                self.remove(decoration);
            }
            Property::Form(form) => self.attempt(node, |it| it.drop_form(node, *form))?,
            _ if property.is_of_types() => return None,
            _ if self.is_pure(node) => return self.recast(node, Recast::Outline, with),
            _ => self.attempt(node, |it| it.move_exit(node))?,
        }
        Some(vec![node])
    }

    /// Hides the operands of `node`.
    pub fn isolate(&mut self, node: Node) -> Option<()> {
        self.hide_each(&operands(self, node, ""))
    }

    /// Hides each of `uses` apart from the others. A copy that cannot be hidden is bypassed.
    pub fn hide_each(&mut self, uses: &[Use]) -> Option<()> {
        uses.first()?;
        for &Use { user, at, mut value, .. } in uses {
            if !can_be_hidden(self, self.ty(value)?) {
                while self.op(value) == Op::CopyObject {
                    value = self.arg(value, 0)?;
                }
                self.set_arg(user, at, value);
                continue;
            }
            self.before = self.place_of_use(user, at);
            // Hiding is a store and a load, so those take a copy to look any different.
            let ops = [self.op(user), self.op(value)];
            let may_copy = !ops.contains(&Op::CopyObject);
            if may_copy && ops[0] == Op::Store {
                value = self.emit(Op::CopyObject, self.ty(value)?, &args![value]);
            }
            value = self.hide(value)?;
            if may_copy && ops[1] == Op::Load {
                value = self.emit(Op::CopyObject, self.ty(value)?, &args![value]);
            }
            self.set_arg(user, at, value);
        }
        Some(())
    }

    /// Hides `uses`, so that those of one value are still the same.
    pub fn hide_together(&mut self, uses: &[Use]) -> Option<()> {
        for value in BTreeSet::from_iter(uses.iter().map(|it| it.value)) {
            let first = self.start(self.entry(self.block(uses[0].user)?));
            self.before = self.place_after(value).or(Some(first));
            let hidden = self.hide(value)?;
            for one in uses.iter().filter(|it| it.value == value) {
                self.set_arg(one.user, one.at, hidden);
            }
        }
        Some(())
    }

    fn hide(&mut self, mut value: Node) -> Option<Node> {
        let ty = self.ty(value).filter(|&ty| can_be_hidden(self, ty))?;
        // No local variable may have a layout.
        if self.has_layout(ty) {
            let (yes, null) =
                (self.splat(Shape::BOOL, 1), self.declare(Op::ConstantNull, Some(ty), &[]));
            return self.hide(yes).and_then(|yes| self.choose([yes, value, null]));
        }
        let is_indexed = self.hiding == Hiding::Indexed;
        if is_indexed && self.is_struct(ty) {
            value =
                self.build(ty, |it, at, _| it.extract(value, at).and_then(|part| it.hide(part)))?;
        }
        if !is_indexed || self.is_struct(ty) {
            return self.spill(value).and_then(|variable| self.load(variable));
        }
        let zero = self.splat(Shape::UINT, 0);
        let zero = self.spill(zero).and_then(|variable| self.load(variable))?;
        let index = self.compute(Op::BitCount, Shape::UINT, &args![zero]);
        // No array is added for this, since naga gives local arrays a layout that is not valid.
        let Some(part) = self.part(ty, 0) else {
            let pair = self.declare_type(Op::TypeVector, &args![ty, 2]);
            let component = self.variable(pair).and_then(|it| self.chain(it, ty, &[index]))?;
            self.store(component, value);
            return self.load(component);
        };
        let variable = self.spill(value)?;
        let pointer = self.chain(variable, part, &[index])?;
        let first = self.load(pointer)?;
        self.store(pointer, first);
        self.load(variable)
    }

    /// Runs an edit of `node`. One that changes control flow is undone if it cannot be finished.
    fn attempt(&mut self, node: Node, edit: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        self.before = Some(node);
        let changes_flow = self.op(node) == Op::FunctionCall
            || Operation::of(self, node).is_between(Op::LoopMerge, Op::ReturnValue);
        let Some(block) = self.block(node).filter(|_| changes_flow) else { return edit(self) };
        let mut edited = self.clone();
        edit(&mut edited)?;
        edited.restore_dominance(self.function(block))?;
        *self = edited;
        Some(())
    }

    fn usual_sign(&self, node: Node) -> Lane {
        let is_signed = Operation::of(self, node).reads_signed() == Some(true);
        if is_signed { Lane::Int } else { Lane::Uint }
    }

    /// Where the argument `at` of `user` must be ready.
    fn place_of_use(&self, user: Node, at: usize) -> Option<Node> {
        match self.op(user) {
            Op::Phi => Some(self.end(self.target(user, at + 1)?)),
            Op::BranchConditional | Op::Switch => Some(self.end(self.block(user)?)),
            _ => Some(user),
        }
    }

    /// The first place where `value` can be used, if a block holds it.
    fn place_after(&self, value: Node) -> Option<Node> {
        let block = self.block(value)?;
        if self.can_insert_before(value) { self.next(value) } else { Some(self.start(block)) }
    }

    fn add(&mut self, op: Op, ty: Option<Ty>, args: &[Arg]) -> Node {
        let before = self.before.expect("each rewrite sets its place first");
        self.insert(before, op, ty, args)
    }

    fn emit(&mut self, op: Op, ty: Ty, args: &[Arg]) -> Node {
        self.add(op, Some(ty), args)
    }

    fn compute(&mut self, op: Op, shape: Shape, args: &[Arg]) -> Node {
        let ty = self.shape_type(shape);
        self.emit(op, ty, args)
    }

    /// The same bits as another type of number.
    fn cast(&mut self, value: Node, lane: Lane) -> Option<Node> {
        let own = self.ty(value)?;
        let ty = with_lane(self, own, lane)?;
        Some(if ty == own { value } else { self.emit(Op::Bitcast, ty, &args![value]) })
    }

    /// One part of a composite. A scalar is its own.
    fn extract(&mut self, value: Node, at: u32) -> Option<Node> {
        let part = self.part(self.ty(value)?, at);
        Some(part.map_or(value, |ty| self.emit(Op::CompositeExtract, ty, &args![value, at])))
    }

    /// A value of type `ty`, from what `part` gives for the index and the type of each part. A
    /// scalar is its own part.
    fn build(
        &mut self,
        ty: Ty,
        mut part: impl FnMut(&mut Self, u32, Ty) -> Option<Node>,
    ) -> Option<Node> {
        let Some(count) = self.part_count(ty) else { return part(self, 0, ty) };
        let each = |at| self.part(ty, at).and_then(|ty| part(self, at, ty)).map(Arg::from);
        let parts = (0..count).map(each).collect::<Option<Args>>()?;
        Some(self.emit(Op::CompositeConstruct, ty, &parts))
    }

    fn variable(&mut self, ty: Ty) -> Option<Node> {
        let block = self.block(self.before?).filter(|_| !self.has_layout(ty))?;
        Some(self.add_local_variable(block, ty))
    }

    /// A new variable that holds `value`.
    fn spill(&mut self, value: Node) -> Option<Node> {
        let variable = self.variable(self.ty(value).filter(|&ty| can_be_hidden(self, ty))?)?;
        self.store(variable, value);
        Some(variable)
    }

    fn store(&mut self, pointer: Node, value: Node) {
        self.add(Op::Store, None, &args![pointer, value]);
    }

    fn load(&mut self, pointer: Node) -> Option<Node> {
        Some(self.emit(Op::Load, self.pointee(pointer)?.1, &args![pointer]))
    }

    /// A pointer to the part of type `part` that `indices` lead to.
    fn chain(&mut self, base: Node, part: Ty, indices: &[Node]) -> Option<Node> {
        let class: StorageClass = self.pointee(base)?.0;
        let ty = self.pointer_type(class, part);
        let args = Args::from_iter([base].iter().chain(indices).map(|&it| it.into()));
        Some(self.emit(Op::AccessChain, ty, &args))
    }

    /// Puts `new` in the place of `old`. Float arithmetic from the node `first` on is as precise.
    fn supplant(&mut self, old: Node, new: Node, first: usize) {
        if self.decoration(old, Decoration::NoContraction).is_some() {
            for node in Vec::from_iter((first..self.node_count()).filter_map(|at| self.node(at))) {
                if matches!(self.op(node), Op::FAdd | Op::FSub | Op::FMul | Op::FDiv) {
                    self.decorate(node, Decoration::NoContraction, &[]);
                }
            }
        }
        self.replace_uses(old, new);
        self.remove(old);
    }
}
