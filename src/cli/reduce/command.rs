//! Reducing a case that the user's own command finds interesting.

use tempfile::TempDir;

use super::Task;
use super::folder::Folder;
use crate::cli::retry;
use crate::cli::status::Error;
use crate::oracle::NoVerdict;
use crate::report::{self, interesting};
use crate::store::{self, Files};
use isoshade_judge::Case;
use isoshade_mutate::reduce::{self, Budget, Demand};
use isoshade_scene::{Language, Scene, amber};
use isoshade_tools::Unavailable;
use isoshade_tools::{CommandLine, Excess, Limits, RunError, system};

/// How a candidate is given to the command.
#[derive(Clone, Copy)]
enum Form {
    Binary,
    Assembly,
    Source,
    Script,
}

impl Form {
    /// The file of a report that has this form.
    fn file(self, scene: &Scene) -> String {
        match self {
            Self::Binary => "minimal.spv".to_owned(),
            Self::Assembly => "minimal.spvasm".to_owned(),
            Self::Source => {
                scene.language().file_name("minimal", scene[report::survivor(scene, "")].stage)
            }
            Self::Script => "test.amber".to_owned(),
        }
    }
}

/// The user's command, with a folder for its candidates.
struct Trial<'t> {
    command: &'t CommandLine,
    form: Form,
    limits: Limits,
    scratch: TempDir,
}

impl Trial<'_> {
    /// What the command has printed on an interesting case; or why the case is not.
    fn ask(&self, Case { scene, .. }: &Case) -> Result<Result<String, String>, NoVerdict> {
        let shader = &scene[report::survivor(scene, "")];
        let contents = match self.form {
            Form::Binary => shader.binary.to_bytes(),
            Form::Assembly => report::assembly(&shader.binary).into(),
            Form::Source => match shader.delivered() {
                Some(Err(what)) => return Ok(Err(format!("isoshade does not print {what}"))),
                text => text.and_then(Result::ok).map(|it| it.bytes).unwrap_or_default(),
            },
            Form::Script => match amber::write(scene, "") {
                Ok(script) => script.into(),
                Err(what) => return Ok(Err(format!("Amber cannot express {what}"))),
            },
        };
        let path = self.scratch.path().join(self.form.file(scene));
        store::write_file(&path, &contents)?;
        let mut command = self.command.command(&[]);
        command.arg(&path);
        match isoshade_tools::run_within(command, Vec::new(), self.limits) {
            Ok(it) if it.status.success() => Ok(Ok(it.log)),
            Ok(it) => Ok(Err(format!("{}\n{}", system::describe_exit(it.status), it.log)
                .trim()
                .to_owned())),
            Err(RunError::Exceeded { excess, .. }) => Ok(Err(match excess {
                Excess::Time(_) => format!("{excess}; see --timeout"),
                Excess::Memory(_) => format!("{excess}; see --memory"),
                Excess::Stopped => excess.to_string(),
            })),
            Err(error) => {
                Err(Unavailable(format!("cannot run `{}`: {error}", self.command)).into())
            }
        }
    }
}

/// Reduces, and gives the files of the report and the number of runs.
pub fn reduce(task: &Task, command: &CommandLine) -> Result<(Files, usize), Error> {
    let Task { arguments, name, start, .. } = task;
    let form = match arguments.file.extension().and_then(|it| it.to_str()) {
        Some("amber") | None if task.is_script => Form::Script,
        _ if start.scene.language() != Language::Spv => Form::Source,
        Some("spvasm") => Form::Assembly,
        _ => Form::Binary,
    };
    let demand = match &start.standard {
        _ if !arguments.defined => Demand::Valid,
        Ok(_) => Demand::Judged,
        Err(why) => return Err(Error::Usage(format!("{name} cannot be kept --defined: {why}"))),
    };
    let trial = || {
        let scratch = TempDir::with_prefix("isoshade-").map_err(Unavailable::from)?;
        Ok::<_, Error>(Trial { command, form, limits: arguments.targets.limits(), scratch })
    };
    let (first, votes) = (trial()?, arguments.votes.get());
    let vote = |case: &Case| retry::until(votes, || first.ask(case), Result::is_ok);
    if let Err(why) = vote(start)? {
        let file = form.file(&start.scene);
        let form = file.rsplit('.').next().unwrap_or_default();
        return Err(Error::Usage(format!("{name}, as a .{form} file, is not interesting: {why}")));
    }

    let mut folder = Folder::open(task, &format!("{command} {demand:?}"))?;
    let resumed = folder.best().filter(|best| matches!(vote(best), Ok(Ok(_))));
    // A user's script may well have files of its own, so it runs alone unless they say otherwise.
    let trials = (0..arguments.jobs.map_or(1, |it| it.get())).map(|_| {
        trial().map(|trial| move |case: &Case| trial.ask(case).map(|answer| answer.is_ok()))
    });
    let mut trials = trials.collect::<Result<Vec<_>, _>>()?;
    let budget = Budget::of(arguments.runs).with_votes(votes).until(task.is_stopped);
    let from = resumed.as_ref().unwrap_or(start);
    let reduced =
        reduce::case(from, (demand, reduce::Vetting::First), budget, &mut trials, |best| {
            Ok(folder.keep(best)?)
        })?;
    let files = interesting::files(&interesting::Reduction {
        command,
        origin: name,
        start: &start.scene,
        best: &reduced.best,
        file: &form.file(&reduced.best.scene),
        log: &vote(&reduced.best)?.unwrap_or_default(),
        is_cut_short: !reduced.is_finished,
    });
    folder.finish(&files)?;
    Ok((files, reduced.runs))
}
