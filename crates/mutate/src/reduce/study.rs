//! Reducing findings of the test compiler's faults, to measure how well that goes.
//!
//! The compiler runs in this process, and the judge is the executor.

#[path = "../../../../tests/compilers/faults/mod.rs"]
pub mod faults;

use std::collections::BTreeSet;

use super::{Budget, Demand, case, recipe};
use crate::generate::{Settings, variant};
use crate::transform::{Kind, Reference};
use faults::Effect;
use isoshade_choices::Choices;
use isoshade_judge::Case;
use isoshade_judge::{Options, Refusal, Relation};
use isoshade_scene::corpus::corpus;
use isoshade_scene::{Scene, ShaderId};

type Error = Box<dyn std::error::Error + Send + Sync>;

/// What reduction made of one finding.
#[derive(Debug)]
pub struct Finding {
    pub fault: &'static str,
    pub verdict: &'static str,
    /// How many variants were made to find it.
    pub tests: u64,
    /// The length of the recipe before it was reduced.
    pub transformations: usize,
    pub kinds: Vec<Kind>,
    pub recipe_runs: usize,
    /// By how many instructions the variant differs in length from its reference.
    pub distance: usize,
    /// The smallest case, and the instructions of its shader.
    pub minimal: Scene,
    pub instructions: usize,
    pub operations: BTreeSet<String>,
    pub module_runs: usize,
}

/// The corpus, ready to be transformed.
pub struct Study(Vec<(Case, ShaderId, Reference)>);

/// The most runs for a recipe, and for a module.
const RUNS: usize = 5000;

/// Whether the fault shows on `case`.
fn shows(effect: &Effect, case: &Case) -> bool {
    let mut product = case.scene.clone();
    for id in case.scene.subjects() {
        let mut module = faults::module::Module::decode(product[id].binary.words());
        if effect.apply(&mut module).is_err() {
            return true;
        }
        product[id].binary = module.encode().into();
    }
    let (Effect::Mismatch(..), Ok(expected), true) =
        (effect, &case.standard, product != case.scene)
    else {
        return matches!(effect, Effect::InvalidOutput(_)) && product != case.scene;
    };
    // A product that does not end is of no use here, so it gets little fuel.
    match isoshade_judge::judge(&product, &Options { fuel: 1 << 18, ..Options::default() }) {
        Ok(actual) => matches!(isoshade_judge::compare(expected, &actual), Relation::Broken(_)),
        Err(refusal) => matches!(refusal, Refusal::Undefined(_)),
    }
}

impl Study {
    /// The number of faults.
    pub const FAULTS: usize = faults::FAULTS.len();

    pub fn of_corpus() -> Self {
        let each = corpus().into_iter().flatten().filter_map(|loaded| {
            let case = Case::of(&loaded.input).ok()?;
            let shader = *case.scene.subjects().first()?;
            let mut reference = Reference::new(&case.scene[shader].binary.decode().ok()?).ok()?;
            let options = Options { profile: Some(shader), ..Options::default() };
            reference.observe(isoshade_judge::judge(&case.scene, &options).ok()?.profile()?);
            Some((case, shader, reference))
        });
        Self(each.collect())
    }

    /// The faults that a reference sets off as it is.
    pub fn shown_by_references(&self) -> Vec<&'static str> {
        let shown = faults::FAULTS
            .iter()
            .filter(|(_, effect)| self.0.iter().any(|it| shows(effect, &it.0)));
        shown.map(|(name, _)| *name).collect()
    }

    /// Finds and reduces the finding with this number. The faults take turns.
    pub fn finding(&self, number: usize) -> Result<Finding, Error> {
        let (fault, effect) = &faults::FAULTS[number % Self::FAULTS];
        let is_mismatch = matches!(effect, Effect::Mismatch(..));
        let mut tests = 0;
        loop {
            tests += 1;
            let mut choices = Choices::seeded("study", &[number as u64, tests]);
            let (original, shader, reference) = &self.0[choices.below(self.0.len())];
            let settings =
                Settings { transformations: choices.between(200, 400), ..Settings::default() };
            let made = variant(reference, &settings, &mut choices);
            let fails = |module: &isoshade_spirv::Module| {
                Ok::<_, Error>(match is_mismatch {
                    true => shows(
                        effect,
                        &original.variant(
                            *shader,
                            original.scene[*shader].with_binary(module.encode()),
                        )?,
                    ),
                    false => shows(
                        effect,
                        &Case {
                            scene: original.scene.with_binary(*shader, module.encode()),
                            standard: Err(Refusal::OutOfFuel),
                        },
                    ),
                })
            };
            if made.transformations.len() < 200 || !fails(&made.module)? {
                continue;
            }
            let kept = recipe(reference, &made.transformations, Budget::of(RUNS), fails)?;
            let module = reference.replay(&kept.best).module;
            let start =
                original.variant(*shader, original.scene[*shader].with_binary(module.encode()))?;
            let demand = if is_mismatch { Demand::Judged } else { Demand::Defined };
            let trial = |case: &Case| Ok::<_, Error>(shows(effect, case));
            let reduced = case(
                &start,
                (demand, super::Vetting::First),
                Budget::of(RUNS),
                &mut [trial],
                |_| Ok(()),
            )?;
            let minimal = reduced.best.scene;
            let smallest = minimal[minimal.subjects()[0]].binary.decode()?;
            return Ok(Finding {
                fault,
                verdict: effect.verdict(),
                tests,
                transformations: made.transformations.len(),
                kinds: kept.best.iter().map(|it| it.kind()).collect(),
                recipe_runs: kept.runs,
                distance: module
                    .instructions
                    .len()
                    .abs_diff(reference.replay(&[]).module.instructions.len()),
                minimal,
                instructions: smallest.instructions.len(),
                operations: operation_names(&smallest),
                module_runs: reduced.runs,
            });
        }
    }
}

/// What `module` does besides carrying values about, such as `OpIAdd` or `Fract`.
pub(super) fn operation_names(module: &isoshade_spirv::Module) -> BTreeSet<String> {
    let name = |inst: &isoshade_spirv::Instruction| {
        let function = inst.word_at(1).filter(|_| inst.op == isoshade_spirv::Op::ExtInst);
        let function = function.and_then(isoshade_spirv::GlslStd450Op::from_u32);
        function.map_or_else(|| format!("Op{:?}", inst.op), |it| format!("{it:?}"))
    };
    super::operations::operations(module).map(name).collect()
}
