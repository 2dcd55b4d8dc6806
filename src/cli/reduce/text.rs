//! Reducing a file on which its front end fails.

use isoshade_mutate::reduce::Budget;
use isoshade_scene::load::FrontEndFailure;
use isoshade_tools::Unavailable;

use super::Arguments;
use crate::cli::options;
use crate::cli::status::Error;
use crate::investigate::text;
use crate::report;
use crate::store::{Files, OutFolder};

/// Reduces, and gives the files of the report and the number of runs.
pub fn reduce(
    arguments: &Arguments,
    failure: &FrontEndFailure,
    is_stopped: &(dyn Fn() -> bool + Sync),
) -> Result<(Files, usize), Error> {
    let (file, mut folder) =
        (arguments.file.display().to_string(), OutFolder::open(&arguments.out, Vec::new));
    // A file of the user's in the way is found before the work is done.
    report::front_end::files(&file, failure, None)
        .1
        .iter()
        .try_for_each(|(name, _)| folder.check(name))?;
    let budget = Budget::of(arguments.runs).until(is_stopped);
    let reduced = text::reduce(&arguments.file, failure, budget, options::jobs(arguments.jobs))?;
    let (_, files) = report::front_end::files(&file, failure, Some(&reduced));
    folder.write(&files).map_err(|error| Unavailable(error.to_string()))?;
    Ok((files, reduced.runs))
}
