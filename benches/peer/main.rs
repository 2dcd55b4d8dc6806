//! isoshade against another fuzzer, with the same compilers, judge, triage and CPU time.
//!
//! `cargo bench --features internals --bench peer -- spirv-fuzz PATH`. It needs Linux, for its clock.

mod clock;
mod race;
mod results;
mod spirv_fuzz;
mod triage;
mod wgslsmith;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::Parser;
use isoshade::internals::{Case, Choices, Config, Setup, WORKER};

use self::race::{Heat, Race};
use self::spirv_fuzz::SpirvFuzz;
use self::wgslsmith::Wgslsmith;

/// Why the benchmark cannot go on.
type Trouble = Box<dyn Error>;

/// Another fuzzer's maker of shaders.
trait Peer {
    /// A shader with its inputs, unless the maker fails or its shader is not valid.
    fn make(&self, choices: &mut Choices) -> Result<Option<Case>, Trouble>;
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Name {
    SpirvFuzz,
    Wgslsmith,
}

#[derive(Debug, Parser)]
struct Arguments {
    /// The other fuzzer
    peer: Name,
    /// Its program: spirv-fuzz, or wgslsmith's `generator`
    program: PathBuf,
    /// The CPU time of one side with one seed
    #[arg(long, default_value = "2m", value_parser = humantime::parse_duration)]
    time: Duration,
    /// The seeds
    #[arg(long, default_value = "1,2,3", value_delimiter = ',')]
    seeds: Vec<u64>,
    /// The targets [default: naga+interp; and spirv-opt+interp, or for wgslsmith tint+interp]
    #[arg(long)]
    target: Vec<String>,
    /// The languages that isoshade's campaigns test [default: those of any campaign]
    #[arg(long, value_delimiter = ',')]
    language: Vec<String>,
    /// Runs only isoshade's side
    #[arg(long)]
    alone: bool,
    /// Where to write the smallest shader of each bucket, so that its cause can be read
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn compare(arguments: Arguments) -> Result<(), Trouble> {
    let Arguments { peer, program, time, seeds, target: mut names, language, alone, out, .. } =
        arguments;
    let (name, usual) = match peer {
        Name::SpirvFuzz => ("spirv-fuzz", ["naga+interp", "spirv-opt+interp"]),
        Name::Wgslsmith => ("wgslsmith", ["naga+interp", "tint+interp"]),
    };
    if names.is_empty() {
        names.extend(usual.map(str::to_owned));
    }
    let mut config = Config::find(None)?;
    config.equip();
    let probe = |name: &str| -> Result<_, Trouble> {
        Ok(Arc::new(Setup::probe(config.catalogue.target(name, None)?)?))
    };
    let targets = names.iter().map(|it| probe(it)).collect::<Result<Vec<_>, _>>()?;
    let peer: Box<dyn Peer> = match peer {
        Name::SpirvFuzz => Box::new(SpirvFuzz::new(program, &targets)?),
        Name::Wgslsmith => Box::new(Wgslsmith(program)),
    };
    let race = Race { targets, languages: language, time };
    let run = |name: &str, heat: &dyn Fn(u64) -> Result<Heat, Trouble>| -> Result<(), Trouble> {
        let heats = seeds.iter().map(|&seed| heat(seed)).collect::<Result<Vec<_>, _>>()?;
        results::print(name, &heats);
        Ok(out.iter().try_for_each(|folder| results::save(&folder.join(name), &heats))?)
    };
    if !alone {
        run(name, &|seed| race.of_peer(&*peer, seed))?;
    }
    run("isoshade", &|seed| race.of_campaign(seed, &probe))
}

fn main() -> ExitCode {
    // A worker is this same program.
    if std::env::args().nth(1).as_deref() == Some(WORKER) {
        return isoshade::main();
    }
    if let Err(trouble) = compare(Arguments::parse()) {
        eprintln!("error: {trouble}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
