//! Quirks: the limits and known faults of single tools that change a verdict or steer generation.
//!
//! A quirk is on for a build of its tool that is within its versions and fails its witness.

mod table;
mod witness;

use std::sync::LazyLock;

use isoshade_scene::Language;
use isoshade_spirv::{Avoid, Feature, Module};
use regex::Regex;

pub use self::table::all;
pub use self::witness::Witness;
use crate::compiler::naga;
use crate::{Compiler, Part, Setup, Step, Target};

/// A limit or a known fault of one tool.
#[derive(Debug)]
pub struct Quirk {
    /// What has the tool inside: names of compilers or executors, or the first word of an adapter's.
    pub tools: &'static [&'static str],
    /// Which of the tool's work has it.
    pub scope: Scope,
    /// The first version that is free of it, if one is known.
    pub fixed_in: Option<&'static str>,
    /// What the tool lacks or gets wrong. It is the detail of an `unsupported` verdict.
    pub reason: &'static str,
    /// What follows from it.
    pub effects: &'static [Effect],
    /// A shader that shows it.
    pub witness: Witness,
}

/// Which of a tool's work has a quirk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Any.
    Whole,
    /// Any, on a shader that was written as SPIR-V.
    FromSpirv,
    /// Its reading of SPIR-V.
    SpirvReader,
    /// Its writing of text.
    TextWriter,
    /// Its writing of this language.
    WriterOf(Language),
    /// Its work with this option.
    WithOption(&'static str),
}

/// What follows from a quirk.
#[derive(Clone, Copy, Debug)]
pub enum Effect {
    /// No variant brings in this feature.
    Lacks(Feature),
    /// Few variants bring in this feature, so that the fault is still reported and hides no other.
    GetsWrong(Feature),
    /// A refusal with this sign is `unsupported`.
    ExcusesRefusal(Sign),
    /// A wrong output with this sign is `unsupported`.
    ExcusesOutput(Sign),
    /// A product that the validator refuses in these words still means what it says, so a wrong output
    /// of it is reported first.
    HarmlessInvalidity(&'static str),
}

/// How a failure shows that it is a quirk's doing.
#[derive(Clone, Copy, Debug)]
pub enum Sign {
    /// Its log has this regular expression.
    Says(&'static str),
    /// One of its modules has something.
    Has(fn(&Module) -> bool),
    /// One of its invocations takes more loop iterations than this.
    LoopsOver(u64),
}

/// A quirk of a tool that a target has.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// The quirk.
    pub quirk: &'static Quirk,
    /// The part that the tool works for.
    pub part: Part,
    /// Whether the tool is linked into isoshade, so that its tests have run the witness on this build.
    pub is_certain: bool,
}

impl Setup {
    /// The quirks that its tools have by their versions.
    pub fn quirks(&self) -> Vec<Candidate> {
        let mut all = Vec::new();
        let mut add = |part, name: &str, version: &str, compiler: Option<&dyn Compiler>| {
            let is_certain =
                self.target.launcher.is_none() && compiler.is_some_and(|it| it.files().is_empty());
            let is_its = |it: &&Quirk| {
                it.tools.contains(&name)
                    && it.scope.holds(compiler, self.target.language)
                    && it.is_in(version)
            };
            all.extend(table::all().filter(is_its).map(|quirk| Candidate {
                quirk,
                part,
                is_certain,
            }));
        };
        for hop in self.target.route().unwrap_or_default() {
            add(hop.part, hop.compiler.name(), self.version_of(&hop), Some(&*hop.compiler));
        }
        // An inner compiler that is not linked in has its quirks under the executor's name.
        let inner = self.target.executor.inner_steps().into_iter();
        for step in inner.filter(|it| it.compiler.files().is_empty()) {
            let version = step.compiler.version(&step.settings).unwrap_or_default();
            let language =
                if self.target.hands_text_on() { self.target.language } else { Language::Spv };
            let compiler = step.compiler.reading(language).unwrap_or(step.compiler);
            add(Part::Executor, &step.name, &version, Some(&*compiler));
        }
        if let Some(adapter) = &self.adapter {
            add(Part::Executor, &self.target.executor.name(), "", None);
            let name = adapter.name.split(' ').next().unwrap_or_default();
            add(Part::Executor, name, adapter.driver.rsplit("Mesa ").next().unwrap_or(""), None);
        }
        all
    }

    /// Whether it takes all that its device does, of what transformations bring in.
    pub fn is_free_of_limits(&self) -> bool {
        let steers = |effect: &Effect| match effect {
            Effect::Lacks(it) | Effect::GetsWrong(it) => !Feature::OF_REFERENCES.contains(it),
            _ => false,
        };
        !self.quirks().iter().flat_map(|it| it.quirk.effects).any(steers)
    }

    /// What variants must leave out for the target and its adapter, by the quirks that are `on`.
    pub fn avoid(&self, on: impl Fn(&Candidate) -> bool) -> Avoid {
        let is_narrow = self.adapter.as_ref().is_some_and(|it| !it.has_other_widths);
        let mut all = Avoid::without(is_narrow.then_some(Feature::OtherWidths).as_slice());
        if self.target.loosens_floats() {
            // Few of these survive a route through another language.
            all.always.extend([Feature::Subgroups, Feature::FreeLayout]);
            all.always.extend(Feature::OF_REFERENCES);
        }
        for candidate in self.quirks() {
            let mut own = Avoid::default();
            for effect in candidate.quirk.effects {
                match *effect {
                    Effect::Lacks(feature) => own.always.push(feature),
                    Effect::GetsWrong(feature) => own.mostly.push(feature),
                    _ => {}
                }
            }
            if own != Avoid::default() && on(&candidate) {
                all = all.with(&own);
            }
        }
        all
    }
}

/// What variants must leave out for the built-in naga's reader.
pub fn avoided_by_naga() -> Avoid {
    let target = Target::judging(vec![Step::new(naga::writer(Language::Spv))]);
    Setup::unprobed(target).avoid(|_| true)
}

impl Scope {
    fn holds(self, compiler: Option<&dyn Compiler>, written_in: Language) -> bool {
        match self {
            Self::Whole => true,
            Self::FromSpirv => written_in == Language::Spv,
            Self::SpirvReader => compiler.is_some_and(|it| it.input() == Language::Spv),
            Self::TextWriter => compiler.is_some_and(|it| it.output() != Language::Spv),
            Self::WriterOf(language) => compiler.is_some_and(|it| it.output() == language),
            Self::WithOption(name) => compiler.and_then(|it| it.option()).as_deref() == Some(name),
        }
    }
}

impl Quirk {
    /// Whether a tool that describes itself as `version` may have it.
    fn is_in(&self, version: &str) -> bool {
        self.fixed_in.and_then(numbers).zip(numbers(version)).is_none_or(|(fixed, it)| it < fixed)
    }
}

/// The first dotted number in `text`.
fn numbers(text: &str) -> Option<Vec<u64>> {
    static DOTTED: LazyLock<Regex> = LazyLock::new(|| isoshade_tools::pattern(r"\d+(?:\.\d+)+"));
    DOTTED.find(text)?.as_str().split('.').map(|it| it.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quirk_is_off_from_the_version_that_fixes_it() {
        let quirk = all().find(|it| it.tools == ["llvmpipe"]).unwrap();
        for (version, expected) in
            [("22.3.6 (LLVM 15.0.6)", true), ("26.2.3 (LLVM 21.1.8)", false), ("a git build", true)]
        {
            assert_eq!(quirk.is_in(version), expected, "{version}");
        }
    }
}
