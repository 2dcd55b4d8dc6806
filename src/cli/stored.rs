//! The target of a stored report. A report is data from a stranger, so it gets to run only what this
//! user's own command line or configuration names.

use std::sync::Arc;

use isoshade_targets::{Driver, Setup};
use isoshade_tools::{GivenLimits, Limits, Unavailable};
use shell_words::quote;

use super::status::Error;
use super::{config, options};
use crate::oracle::Verdict;
use crate::report::portable;
use crate::store::StoredReport;

/// A report's own target, and the limits to run it under.
pub enum OwnTarget {
    /// It may run.
    Allowed(Arc<Setup>, Limits),
    /// It may not: what the report asks for, and the words that would allow it.
    Withheld(String),
}

/// The limits that the user has given; or else the report's own, with no more memory than usual.
pub fn limits(report: &StoredReport) -> Limits {
    let (usual, own) = (Limits::default(), &report.json["limits"]);
    let time =
        own["seconds"].as_f64().and_then(|it| std::time::Duration::try_from_secs_f64(it).ok());
    let memory = own["bytes"].as_u64().unwrap_or(usual.memory).min(usual.memory);
    GivenLimits::installed()
        .or(Limits { time: time.filter(|it| !it.is_zero()).unwrap_or(usual.time), memory })
}

pub fn own_target(report: &StoredReport, targets: &options::Targets) -> Result<OwnTarget, Error> {
    let withheld = |what: &str, words: String| {
        Ok(OwnTarget::Withheld(format!("the report asks for {what}; to allow that, give {words}")))
    };
    if let Some(line) = report.compiler.as_deref().filter(|_| !targets.has_compiler()) {
        let line = portable::restore(line, quote);
        return withheld("a command to be run", format!("--compiler {}", quote(&line)));
    }
    let name = portable::restore(&report.target, |it| it.into());
    let (target, by_name) = (targets.parse(&name)?, format!("--target {}", quote(&name)));
    if let Driver::Manifest(path) = &target.driver
        && !config().catalogue.has_manifest(path)
    {
        return withheld("a driver to be loaded", by_name);
    }
    let setup = targets.setup(target)?;
    let variables = setup.lacking_of(&report.environment);
    if !variables.is_empty() {
        let each = variables.iter().map(|(name, value)| format!("{name}={}", quote(value)));
        let words = format!("{} before the command", Vec::from_iter(each).join(" "));
        return withheld("a driver's variables to be set", words);
    }
    if setup.hardware().is_some() && [Verdict::Hang, Verdict::DeviceLost].contains(&report.failure)
    {
        return withheld("a run that may reset a device", by_name);
    }
    let limits = limits(report);
    let asked = report.json["limits"]["bytes"].as_u64().filter(|&it| it > limits.memory);
    if let Some(bytes) = asked.filter(|_| GivenLimits::installed().memory.is_none()) {
        return withheld("more memory", format!("--memory {}", bytes >> 20));
    }

    // Another driver under the same name would pass, and make the bug look fixed.
    let executor = setup.blamed_executor();
    let family = |name: &str| name.split(':').next().map(str::to_owned);
    match report.signature.blame().filter(|&it| family(it) == family(&executor) && it != executor) {
        Some(blamed) => Err(Unavailable(format!(
            "the report is on {blamed}, but {} is {executor} here; name it with --target",
            report.target
        ))
        .into()),
        None => Ok(OwnTarget::Allowed(setup, limits)),
    }
}
