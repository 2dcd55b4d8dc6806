//! The experiments: which site sets off the bug, and which of its properties matter.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use isoshade_judge::{Case, Options, Relation};
use isoshade_scene::ShaderId;
use isoshade_spirv::edit::{Lane, Node};
use isoshade_spirv::{Binary, Op};

use super::family::{self, Family};
use super::hints;
use super::of_modules::{ModuleTrigger, editors, nodes, without};
use super::operands::{DEEPEST, Source, Use, at_path, dependencies, nearby, operands, siblings};
use super::operation::Operation;
use super::property::{Property, integer_lanes};
use super::rewrite::{Hiding, Recast, Rewriter};
use super::width::odd_width;
use Trial::{Fails, Passes, Unclear};

/// What the compiler does with a rewritten case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    /// The case fails in the same way.
    Fails,
    /// The case passes.
    Passes,
    /// The case is unsupported, or fails in another way.
    Unclear,
}

/// Sets of constants from the widest to the narrowest, each with samples that stand for the set.
const CONSTANTS: [(Source, &[i32]); 6] = [
    (Source::Constant, &[3, 22, 74565]),
    (Source::Negative, &[-6]),
    (Source::PowerOfTwo, &[8, 2]),
    (Source::Zero, &[]),
    (Source::One, &[]),
    (Source::MinusOne, &[]),
];

/// How many times longer than the case a probe with other constants may run.
const MARGIN: u64 = 16;

/// The trigger of the failure of `case`, which should be reduced; `None` where nothing can be taken
/// out. Each case that `trial` gets is judged, and has no new undefined behaviour. It is equivalent
/// to `case`, unless it probes another value of a constant, another width, or another operation.
pub fn find<E>(
    case: &Case,
    mut trial: impl FnMut(&Case) -> Result<Trial, E>,
) -> Result<Option<ModuleTrigger>, E> {
    let mut tried = Vec::new();
    for hiding in [Hiding::Indexed, Hiding::Plain] {
        for (shader, editor) in editors(&case.scene) {
            let (base, with) = (Rewriter::new(editor, hiding), BTreeSet::new());
            let mut search =
                Search { case, shader, trial: &mut trial, tried: &mut tried, base, with };
            // The second attempt also leaves the commonest types, which the first one keeps to.
            let strip = if hiding == Hiding::Plain { Rewriter::estrange } else { Rewriter::strip };
            if let Some(site) = search.site(strip)? {
                search.hints(site)?;
                search.operands(site)?;
                search.details(site)?;
                search.types(site)?;
                let first = search.family(site)?.map(|it| it.members[0]);
                let operation = first.unwrap_or(Operation::of(&search.base, site));
                let trigger = ModuleTrigger {
                    operation,
                    with: search.with.clone(),
                    is_family: first.is_some(),
                };
                // A failure that any change may disturb can pass an experiment by chance.
                let Some(cured) = without(&[&trigger], &case.scene) else { continue };
                if search.ask(cured[shader].binary.clone(), true)? != Fails {
                    return Ok(Some(trigger));
                }
            }
        }
    }
    Ok(None)
}

struct Search<'s, E> {
    case: &'s Case,
    shader: ShaderId,
    trial: &'s mut dyn FnMut(&Case) -> Result<Trial, E>,
    tried: &'s mut Vec<(Binary, Trial)>,
    /// The failing module that each experiment starts from.
    base: Rewriter,
    /// The properties that have been shown to matter.
    with: BTreeSet<Property>,
}

impl<E> Search<'_, E> {
    /// Tries an edit that keeps the meaning. An edit that gives `None` cannot be made.
    fn test(&mut self, edit: impl FnOnce(&mut Rewriter) -> Option<()>) -> Result<Trial, E> {
        self.run(edit, true)
    }

    fn run(
        &mut self,
        edit: impl FnOnce(&mut Rewriter) -> Option<()>,
        keeps_meaning: bool,
    ) -> Result<Trial, E> {
        let mut edited = self.base.clone();
        let Some(()) = edit(&mut edited) else { return Ok(Unclear) };
        self.ask(edited.to_module().encode(), keeps_meaning)
    }

    /// The trial of one module, which is run at most once.
    fn ask(&mut self, binary: Binary, keeps_meaning: bool) -> Result<Trial, E> {
        if let Some((_, trial)) = self.tried.iter().find(|it| it.0 == binary) {
            return Ok(*trial);
        }
        let trial = match self.judged(binary.clone(), keeps_meaning) {
            Some(case) => (self.trial)(&case)?,
            None => Unclear,
        };
        self.tried.push((binary, trial));
        Ok(trial)
    }

    /// The case of an edited module, unless a pass there would prove nothing.
    fn judged(&self, binary: Binary, keeps_meaning: bool) -> Option<Case> {
        let scene = self.case.scene.with_binary(self.shader, binary);
        let Ok(old) = &self.case.standard else {
            return keeps_meaning.then(|| Case { scene, standard: self.case.standard.clone() });
        };
        let options =
            if keeps_meaning { Options::default() } else { Options::for_times(MARGIN, old) };
        let new = isoshade_judge::judge(&scene, &options).ok()?;
        let is_broken = || matches!(isoshade_judge::compare(old, &new), Relation::Broken(_));
        let is_sound = new.constrained().constrained >= old.constrained().constrained
            && !(keeps_meaning && is_broken());
        is_sound.then_some(Case { scene, standard: Ok(new) })
    }

    /// Tries an edit that gives the sites that stand for the old one. The edit says nothing unless
    /// one of them still has each property that matters.
    fn vary(&mut self, edit: impl FnOnce(&mut Rewriter) -> Option<Vec<Node>>) -> Result<Trial, E> {
        let with = self.with.clone();
        self.test(|it| {
            let sites = edit(it)?;
            let is_alike = |&site: &Node| with.iter().all(|property| property.holds(it, site));
            sites.iter().any(is_alike).then_some(())
        })
    }

    /// The site whose rewrite cures the failure. Of several, a function, a label or a merge
    /// instruction is preferred, and then the one that the most others flow into.
    fn site(&mut self, strip: fn(&mut Rewriter, Node) -> Option<()>) -> Result<Option<Node>, E> {
        use Op::*;
        let mut classes = BTreeMap::<_, Vec<_>>::new();
        for node in nodes(&self.base) {
            let op = self.base.op(node);
            let is_late = !matches!(op, Function | Label | LoopMerge | SelectionMerge);
            classes.entry((is_late, Operation::of(&self.base, node))).or_default().push(node);
        }
        let all = |sites: &[Node], it: &mut Rewriter| {
            sites.iter().fold(None, |done, &site| strip(it, site).or(done))
        };
        let mut culprits = Vec::new();
        for ((is_late, _), sites) in classes {
            if self.test(|it| all(&sites, it))? != Passes {
                continue;
            }
            let mut culprit = None;
            for &site in sites.iter().rev() {
                if self.test(|it| strip(it, site))? == Passes {
                    culprit = Some((site, Vec::new()));
                    break;
                }
            }
            // Where several sites set off the bug, one is kept.
            for &site in sites.iter().rev() {
                let others = Vec::from_iter(sites.iter().copied().filter(|&it| it != site));
                if culprit.is_none() && self.test(|it| all(&others, it))? == Fails {
                    let mut rest = self.base.clone();
                    all(&others, &mut rest);
                    culprit = (self.test(|it| all(&others, it).and(strip(it, site)))? == Passes
                        && rest.op(site) == self.base.op(site))
                    .then_some((site, others));
                }
            }
            culprits.extend(culprit);
            if !is_late && !culprits.is_empty() {
                break;
            }
        }
        let mut ranked = Vec::from_iter(culprits.iter().map(|(site, others)| {
            let inputs = dependencies(&self.base, &[*site], self.base.node_count());
            let fed_by = culprits.iter().filter(|it| it.0 != *site && inputs.contains(&it.0));
            let is_plumbing = Operation::of(&self.base, *site).is_between(Nop, CopyObject);
            (Reverse(fed_by.count()), is_plumbing, *site, others)
        }));
        ranked.sort_by_key(|it| (it.0, it.1));
        // A site that another flows into ends a pattern only if its operands matter. Otherwise its
        // formula has met the same bug, and the two errors have cancelled.
        let mut best = ranked.first();
        for found @ (Reverse(fed_by), _, site, others) in &ranked {
            let isolate = |it: &mut Rewriter| {
                all(others, it);
                it.isolate(*site)
            };
            if *fed_by == 0 || self.test(isolate)? != Fails {
                best = Some(found);
                break;
            }
        }
        let Some((.., site, others)) = best else { return Ok(None) };
        all(others, &mut self.base);
        Ok(Some(*site))
    }

    fn hints(&mut self, site: Node) -> Result<(), E> {
        if self.test(|it| hints::clear(it, site))? == Passes {
            for name in hints::of(&self.base, site) {
                if self.test(|it| hints::exchange(it, site, name))? == Passes {
                    self.with.insert(Property::Hint(name.to_owned()));
                }
            }
            if self.with.is_empty() {
                self.with.insert(Property::AnyHint);
            }
        }
        Ok(())
    }

    /// Hides each operand, and goes on to the operands of each producer that matters.
    fn operands(&mut self, site: Node) -> Result<(), E> {
        let mut pending = VecDeque::from(operands(&self.base, site, ""));
        let mut seen = BTreeSet::new();
        while let Some(Use { path, value, .. }) = pending.pop_front() {
            let source = Source::of(&self.base, value);
            let mut uses = at_path(&self.base, site, &path);
            uses.retain(|it| source.includes(&self.base, it.value));
            if !seen.insert((path.clone(), source))
                || self.test(|it| it.hide_each(&uses))? != Passes
                || self.is_only_shared(site, &uses)?
                || self.has_sibling(&uses)?
            {
                continue;
            }
            let mut sources = Vec::new();
            for one in &uses {
                sources.extend(self.refine(one)?);
                if path.split('.').count() < DEEPEST {
                    pending.extend(operands(&self.base, one.value, &path));
                }
            }
            sources.extend(sources.is_empty().then_some(source));
            self.with.extend(sources.into_iter().map(|it| Property::Operand(path.clone(), it)));
        }
        Ok(())
    }

    /// Whether hiding `uses` cures only because they then differ from another operand.
    fn is_only_shared(&mut self, site: Node, uses: &[Use]) -> Result<bool, E> {
        let mut all = nearby(&self.base, site);
        all.retain(|it| uses.iter().any(|own| own.value == it.value));
        let is_twin = |a: &Use, b: &Use| a.value == b.value && (a.user, a.at) != (b.user, b.at);
        let Some(twin) = all.iter().find(|it| uses.iter().any(|own| is_twin(own, it))) else {
            return Ok(false);
        };
        let is_shared = self.test(|it| it.hide_together(&[&all, uses].concat()))? == Fails;
        if is_shared && !self.with.iter().any(|it| matches!(it, Property::Same(..))) {
            let (a, b) = (uses[0].path.clone(), twin.path.clone());
            self.with.insert(Property::Same(a.clone().min(b.clone()), a.max(b)));
        }
        Ok(is_shared)
    }

    /// Whether hiding `uses` cures only because another instruction then has another operand.
    fn has_sibling(&mut self, uses: &[Use]) -> Result<bool, E> {
        let mut by_operation = BTreeMap::<_, Vec<_>>::new();
        for other in uses.iter().flat_map(|own| siblings(&self.base, own)) {
            by_operation.entry(Operation::of(&self.base, other.user)).or_default().push(other);
        }
        let mut own = operands(&self.base, uses[0].user, "");
        own.retain(|it| uses.iter().any(|one| one.value == it.value));
        for (operation, others) in by_operation {
            if self.test(|it| it.hide_each(&others))? == Passes
                && self.test(|it| it.hide_together(&[&own[..], &others].concat()))? == Fails
            {
                self.with.insert(Property::Shared(uses[0].path.clone(), operation));
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A source for an operand that matters, if experiments show one that is wider or narrower than
    /// [`Source::of`].
    fn refine(&mut self, operand: &Use) -> Result<Option<Source>, E> {
        let (value, op) = (operand.value, self.base.op(operand.user));
        if Source::Comparison.includes(&self.base, value) {
            let is_any = self.test(|it| it.compare_otherwise(value))? == Fails;
            return Ok(is_any.then_some(Source::Comparison));
        }
        if Source::Null.includes(&self.base, value) && self.test(|it| it.replace(value))? == Passes
        {
            return Ok(Some(Source::Null));
        }
        let Some(literal) = self.base.literal(value) else { return Ok(None) };
        if literal.shape().lane == Lane::Bool {
            let own =
                [Source::False, Source::True].into_iter().find(|it| it.includes(&self.base, value));
            let is_condition = matches!(op, Op::Select | Op::BranchConditional) && operand.at == 0;
            let edit = |it: &mut Rewriter| {
                it.set_constant(operand, i32::from(own? == Source::False))?;
                is_condition.then(|| it.edit_args(operand.user, |args| args.swap(1, 2)));
                Some(())
            };
            let matters = self.run(edit, is_condition)? == Passes;
            return Ok(own.filter(|_| matters));
        }
        // Another index or selector leads elsewhere, where a bug may not show by chance.
        if matches!(op, Op::AccessChain | Op::InBoundsAccessChain | Op::Switch)
            || Operation::Core(op).only_moves() && Operation::Core(op).counts_with(operand.at)
        {
            return Ok(None);
        }
        let mut sets = CONSTANTS.to_vec();
        sets.retain(|it| it.0.includes(&self.base, value));
        let mut has_passed = false;
        for &(source, samples) in sets.iter().filter(|_| sets.len() > 1) {
            let mut is_it = samples.is_empty();
            for &sample in samples {
                let trial = self.run(|it| it.set_constant(operand, sample), false)?;
                has_passed |= trial == Passes;
                is_it = trial == Fails;
                if is_it {
                    break;
                }
            }
            if is_it {
                return Ok(Some(source).filter(|&it| has_passed && it != Source::Constant));
            }
        }
        Ok(None)
    }

    /// Tries the site without each decoration and form, and outside its constructs.
    fn details(&mut self, site: Node) -> Result<(), E> {
        let innermost = Property::constructs(&self.base, site).into_iter().take(1);
        for property in Property::details(&self.base, site).into_iter().chain(innermost) {
            let with = self.with.clone();
            if self.vary(|it| it.drop_property(site, &property, &with))? == Passes {
                self.with.insert(property);
            }
        }
        Ok(())
    }

    /// The site's family, if the case fails with each other member in its place.
    fn family(&mut self, site: Node) -> Result<Option<Family>, E> {
        let (own, with) = (Operation::of(&self.base, site), self.with.clone());
        let Some(family) = Family::of(own, &with) else { return Ok(None) };
        for other in family.stand_ins(own) {
            let mut trials = Vec::new();
            for second in [1, 2] {
                let edit = |it: &mut Rewriter| {
                    family::exchange(it, site, other, second)?;
                    with.iter().all(|property| property.holds(it, site)).then_some(())
                };
                trials.push(self.run(edit, false)?);
            }
            if !trials.contains(&Fails) {
                return Ok(None);
            }
        }
        Ok(Some(family))
    }

    /// Tries the site, together with the producers that matter, on other types.
    fn types(&mut self, site: Node) -> Result<(), E> {
        let [sign, class, layout] =
            [Property::sign, Property::class, Property::layout].map(|of| of(&self.base, site));
        let lane = integer_lanes(&self.base, site).first().copied();
        let is_mixed = Property::MixedSigns.holds(&self.base, site);
        let reshape = if layout == Some(Property::Scalars) { Recast::Widen } else { Recast::Split };
        let with = self.with.clone();
        if let Some(width) = odd_width(&self.base, site) {
            let edit = |it: &mut Rewriter| {
                let copy = it.in_32_bits(site)?;
                with.iter().all(|property| property.holds(it, copy)).then_some(())
            };
            if self.run(edit, false)? == Passes {
                self.with.insert(Property::Width(width));
            }
        }
        let mut recast = |steps: &[Recast]| self.vary(|it| it.recast_in_turn(site, steps, &with));
        let mut found = Vec::new();
        if let Some(lane) = lane.filter(|_| is_mixed) {
            found
                .extend((recast(&[Recast::Sign(lane)])? == Passes).then_some(Property::MixedSigns));
        }
        let mut classes = Vec::new();
        for other in [Lane::Uint, Lane::Float, Lane::Bool] {
            classes.push(recast(&[Recast::Class(other)])?);
        }
        found.extend(class.filter(|_| classes.contains(&Passes) && !classes.contains(&Fails)));
        let (flipped, reshaped) = (recast(&[Recast::Flip])?, recast(&[reshape])?);
        found.extend(sign.filter(|_| flipped == Passes));
        // Where exactly three of the four combinations fail there are two bugs, which the layout
        // tells apart.
        let is_second_bug = reshaped == Fails
            && matches!(
                (flipped, recast(&[Recast::Flip, reshape])?),
                (Fails, Passes) | (Passes, Fails)
            );
        found.extend(layout.filter(|_| reshaped == Passes || is_second_bug));
        self.with.extend(found);
        Ok(())
    }
}
