//! Where the CPU time of a `naga+interp` test goes, over the whole corpus and in one process.
//!
//! `cargo bench --features internals --bench throughput`

use std::time::Duration;

use cpu_time::ThreadTime;
use isoshade::internals::{
    Change, Choices, Prepared, Settings, avoided_by_naga, corpus, round_trip,
};

const TRANSFORMATIONS: usize = 100;
const VARIANTS_EACH: u32 = 20;
const STAGES: [&str; 3] = ["generate", "naga", "judge the product"];

/// The time that each stage takes for one variant.
fn test(prepared: &Prepared, settings: &Settings, seed: u32) -> Vec<Duration> {
    let mut marks = vec![ThreadTime::now()];
    let mut choices = Choices::seeded("bench", &[seed.into()]);
    let (id, variant) = prepared.variant(settings, &mut choices).expect("it can be transformed");
    let (case, binary) = (&prepared.case, variant.module.encode());
    marks.push(ThreadTime::now());
    let made = std::panic::catch_unwind(|| round_trip(&binary));
    marks.push(ThreadTime::now());
    if let (Ok(Ok(product)), Ok(standard)) = (made, &case.standard) {
        Change::of(standard, &case.scene.with_binary(id, product));
    }
    marks.push(ThreadTime::now());
    marks.windows(2).map(|pair| pair[1].duration_since(pair[0])).collect()
}

fn main() {
    let settings = Settings {
        transformations: TRANSFORMATIONS,
        avoid: avoided_by_naga(),
        ..Settings::default()
    };
    let (mut stages, mut references) = ([Duration::ZERO; STAGES.len()], Vec::new());
    for loaded in corpus().expect("the corpus is tested") {
        let prepared = Prepared::new(&loaded).expect("the corpus is tested");
        let mut own = Duration::ZERO;
        for seed in 0..VARIANTS_EACH {
            for (total, time) in stages.iter_mut().zip(test(&prepared, &settings, seed)) {
                *total += time;
                own += time;
            }
        }
        references.push((own / VARIANTS_EACH, loaded.name));
    }
    let count = VARIANTS_EACH * references.len() as u32;
    for (name, time) in STAGES.iter().zip(stages) {
        println!("{name}: {:.2?}", time / count);
    }
    let all: Duration = stages.iter().sum();
    println!("{:.0} variants per CPU second", f64::from(count) / all.as_secs_f64());
    references.sort();
    for (time, name) in references.iter().rev().take(5) {
        println!("{name}: {time:.2?}");
    }
}
