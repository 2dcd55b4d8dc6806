//! isoshade against spirv-fuzz, with the same references, targets, judge, triage and CPU time.
//!
//! `cargo bench --features internals --bench peer -- --spirv-fuzz PATH`. It needs Linux, for its clock.

mod clock;
mod field;
mod makers;
mod race;
mod results;
mod triage;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use isoshade::internals::{Config, WORKER};

use self::field::Field;
use self::makers::Maker;

/// Why the benchmark cannot go on.
type Trouble = Box<dyn Error>;

#[derive(Debug, Parser)]
struct Arguments {
    /// The spirv-fuzz program
    #[arg(long, value_name = "PATH")]
    spirv_fuzz: PathBuf,
    /// The CPU time of one maker with one seed, for its tests and their triage
    #[arg(long, default_value = "90s", value_parser = humantime::parse_duration)]
    time: Duration,
    /// The seeds
    #[arg(long, default_value = "1,2,3", value_delimiter = ',')]
    seeds: Vec<u64>,
    /// The makers of variants
    #[arg(long, value_enum, default_values_t = Maker::ALL)]
    maker: Vec<Maker>,
    /// The targets
    #[arg(long, default_values = ["naga+interp", "spirv-opt+interp"])]
    target: Vec<String>,
    /// Where to write the smallest module of each bucket, so that its cause can be read
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn compare(arguments: &Arguments) -> Result<(), Trouble> {
    let mut config = Config::find(None)?;
    config.equip();
    let field = Field::new(&config, &arguments.target, &arguments.spirv_fuzz)?;
    println!("{} references", field.references.len());
    for &maker in &arguments.maker {
        let run = |&seed: &u64| race::run(&field, maker, seed, arguments.time);
        let heats = arguments.seeds.iter().map(run).collect::<Result<Vec<_>, _>>()?;
        results::print(maker, &heats);
        if let Some(folder) = &arguments.out {
            results::save(&folder.join(maker.name()), &heats)?;
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    // A worker is this same program.
    if std::env::args().nth(1).as_deref() == Some(WORKER) {
        return isoshade::main();
    }
    if let Err(trouble) = compare(&Arguments::parse()) {
        eprintln!("error: {trouble}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
