//! The triggers of modules: an operation with some properties.

use std::collections::BTreeSet;
use std::fmt;

use isoshade_scene::{Scene, ShaderId};
use isoshade_spirv::edit::{Editor, Node};
use isoshade_spirv::{Feature, Op};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::family::Family;
use super::forms::Form;
use super::operands::{self, Source};
use super::operation::Operation;
use super::property::Property;
use super::rewrite::{Hiding, Rewriter};

/// How often the code that rewrites bring in is itself searched for sites.
const ROUNDS: usize = 4;

/// The most work on one module, where each site counts as the module's instructions, since a rewrite may copy those.
const MAX_WORK: usize = 1 << 25;

/// The most instructions that rewrites add. One may bring in many sites for the one that it takes out.
const MAX_GROWTH: usize = 1 << 14;

/// An operation, and the properties without which the operation does not set off the bug.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ModuleTrigger {
    pub(super) operation: Operation,
    pub(super) with: BTreeSet<Property>,
    /// Whether `operation` stands for all of its family, whose first member it is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_family: bool,
}

impl ModuleTrigger {
    /// Whether a shader under test has a matching site.
    pub fn is_in(&self, scene: &Scene) -> bool {
        editors(scene).any(|(_, editor)| !self.sites(&editor).is_empty())
    }

    /// The trigger that every site of this one's operation matches.
    pub fn without_properties(&self) -> Self {
        Self { with: BTreeSet::new(), ..*self }
    }

    /// The scene with a like rewrite at as many sites that do not match: the control experiment.
    /// `None` if there is no such site.
    pub fn rewritten_elsewhere(&self, scene: &Scene) -> Option<Scene> {
        rewritten(scene, |editor| {
            let sites = self.sites(&editor);
            // What computes a site's operands may be a part of the pattern.
            let mut spared = operands::dependencies(&editor, &sites, operands::DEEPEST);
            for property in &self.with {
                if let Property::Shared(_, other) = property {
                    spared
                        .extend(nodes(&editor).filter(|&it| Operation::of(&editor, it) == *other));
                }
            }
            let mut others = Vec::from_iter(nodes(&editor).filter(|it| !spared.contains(it)));
            others.sort_by_key(|&it| !self.has(Operation::of(&editor, it)));
            let mut rewriter = Rewriter::new(editor, Hiding::Indexed);
            let done = others.into_iter().filter_map(|node| {
                let is_alike = self.has(Operation::of(&rewriter, node));
                let alike = is_alike.then(|| rewriter.take_out(node, &self.with)).flatten();
                alike.or_else(|| rewriter.isolate(node))
            });
            (done.take(sites.len().max(1)).count() > 0).then_some(rewriter)
        })
    }

    /// Whether both look like one bug, should their failures differ in blame, verdict or details.
    pub fn resembles(&self, other: &Self) -> bool {
        if !self.has(other.operation) && !other.has(self.operation) {
            return self.shares_a_library_fault(other);
        }
        let [ours, theirs] = [self, other]
            .map(|it| Vec::from_iter(it.with.iter().filter(|property| !property.is_of_types())));
        // Types aside, one is a special case of the other.
        let covers = |few: &[&Property], many: &[&Property]| {
            few.iter().all(|a| many.iter().any(|b| a.resembles(b)))
        };
        covers(&ours, &theirs) || covers(&theirs, &ours)
    }

    /// A compiler that takes signedness from the types gets all of `GLSL.std.450` wrong.
    pub(super) fn shares_a_library_fault(&self, other: &Self) -> bool {
        [self, other].iter().all(|it| it.operation.is_extended() && it.has_odd_sign())
    }

    /// Whether the types must have another signedness than the operation reads them with.
    pub(super) fn has_odd_sign(&self) -> bool {
        let odd = |is_signed| if is_signed { Property::Unsigned } else { Property::Signed };
        self.with.contains(&Property::MixedSigns)
            || self.operation.reads_signed().is_some_and(|it| self.with.contains(&odd(it)))
    }

    fn family(&self) -> Option<Family> {
        self.is_family.then(|| Family::of(self.operation, &self.with))?
    }

    fn has(&self, operation: Operation) -> bool {
        operation == self.operation
            || self.family().is_some_and(|it| it.members.contains(&operation))
    }

    pub(super) fn matches(&self, editor: &Editor, node: Node) -> bool {
        self.has(Operation::of(editor, node))
            && self.with.iter().all(|property| property.holds(editor, node))
    }

    pub(super) fn sites(&self, editor: &Editor) -> Vec<Node> {
        let family = self.family().map(|it| it.members);
        let is_its = |it| it == self.operation || family.is_some_and(|all| all.contains(&it));
        let holds = |node| self.with.iter().all(|property| property.holds(editor, node));
        nodes(editor).filter(|&node| is_its(Operation::of(editor, node)) && holds(node)).collect()
    }

    /// The feature without which transformations and synthesis seldom make a site.
    pub(super) fn feature(&self) -> Option<Feature> {
        let has = |property| self.with.contains(&property);
        Some(match self.operation {
            Operation::Core(Op::SNegate) if has(Property::Unsigned) => Feature::UnsignedNegation,
            _ if self.has_odd_sign() => Feature::MixedSignedness,
            _ if has(Property::Hint("Aligned".to_owned())) => Feature::Alignment,
            _ if has(Property::Form(Form::FallThrough)) => Feature::FallThrough,
            _ if has(Property::Form(Form::Unreached)) => Feature::UnreachableCode,
            _ if has(Property::Width(8)) || has(Property::Width(16)) => Feature::ShortIntegers,
            Operation::Core(Op::Switch) if has(Property::Form(Form::Break)) => {
                Feature::BreakThroughSwitch
            }
            _ if self
                .with
                .iter()
                .any(|it| matches!(it, Property::Operand(_, Source::Specialised))) =>
            {
                Feature::SpecConstantOp
            }
            Operation::Core(Op::CopyLogical) => Feature::CopyLogical,
            Operation::Core(Op::SpecConstantOp) => Feature::SpecConstantOp,
            Operation::Core(Op::IsNan | Op::IsInf) => Feature::FloatClasses,
            it if it.is_between(Op::IAddCarry, Op::SMulExtended) => Feature::CarryArithmetic,
            _ => return None,
        })
    }
}

impl fmt::Display for ModuleTrigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self.family().map_or_else(|| self.operation.to_string(), |it| it.name.to_owned()),
        )?;
        for (at, property) in self.with.iter().enumerate() {
            write!(f, "{} {property}", if at == 0 { " with" } else { "," })?;
        }
        Ok(())
    }
}

/// The scene with every site that matches any of `triggers` rewritten, and its meaning kept. `None`
/// if no such site can be rewritten.
///
/// Sites that the rewrites bring in are rewritten too. An operation that has no formula, and
/// matches whatever its properties, can only be isolated, and so still matches. Sites are also left once
/// [`MAX_WORK`] or [`MAX_GROWTH`] is reached.
pub fn without(triggers: &[&ModuleTrigger], scene: &Scene) -> Option<Scene> {
    let left = |it: &Rewriter| triggers.iter().map(|one| one.sites(it).len()).sum::<usize>();
    rewritten(scene, |editor| {
        let indexed = take_out(triggers, Rewriter::new(editor.clone(), Hiding::Indexed))?;
        // The code that hides a value may itself be what a trigger matches.
        let plain = (left(&indexed) > 0)
            .then(|| take_out(triggers, Rewriter::new(editor, Hiding::Plain)))
            .flatten();
        [indexed].into_iter().chain(plain).min_by_key(left)
    })
}

/// The same at less cost, for a test. A few of the sites that the rewrites bring in may be left.
pub fn mostly_without(triggers: &[&ModuleTrigger], scene: &Scene) -> Option<Scene> {
    rewritten(scene, |editor| take_out(triggers, Rewriter::new(editor, Hiding::Indexed)))
}

pub(super) fn take_out(triggers: &[&ModuleTrigger], mut rewriter: Rewriter) -> Option<Rewriter> {
    let (mut is_changed, mut stuck, mut work) = (false, FxHashSet::default(), 0);
    let largest = rewriter.node_count() + MAX_GROWTH;
    'rounds: for round in 0..ROUNDS {
        let size = rewriter.node_count();
        let present = FxHashSet::from_iter(nodes(&rewriter).map(|it| Operation::of(&rewriter, it)));
        for trigger in triggers.iter().filter(|it| it.is_family || present.contains(&it.operation))
        {
            for node in trigger.sites(&rewriter) {
                work += rewriter.node_count();
                if work > MAX_WORK
                    || rewriter.node_count() > largest
                    || isoshade_tools::stop::is_due()
                {
                    break 'rounds;
                }
                if !stuck.contains(&(trigger, node)) && trigger.matches(&rewriter, node) {
                    let done = rewriter.take_out(node, &trigger.with);
                    let done = done.or_else(|| (round == 0).then(|| rewriter.strip(node))?);
                    is_changed |= done.is_some();
                    stuck.extend(done.is_none().then_some((trigger, node)));
                }
            }
        }
        if rewriter.node_count() == size {
            break;
        }
    }
    is_changed.then_some(rewriter)
}

/// The instructions of the module, but for the declarations that rewrites have asked for.
pub(super) fn nodes(editor: &Editor) -> impl Iterator<Item = Node> {
    (0..editor.node_count()).filter_map(|at| editor.node(at)).filter(|&it| !editor.is_on_demand(it))
}

/// The shaders under test that can be edited.
pub(super) fn editors(scene: &Scene) -> impl Iterator<Item = (ShaderId, Editor)> {
    let editor = |id: ShaderId| Some((id, Editor::new(scene[id].binary.module().ok()?).ok()?));
    scene.subjects().into_iter().filter(|&id| scene[id].source.is_none()).filter_map(editor)
}

/// The scene with `rewrite` applied to each shader under test, unless none is changed.
pub(super) fn rewritten(
    scene: &Scene,
    rewrite: impl Fn(Editor) -> Option<Rewriter>,
) -> Option<Scene> {
    let mut changed: Option<Scene> = None;
    for (id, editor) in editors(scene) {
        if let Some(rewriter) = rewrite(editor) {
            let scene = changed.as_ref().unwrap_or(scene);
            changed = Some(scene.with_binary(id, rewriter.to_module().encode()));
        }
    }
    changed
}
