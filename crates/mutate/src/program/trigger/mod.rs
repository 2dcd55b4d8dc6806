//! The triggers of programs: the constructs that a reduced program cannot do without.
//!
//! Each candidate has a judgement of its own, so taking a construct out need not keep its value. It keeps
//! the flow of data instead: an operation becomes one of its operands.

mod construct;
mod experiments;

use std::collections::BTreeSet;
use std::fmt;

use isoshade_judge::Case;
use isoshade_scene::{Scene, ShaderId};
use serde::{Deserialize, Serialize};

use self::construct::{AT_RUN_TIME, COMPOUND, Construct, Rank, constructs};
use self::experiments::{at_run_time, expand, on_other_type, on_scalars, take_out, with_operator};
use super::Draft;
use super::edit::{Edit, Guard};
use super::site::Site;
use crate::trigger::Trial;

/// An operation only carries the failure if so many operators fail in its place.
const SUBSTITUTES: usize = 2;

/// The most constructs in a trigger.
const MAX_CONSTRUCTS: usize = 3;

/// Some constructs, the most telling first. Only that one is taken out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ProgramTrigger {
    constructs: Vec<Construct>,
}

impl fmt::Display for ProgramTrigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, construct) in self.constructs.iter().enumerate() {
            write!(f, "{}{construct}", ["", " with ", " and "][at.min(2)])?;
        }
        Ok(())
    }
}

/// The shaders under test that have valid source.
fn drafts(scene: &Scene) -> impl Iterator<Item = (ShaderId, Draft)> {
    scene
        .subjects()
        .into_iter()
        .filter_map(|id| Some((id, Draft::new(scene[id].source.as_ref()?).ok()?)))
}

impl ProgramTrigger {
    /// What its most telling construct is called.
    pub fn name(&self) -> &str {
        self.constructs.first().map_or("", |it| &it.name)
    }

    pub fn is_in(&self, scene: &Scene) -> bool {
        drafts(scene).any(|(_, draft)| self.is_among(&constructs(&draft)))
    }

    fn is_among(&self, all: &[(Site, Construct)]) -> bool {
        self.constructs.iter().all(|own| all.iter().any(|it| own.matches(&it.1)))
    }

    pub fn can_be_taken_out(&self) -> bool {
        self.constructs.first().is_some_and(|it| it.rank <= Rank::Common)
    }

    pub fn without_properties(&self) -> Self {
        let plain = |it: &Construct| Construct { of: None, shape: None, ..it.clone() };
        Self { constructs: self.constructs.iter().take(1).map(plain).collect() }
    }

    pub fn resembles(&self, other: &Self) -> bool {
        self.constructs.first().map(|it| &it.name) == other.constructs.first().map(|it| &it.name)
    }
}

/// `scene` with `change` made at each site that `pick` gives, the innermost first, if any is made.
fn rewritten(
    scene: &Scene,
    pick: impl for<'d> Fn(Vec<(Site<'d>, Construct)>) -> Vec<Site<'d>>,
    change: impl Fn(Site, &mut Edit) -> Option<()>,
) -> Option<Scene> {
    let mut changed: Option<Scene> = None;
    for (id, draft) in drafts(scene) {
        let mut edit = Edit::new(&draft, 0, Guard::Literal, 0);
        if pick(constructs(&draft))
            .into_iter()
            .rev()
            .filter_map(|site| change(site, &mut edit))
            .count()
            > 0
        {
            let shader = scene[id].with_text(&edit.tree().to_string()).ok()?;
            changed = Some(changed.as_ref().unwrap_or(scene).with_shader(id, shader));
        }
    }
    changed
}

fn matching<'d>(all: Vec<(Site<'d>, Construct)>, wanted: &[&Construct]) -> Vec<Site<'d>> {
    let found = all.into_iter().filter(|it| wanted.iter().any(|own| own.matches(&it.1)));
    let mut sites = Vec::from_iter(found.map(|it| it.0));
    sites.dedup_by_key(|it| it.part.handle());
    sites
}

/// The scene without the first construct of each of `triggers` that it has.
pub fn without(triggers: &[&ProgramTrigger], scene: &Scene) -> Option<Scene> {
    rewritten(
        scene,
        |all| {
            let present = triggers.iter().filter(|it| it.can_be_taken_out() && it.is_among(&all));
            let first = Vec::from_iter(present.map(|it| &it.constructs[0]));
            matching(all, &first)
        },
        take_out,
    )
}

/// What the failure of the reduced case `start` needs, if anything can be named. If the compiler has made
/// something `is_undefined`, what goes on to use that is no part of it.
pub fn find<E>(
    start: &Case,
    is_undefined: bool,
    mut trial: impl FnMut(&Case) -> Result<Trial, E>,
) -> Result<Option<ProgramTrigger>, E> {
    // An operator can be tried on other types only where it stands in an expression.
    let compound = Construct::named(Rank::Rare, COMPOUND);
    let expanded =
        rewritten(&start.scene, |all| matching(all, &[&compound]), expand).map(Case::new);
    let start = match &expanded {
        Some(case) if trial(case)? == Trial::Fails => case,
        _ => start,
    };
    let mut attempt = |construct: &Construct, change: Rewrite| {
        let scene = rewritten(&start.scene, |all| matching(all, &[construct]), change);
        scene.map_or(Ok(Trial::Unclear), |it| trial(&Case::new(it)))
    };
    let mut needed = BTreeSet::<Construct>::new();
    for mut construct in suspects(&start.scene, is_undefined) {
        let is_outranked = construct.rank == Rank::Plumbing
            && needed.first().is_some_and(|it| it.rank < Rank::Plumbing);
        let has_rare = needed.iter().any(|it| it.rank == Rank::Rare && *it != compound);
        if needed.len() == MAX_CONSTRUCTS || is_outranked || is_undefined && has_rare {
            break;
        }
        // Beside something rare, an ordinary operator only carries the wrong value.
        if construct.rank == Rank::Common && has_rare {
            continue;
        }
        if construct.rank <= Rank::Common && attempt(&construct, &take_out)? == Trial::Fails {
            continue;
        }
        if construct.rank <= Rank::Common && construct.phase.is_some() {
            let is_carrier = is_carrier(&construct, &mut attempt)?;
            if is_carrier && !needed.is_empty() {
                continue;
            }
            construct = generalised(construct, &mut attempt)?;
            if is_carrier {
                construct = construct.as_carrier();
            }
        }
        needed.insert(construct);
    }
    // What can be taken out says all that a carrier would.
    if needed.first().is_some_and(|it| it.rank <= Rank::Common) {
        needed.retain(|it| !it.is_carrier());
    }
    Ok((!needed.is_empty()).then(|| ProgramTrigger { constructs: needed.into_iter().collect() }))
}

type Rewrite<'r> = &'r dyn Fn(Site, &mut Edit) -> Option<()>;

/// The constructs of `scene`, each once, in the order in which they are tried.
fn suspects(scene: &Scene, is_undefined: bool) -> Vec<Construct> {
    let mut all = Vec::new();
    for (_, draft) in drafts(scene) {
        let mut own = constructs(&draft);
        // An operand comes before what uses it.
        own.sort_by_cached_key(|(site, it)| {
            (it.rank, is_undefined.then(|| site.part.expressions().len()), it.name.clone())
        });
        all.extend(own.into_iter().map(|it| it.1));
    }
    let mut seen = BTreeSet::new();
    all.retain(|it| seen.insert(it.name.clone()));
    all
}

/// Whether the case fails with other operators in the place of `construct` too.
fn is_carrier<E>(
    construct: &Construct,
    attempt: &mut impl FnMut(&Construct, Rewrite) -> Result<Trial, E>,
) -> Result<bool, E> {
    let mut failing = 0;
    for operator in construct.substitutes() {
        let change = |site: Site, edit: &mut Edit| with_operator(operator, site, edit);
        if failing < SUBSTITUTES && attempt(construct, &change)? == Trial::Fails {
            failing += 1;
        }
    }
    Ok(failing == SUBSTITUTES)
}

/// `construct` without the shape, the phase and the type that the failure does not need.
fn generalised<E>(
    mut construct: Construct,
    attempt: &mut impl FnMut(&Construct, Rewrite) -> Result<Trial, E>,
) -> Result<Construct, E> {
    let is_any_shape =
        construct.shape.is_some() && attempt(&construct, &on_scalars)? == Trial::Fails;
    let is_any_phase = construct.phase.as_ref().is_some_and(|it| it != AT_RUN_TIME)
        && attempt(&construct, &at_run_time)? == Trial::Fails;
    if attempt(&construct, &on_other_type)? == Trial::Fails {
        let family = |it: String| if it.starts_with('f') { "floats" } else { "integers" };
        construct.of = construct.of.map(|it| family(it).to_owned());
    }
    construct.shape.take_if(|_| is_any_shape);
    construct.phase.take_if(|_| is_any_phase);
    Ok(construct)
}
