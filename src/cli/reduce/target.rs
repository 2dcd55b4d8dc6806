//! Reducing a case that a target fails.

use std::sync::Arc;

use super::Task;
use super::folder::Folder;
use crate::cli::status::Error;
use crate::cli::{options, retry};
use crate::oracle::{Assessment, Validation, Verdict};
use crate::report::{self, Finding};
use crate::store::{Errand, Files};
use crate::triage::{Failure, Lab, Machine};
use isoshade_mutate::transform::Recipe;
use isoshade_targets::Setup;

/// The runs that a case gets to fail in.
const FIRST_RUNS: usize = 4;

/// Reduces, and gives the files of the report and the number of runs.
pub fn reduce(task: &Task) -> Result<(Files, usize), Error> {
    let Task { arguments, name, start, .. } = task;
    let targets = &arguments.targets;
    let setup = match &task.artefact {
        Some(artefact) => Arc::clone(&artefact.setup),
        None => only_target(targets)?,
    };
    let machine = Machine::new(targets.limits(), options::MAX_RESETS, None);
    let errand = &Errand::default();
    let lab = Lab {
        machine: &machine,
        errand,
        expected: None,
        baseline: None,
        is_stopped: task.is_stopped,
    };
    let run = || lab.run(&mut machine.seat(Arc::clone(&setup)), start, Validation::Always);
    let assessment = retry::until(FIRST_RUNS, run, |it| it.verdict != Verdict::Pass)?;
    let mut failure = Failure::new(Arc::clone(&setup), start.clone(), assessment);
    if failure.assessment.verdict.is_failure() {
        lab.confirm(&mut failure)?;
        lab.measure(&mut failure)?;
    }
    if !failure.is_confirmed() {
        return Err(Error::Usage(format!("{name} {}", no_failure(&failure))));
    }

    machine.check(&setup)?;

    let test = format!("{} {:?} {}", setup.target, setup.target.compiler(), failure.symptom());
    let mut folder = Folder::open(task, &test)?;
    let resumed = folder.best().map(|best| lab.carry_over(&failure, best)).transpose()?.flatten();
    let budget = (arguments.runs, options::jobs(arguments.jobs));
    let minimal =
        lab.minimise(resumed.as_ref().unwrap_or(&failure), budget, |best| Ok(folder.keep(best)?))?;
    let others = if arguments.no_others { Vec::new() } else { targets.available() };
    let mut dossier =
        lab.conclude(minimal.best.bucket(minimal.is_finished), minimal.best, &others)?;
    dossier.is_cut_short = !minimal.is_finished;
    let Failure { case, assessment, .. } = &dossier.failure;
    let survivor = assessment.culprit.unwrap_or_else(|| report::survivor(&case.scene, ""));
    let shader = report::survivor(&start.scene, &case.scene[survivor].name);
    let empty = Recipe::new(start.scene.fingerprint(), shader, Vec::new());
    let (reference, recipe, unreduced_length) = match &task.artefact {
        Some(it) => (&it.reference.case, &it.recipe, it.unreduced_length),
        None => (start, &empty, 0),
    };
    let files = report::files(&Finding {
        dossier: &dossier,
        limits: targets.limits(),
        baseline: None,
        origin: name,
        reference,
        variant: start,
        recipe,
        unreduced_length,
        test: None,
    });
    folder.finish(&files)?;
    Ok((files, minimal.runs))
}

fn only_target(targets: &options::Targets) -> Result<Arc<Setup>, Error> {
    let examiners = if targets.are_given() { targets.examiners()? } else { Vec::new() };
    match &examiners[..] {
        [only] => Ok(Arc::clone(&only.setup)),
        _ => Err(Error::Usage("give one --target, or --interesting 'CMD'".to_owned())),
    }
}

/// Why there is nothing to reduce.
fn no_failure(Failure { setup, case, assessment, .. }: &Failure) -> String {
    let (target, Assessment { verdict, detail, .. }) = (&setup.target, assessment);
    match (verdict, &case.standard) {
        (Verdict::Pass, Ok(_)) => {
            format!("passes on {target}: its outputs are what the specifications allow")
        }
        (Verdict::Pass, Err(why)) => format!(
            "runs on {target}, and only --interesting can say that its outputs are wrong: {why}"
        ),
        _ if verdict.is_failure() => {
            format!("has failed once on {target}, and not again: {verdict}: {detail}")
        }
        _ => format!("does not fail on {target}: {verdict}: {detail}"),
    }
}
