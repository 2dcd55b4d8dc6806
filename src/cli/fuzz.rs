//! `isoshade fuzz`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use super::status::{Error, Status};
use super::{Output, config, interrupt, options, shard, summary};
use crate::campaign::{self, OnChange, Plan, Pool, Source};
use crate::language::LANGUAGES;
use crate::libfuzzer::Harness;
use crate::store::{self, Database, Shard, Store, Total};
use isoshade_mutate::generate::{Excluded, Exclusions};
use isoshade_scene::{Language, corpus};
use isoshade_targets::Step;
use isoshade_targets::compiler::naga;
use isoshade_tools::{Program, counted};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// References: shaders, Amber scripts, or folders of them [default: the built-in corpus, and
    /// synthesised shaders]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Give the targets their shaders in this form; may be repeated [default: each language that a
    /// target's first part reads]
    #[arg(long = "language", value_name = "L", value_parser = options::language())]
    languages: Vec<Language>,
    /// The campaign's folder. A campaign that is there is resumed
    #[arg(long, short, value_name = "DIR", default_value = "isoshade-out")]
    out: PathBuf,
    /// Go on in a folder whose campaign had other references, settings or tools
    #[arg(long)]
    accept_changes: bool,
    /// The same seed gives the same tests [default: the campaign's own, or one from the clock]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this many variants, counting those of earlier runs and of other shards
    #[arg(long, value_name = "N")]
    tests: Option<u64>,
    /// Stop after this long, such as 8h. With neither limit, Ctrl-C stops it
    #[arg(long, value_name = "TIME", value_parser = options::positive_duration)]
    duration: Option<Duration>,
    /// The number of tests that run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Let no finding or known bug steer the tests, presume no bucket, and run each test on every target
    #[arg(long)]
    no_adapt: bool,
    /// Leave these kinds, families or constructs out of the variants and the synthesised shaders
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    exclude: Vec<Excluded>,
    /// Each file is an input of this cargo-fuzz target, and spells out a reference [default: as the
    /// name of a folder in cargo-fuzz's `corpus` or `artifacts` says]
    #[arg(long, value_name = "TARGET")]
    artefact: Option<Harness>,
    /// Count only the failures of cases that pass on this target
    #[arg(long, value_name = "T")]
    baseline: Option<String>,
    /// Stop when a hardware device has been reset this often
    #[arg(long, value_name = "N", default_value_t = options::MAX_RESETS)]
    max_resets: u32,
    /// Run the witnesses of known hangs and lost devices on hardware too, which may reset it
    #[arg(long)]
    hardware_witnesses: bool,
    /// Do not run reduced cases on the other targets that this machine has
    #[arg(long)]
    no_others: bool,
    #[command(flatten)]
    targets: options::Targets,
    #[command(flatten)]
    variants: options::Variants,
    #[command(flatten)]
    shards: shard::Options,
}

pub fn run(arguments: &Arguments, output: Output) -> Result<Status, Error> {
    let started = Instant::now();
    interrupt::catch();
    arguments
        .duration
        .inspect(|it| isoshade_tools::stop::after(it.saturating_add(campaign::LAST_CALL)));
    let shard = arguments.shards.shard(|name| std::env::var(name).ok()).map_err(Error::Usage)?;
    let baseline = arguments.baseline.as_ref().map(|name| arguments.targets.named(name));
    let baseline = baseline.transpose()?;
    if let Some(blind) = baseline.as_ref().filter(|it| !it.target.executor.work().checks_outputs())
    {
        let name = &blind.target;
        isoshade_tools::note(&format!(
            "the baseline {name} gives no outputs, so wrong outputs are only counted"
        ));
    }
    arguments.variants.check(&arguments.languages)?;
    let plan = Plan {
        languages: LANGUAGES.into_iter().filter(|it| arguments.languages.contains(it)).collect(),
        references: references(&arguments.paths, arguments.artefact)?,
        inputs: super::inputs::source(),
        folder: &arguments.out,
        synthesises: arguments.paths.is_empty(),
        targets: arguments.targets.probe(&[Step::new(naga::writer(Language::Spv))])?,
        baseline,
        others: &|| if arguments.no_others { Vec::new() } else { arguments.targets.available() },
        seed: seed(arguments, shard)?,
        shard,
        adapts: !arguments.no_adapt,
        tests: arguments.tests,
        duration: arguments.duration,
        jobs: options::jobs(arguments.jobs),
        generator: arguments.variants.settings(),
        exclusions: Exclusions(arguments.exclude.clone()),
        limits: arguments.targets.limits(),
        max_resets: arguments.max_resets,
        known: &config().known,
        witnesses: config().witnesses(),
        witnesses_may_reset: arguments.hardware_witnesses,
        started,
    };
    let pool = Pool::open(&plan, isoshade_tools::note)?;
    let store = Store::open(&arguments.out)?;
    if let Err(missing) = Program::SpirvVal.command() {
        isoshade_tools::note(&format!(
            "warning: nothing will be validated, and no module reduced: {missing}"
        ));
    }
    let targets: Vec<_> = plan.targets.iter().map(|setup| setup.target.to_string()).collect();
    let (count, Plan { seed, jobs, .. }) = (plan.references.len(), &plan);
    let part = if shard == Shard::WHOLE { String::new() } else { format!(", shard {shard}") };
    let languages =
        Vec::from_iter(plan.languages_in_use().iter().map(ToString::to_string)).join(" and ");
    isoshade_tools::note(&format!(
        "fuzzing {} in {languages} with {}, seed {seed}{part}, {}",
        targets.join(", "),
        counted(count, "reference"),
        counted(*jobs, "job")
    ));

    let on_change = if arguments.accept_changes { OnChange::Accept } else { OnChange::Refuse };
    let end = campaign::run(&plan, &pool, &store, on_change)?;
    let total = Total::of([&end.ledger]);
    if end.ran_dry {
        isoshade_tools::note("the campaign has ended early: no reference is left to transform");
    }
    let status = summary::conclude(&store, &total, Some(plan.seed), &end.buckets, output)?;
    let idle = idle_targets(&plan, &end, &total);
    end.failure.map_or(Ok(()), Err)?;
    let has_run_nothing =
        end.ran_dry && total.findings() == 0 && total.count(&store::Count::OnBaseline) == 0;
    if arguments.targets.are_given() && !idle.is_empty() && (total.retired > 0 || !has_run_nothing)
    {
        return Err(isoshade_tools::Unavailable(format!(
            "no test was taken by {}",
            idle.join(", ")
        ))
        .into());
    }
    if has_run_nothing {
        return Err(Error::Usage(
            "no reference can be transformed and run on any target".to_owned(),
        ));
    }
    Ok(status)
}

/// The targets that have passed no variant and failed nothing, though the shard has tests.
fn idle_targets(plan: &Plan, end: &campaign::End, total: &Total) -> Vec<String> {
    let verdicts = total.verdicts();
    let is_excused = total.count(&store::Count::OnBaseline) > 0;
    let has_worked = |name: &String| {
        let mut own = verdicts.get(&**name).into_iter().flat_map(|counts| counts.keys());
        let mut retired = end.ledger.retired.iter();
        own.any(|&verdict| verdict != crate::oracle::Verdict::Unsupported)
            || end.failed_targets.contains(name)
            || retired
                .any(|((_, target), bucket)| target == name && (bucket.is_some() || is_excused))
    };
    let names = plan.targets.iter().map(|it| it.target.to_string());
    names.filter(|it| plan.turns() != Some(0) && !has_worked(it)).collect()
}

fn seed(arguments: &Arguments, shard: Shard) -> Result<u64, Error> {
    if let Some(seed) = arguments.seed {
        return Ok(seed);
    }
    if store::is_campaign(&arguments.out)
        && let Some(last) = Database::open(&arguments.out)?.parts()?.pop()
    {
        return Ok(last.identity.seed);
    }
    Ok(match shard {
        Shard::WHOLE => {
            SystemTime::UNIX_EPOCH.elapsed().map_or(0, |it| it.as_micros() as u32).into()
        }
        // All the shards must have the same.
        _ => std::env::var("SLURM_ARRAY_JOB_ID").ok().and_then(|it| it.parse().ok()).unwrap_or(0),
    })
}

/// The files of references, by name. None is parsed yet.
fn references(paths: &[PathBuf], harness: Option<Harness>) -> Result<Vec<Source>, Error> {
    if paths.is_empty() {
        return Ok(corpus::with_sources()?.into_iter().map(Source::built_in).collect());
    }
    if let Some(missing) = paths.iter().find(|path| !path.exists()) {
        return Err(Error::Usage(format!(
            "{}: there is no such file or folder",
            missing.display()
        )));
    }
    let (mut files, mut bad, mut plain, mut spelt) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for path in paths {
        let folder = if path.is_dir() { Some(&**path) } else { path.parent() };
        let Some(harness) = harness.or_else(|| Harness::of_folder(folder?)) else {
            plain.push(path.clone());
            continue;
        };
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            let entry = entry.map_err(|error| Error::Usage(error.to_string()))?;
            spelt.extend(entry.path().is_file().then(|| Source::spelt(harness, entry.into_path())));
        }
    }
    if plain.is_empty() && spelt.is_empty() {
        return Err(Error::Usage(format!(
            "{}: libFuzzer has saved no input there",
            paths[0].display()
        )));
    }
    super::inputs::files(&plain)
        .into_iter()
        .for_each(|file| file.map_or_else(|it| bad.push(it), |it| files.push(it)));
    let fatal = if files.is_empty() && spelt.is_empty() { bad.pop() } else { None };
    bad.iter().for_each(|error| isoshade_tools::note(&format!("skipped {error}")));
    files.sort();
    files.dedup();
    fatal.map_or(Ok(files.into_iter().map(Source::file).chain(spelt).collect()), |error| {
        Err(error.into())
    })
}
