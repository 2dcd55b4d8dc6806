//! How fast programs are made and judged, in CPU time, and how much of their outputs is constrained.
//!
//! `cargo bench --features internals --bench programs`

use std::time::Duration;

use cpu_time::ThreadTime;
use isoshade::internals::{Case, Choices, Mutator, Settings, ShaderId, program};

const PROGRAMS: u64 = 3000;

/// The number of lines that count as "about 100".
const LINES: std::ops::RangeInclusive<usize> = 90..=110;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = ThreadTime::now();
    let result = work();
    *total += start.elapsed();
    result
}

fn main() {
    let (mut rows, mut written, mut constrained, mut unjudged) = (Vec::new(), 0, 0, 0);
    for seed in 0..PROGRAMS {
        let (choices, mut times) = (&mut Choices::seeded("bench", &[seed]), [Duration::ZERO; 3]);
        let scene = timed(&mut times[0], || {
            program::synthesise(&Default::default(), &Default::default(), choices).scene
        });
        let case = timed(&mut times[1], || Case::new(scene));
        let shader = &case.scene[ShaderId(0)];
        let settings = Settings::default().sized(choices);
        timed(&mut times[2], || {
            program::Reference::new(shader).expect("it has source").make(&settings, choices)
        });
        match case.standard.as_ref().map(|it| it.constrained()) {
            Ok(it) => (written, constrained) = (written + it.written, constrained + it.constrained),
            Err(_) => unjudged += 1,
        }
        let text = shader.source.as_ref().expect("it has source").as_str();
        rows.push((text.lines().filter(|it| !it.trim().is_empty()).count(), times));
    }
    rows.sort();
    println!("the judge has no result for {unjudged} of {PROGRAMS} programs");
    println!("the median program has {} lines", rows[rows.len() / 2].0);
    println!(
        "{:.1}% of the written components are constrained",
        100.0 * constrained as f64 / written as f64
    );
    for (name, lines) in [("all", 0..=usize::MAX), ("of about 100 lines", LINES)] {
        let own = Vec::from_iter(rows.iter().filter(|it| lines.contains(&it.0)));
        let [making, judging, transforming] =
            [0, 1, 2].map(|at| own.iter().map(|it| it.1[at]).sum::<Duration>() / own.len() as u32);
        println!(
            "{} programs, {name}: on average {making:.2?} to make, {judging:.2?} to judge, and {transforming:.2?} for a variant",
            own.len()
        );
    }
}
