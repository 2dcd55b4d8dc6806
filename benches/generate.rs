//! How fast variants are made, in CPU time, and whether they are worth making.
//!
//! `cargo bench --features internals --bench generate [FILTER]`. The reference is the file that
//! `ISOSHADE_BENCH_REFERENCE` names, or else the corpus's search tree.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use cpu_time::ThreadTime;
use criterion::{Criterion, Throughput};
use isoshade::internals::{
    Choices, Input, Kind, Module, Options, Reference, Settings, Variant, contents, judge, reflect,
    variant,
};

const TRANSFORMATIONS: usize = 850;

/// The module, and the reference with its profile.
fn reference() -> (Module, Reference) {
    let path = std::env::var_os("ISOSHADE_BENCH_REFERENCE");
    let path = PathBuf::from(path.unwrap_or("corpus/search_tree.wgsl".into()));
    let loaded = contents(&path, &std::fs::read(&path).expect("the reference can be read"));
    let Input::Bare(shader) = loaded.expect("it is a shader").remove(0).input else {
        panic!("the reference must be a bare shader");
    };
    let module = shader.binary.decode().expect("it is a module");
    let mut reference = Reference::new(&module).expect("it can be transformed");
    let scene = reflect(&shader, 0).expect("it has a scene");
    let options = Options { profile: scene.subjects().first().copied(), ..Options::default() };
    let judgement = judge(&scene, &options).expect("it can be judged");
    reference.observe(judgement.profile().expect("a profile was asked for"));
    (module, reference)
}

/// One variant, and the CPU time that it took.
fn timed(reference: &Reference, settings: &Settings, seed: u64) -> (Variant, Duration) {
    let start = ThreadTime::now();
    let variant = variant(reference, settings, &mut Choices::seeded("bench", &[seed]));
    (variant, start.elapsed())
}

fn every_kind(transformations: usize) -> Settings {
    Settings { transformations, only: Some(Kind::OF_MODULES.to_vec()), ..Settings::default() }
}

/// Prints what criterion's means hide.
fn describe(name: &str, module: &Module, reference: &Reference, settings: &Settings) {
    let (mut times, mut sizes, mut kinds, mut applied) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for seed in 0..100 {
        let (variant, time) = timed(reference, settings, seed);
        times.push(time);
        sizes.push(variant.module.instructions.len());
        kinds.push(
            variant.transformations.iter().map(|it| it.kind()).collect::<BTreeSet<_>>().len(),
        );
        applied += variant.transformations.len();
    }
    times.sort();
    sizes.sort();
    kinds.sort();
    println!(
        "{name}: {:.0} transformations per CPU second; median {:.2?}, slowest of 100 {:.1} times \
         that; the median variant has {:.1} times the {} instructions, and {} kinds",
        applied as f64 / times.iter().sum::<Duration>().as_secs_f64(),
        times[50],
        times[99].div_duration_f64(times[50]),
        sizes[50] as f64 / module.instructions.len() as f64,
        module.instructions.len(),
        kinds[50],
    );
}

fn main() {
    let (module, reference) = reference();
    // A module ten times the size is grown from the reference.
    let sizes = (1..).map(|step| timed(&reference, &every_kind(step * 50), 0).0.module);
    let large = sizes.take(1000).find(|it| it.instructions.len() >= 10 * module.instructions.len());
    let large = large.expect("variants grow");
    let large_reference = Reference::new(&large).expect("a variant can be transformed");
    let swarm = Settings { transformations: TRANSFORMATIONS, ..Settings::default() };
    let cases = [
        ("every-kind", &module, &reference, every_kind(TRANSFORMATIONS)),
        ("swarm", &module, &reference, swarm),
        ("ten-times-the-transformations", &module, &reference, every_kind(10 * TRANSFORMATIONS)),
        ("ten-times-the-module", &large, &large_reference, every_kind(TRANSFORMATIONS)),
    ];
    for (name, module, reference, settings) in &cases {
        describe(name, module, reference, settings);
    }

    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut group = criterion.benchmark_group("generate");
    for (name, _, reference, settings) in &cases {
        let mut seeds = 0..;
        group.throughput(Throughput::Elements(settings.transformations as u64));
        group.bench_function(*name, |bencher| {
            bencher.iter_custom(|count| {
                let seeds = seeds.by_ref().take(count as usize);
                seeds.map(|seed| timed(reference, settings, seed).1).sum()
            });
        });
    }
    group.finish();
    criterion.final_summary();
}
