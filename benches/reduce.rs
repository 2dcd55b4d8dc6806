//! How far findings of the test compiler's faults are reduced, and in how many runs.
//!
//! `cargo bench --features internals --bench reduce [FINDINGS]`. It needs spirv-val.

use std::collections::BTreeMap;

use isoshade::internals::Study;
use rayon::prelude::*;

fn main() {
    let count = std::env::args().find_map(|it| it.parse().ok()).unwrap_or(8 * Study::FAULTS);
    let study = Study::of_corpus();
    let findings = (0..count).into_par_iter().map(|it| study.finding(it).expect("it is reduced"));
    let findings: Vec<_> = findings.collect();

    println!("{count} findings");
    let column = |name, value: fn(&_) -> usize| {
        let mut all: Vec<_> = findings.iter().map(value).collect();
        all.sort_unstable();
        println!("{name:44} median {:4}, worst {:4}", all[count / 2], all[count - 1]);
    };
    column("variants made to find one", |it| it.tests as usize);
    column("transformations before", |it| it.transformations);
    column("transformations after", |it| it.kinds.len());
    column("instructions between variant and reference", |it| it.distance);
    column("runs for the recipe", |it| it.recipe_runs);
    column("instructions of the minimal module", |it| it.instructions);
    column("runs for the module and the scene", |it| it.module_runs);

    let mut forms = BTreeMap::new();
    for it in &findings {
        *forms.entry((it.fault, it.verdict, &it.operations)).or_insert(0) += 1;
    }
    for ((fault, verdict, operations), count) in forms {
        println!("{count:3} × {fault} ({verdict}): {operations:?}");
    }
}
