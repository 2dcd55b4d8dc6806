//! The search for inputs on which a bare shader is defined, reaches its blocks and shows its arithmetic.
//!
//! It starts from reflection's scene, and keeps each change that the judge finds better. Its budget is counted
//! in the judge's steps, so the result depends on the shader alone.

mod flow;
mod liveliness;
mod moves;

use std::collections::BTreeSet;

use isoshade_scene::interface::Interface;
use isoshade_scene::reflect::{self, Member};
use isoshade_scene::{Channel, Scene, ShaderId};
use isoshade_spirv::{Id, Module, Op};

use self::flow::{Flow, Sources};
use self::moves::moves;
use crate::machine::Fuel;
use crate::{Case, Cause, Judgement, Options, Refusal};

/// The most that one search costs, by [`cost`].
const BUDGET: u64 = 1 << 27;

/// The part of that which a detour through undefined behaviour may take.
const DETOUR: u64 = BUDGET / 4;

/// The most fuel for one try.
const FUEL: u64 = BUDGET / 16;

/// The most times that resources are enlarged for one try.
const ENLARGEMENTS: usize = 8;

/// The shares of its blocks and of its written components that a scene must run and constrain.
const ENOUGH: (f64, f64) = (0.9, 0.5);

/// Outputs with this many different values are as good as any.
const VARIED: usize = 16;

/// What it is worth that the outputs show anything. That is more than all else together.
const SHOWS: f64 = 4.0;

/// The most sets of inputs in a scene.
const SETS: usize = 4;

const SUBJECT: ShaderId = ShaderId(0);

/// A case that is as good as `start`, which reflection has made, or better.
pub fn improved(start: Case) -> Case {
    let Some(module) =
        start.scene[SUBJECT].binary.decode().ok().filter(|_| start.scene[SUBJECT].stage.is_run())
    else {
        return start;
    };
    let Ok(interface) = Interface::of_shader(&module, &start.scene[SUBJECT]) else { return start };
    let (flow, members) =
        (Flow::of(&module, &interface.definitions), reflect::members(&start.scene, &interface));
    let mut search = Search {
        module: &module,
        interface: &interface,
        flow,
        members,
        covered: BTreeSet::new(),
        left: BUDGET,
    };
    let equipped = search.equipped(&start.scene);
    let start = unclamped(if equipped == start.scene { start } else { Case::new(equipped) });
    if !matches!(start.standard, Ok(_) | Err(Refusal::Undefined(_) | Refusal::OutOfFuel)) {
        return start;
    }
    let found = (!search.is_enough(&start))
        .then(|| search.from(start.scene.clone(), Depth::First))
        .flatten();
    // A scene that avoids undefined behaviour by doing nothing would hide it.
    let found = found.filter(|it| search.worth(it) > search.worth(&start).max(SHOWS));
    let first = found.map_or(start, |it| unclamped(Case::new(it.scene)));
    let first = search.enlivened(first);
    let others = search.further_sets(&first);
    let all = (!others.is_empty()).then(|| Case::new(reflect::joined(first.scene.clone(), others)));
    all.filter(|it| it.standard.is_ok()).unwrap_or(first)
}

/// `case` with attachments of floats, if its colours are clamped.
fn unclamped(case: Case) -> Case {
    let Some(wide) =
        case.standard.is_ok().then(|| reflect::with_float_attachments(&case.scene)).flatten()
    else {
        return case;
    };
    let wide = Case::new(wide);
    let changed = Vec::from_iter(
        wide.scene
            .outputs()
            .into_iter()
            .filter(|&it| wide.scene[it].format != case.scene[it].format),
    );
    let is_outside = |(_, channel, allowed): (_, Channel, crate::Allowed)| {
        allowed.bounds(channel).is_some_and(|(least, most)| most < 0.0 || least > 1.0)
    };
    let is_clamped = |it: &Judgement| changed.iter().any(|&id| it.components(id).any(is_outside));
    if wide.standard.as_ref().is_ok_and(is_clamped) { wide } else { case }
}

/// The cost of judging `scene` on so much `fuel`, in the time of one step.
fn cost(scene: &Scene, fuel: u64) -> u64 {
    let words: usize = scene.shaders.iter().map(|it| it.binary.words().len()).sum();
    let bytes: usize = scene.resources.iter().map(|it| it.data.len()).sum();
    fuel + 32 * words as u64 + bytes as u64 + BUDGET / 4096
}

struct Search<'m> {
    module: &'m Module,
    interface: &'m Interface<'m>,
    flow: Flow<'m>,
    members: Vec<Member>,
    /// The blocks that earlier sets of inputs run.
    covered: BTreeSet<Id>,
    /// What is left of the budget.
    left: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    First,
    Detour,
}

/// A case, and the fuel on which it has ended or has met undefined behaviour.
struct Tried {
    case: Case,
    fuel: u64,
}

impl Tried {
    fn fault(&self) -> Option<usize> {
        if let Err(Refusal::Undefined(it)) = &self.case.standard {
            Some(it.instruction)
        } else {
            None
        }
    }
}

impl Search<'_> {
    /// `scene` with what only the shader's instructions ask for: levels of detail, and buffers behind integers.
    fn equipped(&self, scene: &Scene) -> Scene {
        let mut scene = scene.clone();
        for cast in self.module.all(Op::ConvertUToPtr) {
            let sources = self.flow.sources(cast.id_at(0), &self.members).members;
            let address =
                sources.into_iter().map(|at| &self.members[at]).find(|it| it.scalar.bits() == 64);
            let mut pointing = scene.clone();
            if address.zip(cast.ty).is_some_and(|(it, ty)| {
                reflect::point(&mut pointing, self.interface, it, ty).is_ok()
            }) {
                scene = pointing;
            }
        }
        if self.flow.names_levels() { reflect::with_levels(scene) } else { scene }
    }

    /// The scenes of further sets of inputs, each of which runs blocks that `first` and the others do not.
    fn further_sets(&mut self, first: &Case) -> Vec<Scene> {
        let (mut sets, mut latest) = (Vec::new(), first.standard.clone());
        while let Some(judgement) = latest.ok().filter(|_| sets.len() + 1 < SETS) {
            self.covered
                .extend(judgement.executed.iter().filter(|it| it.0 == SUBJECT).map(|it| it.1));
            let blocks = self.merits(&judgement).0;
            let is_new = |it: &Judgement, this: &Self| matches!(this.merits(it), (more, _, 1..) if more > blocks);
            let found =
                (blocks < ENOUGH.0).then(|| self.from(first.scene.clone(), Depth::First)).flatten();
            let Some(found) =
                found.filter(|it| it.standard.as_ref().is_ok_and(|it| is_new(it, self)))
            else {
                break;
            };
            latest = found.standard;
            sets.push(found.scene);
        }
        sets
    }

    /// The shares of blocks that run and of written components that are constrained, and the outputs' variety.
    fn merits(&self, judgement: &Judgement) -> (f64, f64, usize) {
        let own =
            judgement.executed.iter().filter(|it| it.0 == SUBJECT && !self.covered.contains(&it.1));
        let components = judgement.constrained();
        let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
        (
            share(own.count() + self.covered.len(), judgement.blocks().total),
            share(components.constrained, components.written),
            judgement.variety(VARIED),
        )
    }

    fn is_enough(&self, case: &Case) -> bool {
        case.standard.as_ref().map(|it| self.merits(it)).is_ok_and(
            |(blocks, constrained, variety)| {
                blocks >= ENOUGH.0 && constrained >= ENOUGH.1 && variety > 0
            },
        )
    }

    fn worth(&self, case: &Case) -> f64 {
        case.standard.as_ref().map(|it| self.merits(it)).map_or(
            0.0,
            |(blocks, constrained, variety)| {
                let shown = if variety > 0 { SHOWS } else { 0.0 };
                // In quarters, so that a change is not kept for a few components.
                let [constrained, variety] =
                    [constrained, (variety.max(1) as f64).log(VARIED as f64)]
                        .map(|it| (it * 4.0).floor() / 4.0);
                shown + 2.0 * blocks + constrained + variety / 2.0
            },
        )
    }

    fn is_better(&self, own: &Tried, other: &Tried) -> bool {
        match (own.fault(), other.fault()) {
            (Some(fault), Some(others)) => fault != others && own.fuel > other.fuel,
            _ => self.worth(&own.case) > self.worth(&other.case),
        }
    }

    fn from(&mut self, scene: Scene, depth: Depth) -> Option<Case> {
        let mut best = self.attempt(scene)?;
        // Each round tries what bears on each thing that is amiss, until a round changes nothing.
        let (mut has_changed, mut mended) = (true, BTreeSet::new());
        while std::mem::take(&mut has_changed) {
            for sources in self.amiss(&best.case) {
                for change in moves(&sources, &self.members) {
                    let scene = change.applied(&best.case.scene, &self.members);
                    if scene == best.case.scene {
                        continue;
                    }
                    match self.attempt(scene) {
                        Some(tried) if self.is_better(&tried, &best) => {
                            (best, has_changed) = (tried, true)
                        }
                        // A change that gets past a guard often needs another before the shader is defined.
                        Some(tried)
                            if depth == Depth::First
                                && self.worth(&best.case) < SHOWS
                                && best.case.standard.is_ok()
                                && tried.fault().is_some_and(|it| mended.insert(it)) =>
                        {
                            let rest = self.left.saturating_sub(DETOUR);
                            self.left -= rest;
                            let found = self.from(tried.case.scene, Depth::Detour);
                            self.left += rest;
                            let Some(case) =
                                found.filter(|it| self.worth(it) > self.worth(&best.case))
                            else {
                                continue;
                            };
                            (best, has_changed) = (Tried { case, fuel: 0 }, true);
                        }
                        Some(_) => continue,
                        None => return Some(best.case),
                    }
                    break;
                }
                if self.is_enough(&best.case) {
                    return Some(best.case);
                }
            }
        }
        Some(best.case)
    }

    /// For each thing that is amiss in `case`, what decides it.
    fn amiss(&self, case: &Case) -> Vec<Sources> {
        let sources = |values: Vec<Id>| self.flow.sources(values, &self.members);
        let branches = || {
            sources(self.module.all(Op::BranchConditional).filter_map(|it| it.id_at(0)).collect())
        };
        match &case.standard {
            Ok(judgement) => {
                let labels = self.module.all(Op::Label).filter_map(|it| it.id);
                let dead = BTreeSet::from_iter(
                    labels.filter(|&it| judgement.executed.binary_search(&(SUBJECT, it)).is_err()),
                );
                let mut all = self.flow.guards(&dead, &self.covered, &self.members);
                let (_, constrained, variety) = self.merits(judgement);
                let is_dull = constrained < ENOUGH.1 || variety == 0;
                all.extend(is_dull.then(|| sources(self.flow.outputs())));
                all
            }
            Err(Refusal::Undefined(it)) if it.shader == SUBJECT => {
                let operands = self.module.instructions[it.instruction].operand_ids();
                vec![sources(operands.collect()), branches()]
            }
            Err(_) => vec![branches()],
        }
    }

    /// Judges `scene`, with more room for each index that needs it; unless the budget is spent.
    fn attempt(&mut self, mut scene: Scene) -> Option<Tried> {
        let options = Options { scene_fuel: FUEL, ..Options::default() };
        let mut enlargements = 0..ENLARGEMENTS;
        loop {
            let mut fuel = Fuel::new(&options);
            let standard = crate::judge_on(&mut fuel, &scene, &options);
            let fuel = FUEL - fuel.left;
            self.left = self.left.checked_sub(cost(&scene, fuel))?;
            let is_enlarged = match &standard {
                Err(Refusal::OverLimit(_) | Refusal::Stopped) => return None,
                Err(Refusal::Undefined(it))
                    if it.shader == SUBJECT && enlargements.next().is_some() =>
                {
                    let place = self.module.instructions[it.instruction].id_at(0);
                    match (place, it.cause) {
                        (Some(place), Cause::OutOfBounds { index: index @ 0.., length }) => {
                            let inputs = (self.interface, &self.members[..]);
                            reflect::enlarge(
                                &mut scene,
                                inputs,
                                self.flow.root(place),
                                (index as u64, length),
                            )
                        }
                        _ => false,
                    }
                }
                _ => false,
            };
            if !is_enlarged {
                return Some(Tried { case: Case { scene, standard }, fuel });
            }
        }
    }
}
