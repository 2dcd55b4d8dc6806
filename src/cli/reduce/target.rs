//! Reducing a case that a target fails.

use std::sync::Arc;

use isoshade_judge::Case;
use isoshade_targets::Setup;
use isoshade_tools::Unavailable;

use super::Task;
use super::folder::Folder;
use crate::cli::status::Error;
use crate::cli::{options, retry};
use crate::investigate::{
    Buckets, Conclusion, Failure, Finding, Goal, Investigator, Observer, Origin, Scrutiny,
};
use crate::oracle::{Assessment, NoVerdict, Verdict};
use crate::report::{self, Report};
use crate::store::Files;

/// The runs that a case gets to fail in.
const FIRST_RUNS: usize = 4;

/// Keeps the best case so far in the report's folder, which is taken once the failure is confirmed.
struct Progress<'p> {
    task: &'p Task<'p>,
    folder: Result<Option<Folder>, Error>,
}

impl Observer for Progress<'_> {
    fn begins(&mut self, Finding { failure, .. }: &Finding) -> Result<Option<Case>, NoVerdict> {
        let target = &failure.setup.target;
        let test = format!("{target} {:?} {}", target.compiler(), failure.symptom());
        self.folder = Folder::open(self.task, &test).map(Some);
        match &self.folder {
            Ok(folder) => Ok(folder.as_ref().and_then(Folder::best)),
            Err(refusal) => Err(Unavailable(refusal.to_string()).into()),
        }
    }

    fn improves(&mut self, best: &Case) -> Result<(), Unavailable> {
        self.folder.iter_mut().flatten().try_for_each(|folder| folder.keep(best))
    }
}

/// Reduces, and gives the files of the report and the number of runs.
pub fn reduce(task: &Task) -> Result<(Files, usize), Error> {
    let Task { arguments, name, start, artefact, is_stopped, .. } = task;
    let targets = &arguments.targets;
    let setup =
        artefact.as_ref().map_or_else(|| only_target(targets), |it| Ok(Arc::clone(&it.setup)))?;
    let (testers, buckets) = (targets.testers(), Buckets::default());
    let investigator = Investigator {
        runs: arguments.runs,
        jobs: options::jobs(arguments.jobs),
        is_stopped: *is_stopped,
        others: &|| if arguments.no_others { Vec::new() } else { targets.available() },
        ..Investigator::new(&testers, &buckets, Goal::Report)
    };

    let run = || investigator.run(&setup, start, Scrutiny::Full);
    let assessment = retry::until(FIRST_RUNS, run, |it| it.verdict != Verdict::Pass)?;
    let failure = Failure::new(setup.clone(), start.clone(), assessment);
    let nothing = Error::Usage(format!("{name} {}", no_failure(&failure)));
    if !failure.assessment.verdict.is_failure() {
        return Err(nothing);
    }
    let origin = artefact.iter().flat_map(|it| &it.origin).next();
    let origin = origin.map(|(reference, shader, recipe)| Origin {
        reference,
        shader: *shader,
        recipe,
        adjustment: None,
    });
    let mut progress = Progress { task, folder: Ok(None) };
    let conclusion = investigator.investigate(failure, origin, &mut progress);
    let (Some(folder), Conclusion::New(finding)) = (progress.folder?, conclusion?) else {
        return Err(nothing);
    };

    let mut report = Report::of_case(&finding, start, name, targets.limits());
    if let Some(Origin { reference, shader, recipe, .. }) = origin {
        (report.reference, report.unreduced_length) = (&reference.case, recipe.len());
        report.recipe = reference.recipe(shader, finding.recipe.clone());
    }
    let files = report::files(&report);
    folder.finish(&files)?;
    Ok((files, finding.runs))
}

fn only_target(targets: &options::Targets) -> Result<Arc<Setup>, Error> {
    match &(if targets.are_given() { targets.drawn()? } else { Vec::new() })[..] {
        [only] => Ok(Arc::clone(only)),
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
