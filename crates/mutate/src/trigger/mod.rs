//! Finding by experiment what sets off a compiler's bug, and taking that out of other shaders.
//!
//! `docs/causes.md` has the method.

mod family;
mod forms;
mod hints;
mod of_modules;
mod operands;
mod operation;
mod property;
mod rewrite;
mod rule;
mod search;
#[cfg(test)]
mod tests;
mod width;

use std::fmt;

use isoshade_judge::Case;
use isoshade_scene::{Language, Scene};
use serde::{Deserialize, Serialize};

use self::of_modules::ModuleTrigger;
pub use self::search::Trial;
use crate::program::trigger::{self as of_programs, ProgramTrigger};

/// What a failure goes away without.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Trigger {
    /// Something in SPIR-V.
    OfModule(ModuleTrigger),
    /// Something in source text.
    OfProgram(ProgramTrigger),
}

impl Trigger {
    /// The trigger that every instruction matches whose opcode, or function of `GLSL.std.450`, has `name`.
    pub fn of_operation(name: &str) -> Option<Self> {
        let operation = name.to_owned().try_into().ok()?;
        Some(Self::OfModule(ModuleTrigger {
            operation,
            with: Default::default(),
            is_family: false,
        }))
    }

    /// The feature of SPIR-V without which generation seldom makes a site.
    pub fn feature(&self) -> Option<isoshade_spirv::Feature> {
        if let Self::OfModule(it) = self { it.feature() } else { None }
    }

    /// The place in a specification that says what the construct must do.
    pub fn rule(&self) -> String {
        match self {
            Self::OfModule(it) => rule::of_module(it),
            Self::OfProgram(it) => rule::of_program(it.name()),
        }
    }

    /// Whether a shader under test has a matching site.
    pub fn is_in(&self, scene: &Scene) -> bool {
        match self {
            Self::OfModule(it) => it.is_in(scene),
            Self::OfProgram(it) => it.is_in(scene),
        }
    }

    /// Whether its sites can be taken out of any shader, so that a failure can be asked whether it needs them.
    pub fn can_be_taken_out(&self) -> bool {
        !matches!(self, Self::OfProgram(it) if !it.can_be_taken_out())
    }

    /// The trigger that every site of this one's operation matches.
    pub fn without_properties(&self) -> Self {
        match self {
            Self::OfModule(it) => Self::OfModule(it.without_properties()),
            Self::OfProgram(it) => Self::OfProgram(it.without_properties()),
        }
    }

    /// The scene with a like rewrite at as many sites that do not match: the control experiment.
    /// `None` if there is no such site. A program has none, since its rewrites need not keep its meaning.
    pub fn rewritten_elsewhere(&self, scene: &Scene) -> Option<Scene> {
        if let Self::OfModule(it) = self { it.rewritten_elsewhere(scene) } else { None }
    }

    /// Whether both are taken for one bug, if their failures are alike.
    pub fn is_form_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::OfModule(a), Self::OfModule(b)) if a.shares_a_library_fault(b) => true,
            _ => self == other,
        }
    }

    /// Whether both look like one bug, should their failures differ in blame, verdict or details.
    pub fn resembles(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::OfModule(a), Self::OfModule(b)) => a.resembles(b),
            (Self::OfProgram(a), Self::OfProgram(b)) => a.resembles(b),
            _ => false,
        }
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OfModule(it) => it.fmt(f),
            Self::OfProgram(it) => it.fmt(f),
        }
    }
}

/// What the failure of the small case `start` goes away without, if anything. `trial` runs a case.
/// The failure `is_undefined` if a compiler has made a result or behaviour undefined.
pub fn find<E>(
    start: &Case,
    is_undefined: bool,
    trial: impl FnMut(&Case) -> Result<Trial, E>,
) -> Result<Option<Trigger>, E> {
    Ok(match start.scene.language() {
        Language::Spv => search::find(start, trial)?.map(Trigger::OfModule),
        _ => of_programs::find(start, is_undefined, trial)?.map(Trigger::OfProgram),
    })
}

/// The scene with every site that matches any of `triggers` taken out. `None` if no such site can be.
pub fn without(triggers: &[&Trigger], scene: &Scene) -> Option<Scene> {
    taken_out(triggers, scene, of_modules::without)
}

/// The same at less cost, for a test. A few of the sites that the rewrites bring in may be left.
pub fn mostly_without(triggers: &[&Trigger], scene: &Scene) -> Option<Scene> {
    taken_out(triggers, scene, of_modules::mostly_without)
}

fn taken_out(
    triggers: &[&Trigger],
    scene: &Scene,
    of_module: fn(&[&ModuleTrigger], &Scene) -> Option<Scene>,
) -> Option<Scene> {
    let (mut modules, mut programs) = (Vec::new(), Vec::new());
    for trigger in triggers {
        match trigger {
            Trigger::OfModule(it) => modules.push(it),
            Trigger::OfProgram(it) => programs.push(it),
        }
    }
    match scene.language() {
        Language::Spv if !modules.is_empty() => of_module(&modules, scene),
        _ if !programs.is_empty() => of_programs::without(&programs, scene),
        _ => None,
    }
}
