//! What one maker has come to, over all the seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use isoshade::internals::{Binary, Signature, assembly, instructions};

use crate::makers::Maker;
use crate::race::Heat;

pub fn print(maker: Maker, heats: &[Heat]) {
    let row = |name: &str, figure: fn(&Heat) -> usize| {
        let figures = Vec::from_iter(heats.iter().map(figure));
        println!("  {name}: {figures:?}");
    };
    println!("\n{}, for each seed", maker.name());
    row("CPU seconds in all", |it| it.total.as_secs() as usize);
    row("of those, in triage", |it| it.triage.as_secs() as usize);
    row("transformations per CPU second", |it| {
        (it.transformations as f64 / it.making.as_secs_f64()) as usize
    });
    row("variants", |it| it.variants);
    row("not made, or undefined", |it| it.duds);
    row("runs", |it| it.runs);
    row("unsupported", |it| it.unsupported);
    row("failures", |it| it.failures);
    row("buckets", |it| it.buckets.len());
    row("median instructions after reduction", |it| {
        let mut sizes = Vec::from_iter(it.buckets.values().flatten().filter_map(instructions));
        sizes.sort();
        sizes.get(sizes.len() / 2).copied().unwrap_or_default()
    });
    for (bucket, smallest) in smallest(heats) {
        let marks = heats.iter().map(|it| if it.buckets.contains_key(bucket) { 'x' } else { '.' });
        let size = smallest.and_then(instructions).map_or("-".to_owned(), |it| it.to_string());
        println!("  {} {size:>5} {} {bucket}", String::from_iter(marks), bucket.id());
    }
}

/// Writes the smallest module of each bucket into `folder`.
pub fn save(folder: &Path, heats: &[Heat]) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut all = smallest(heats).into_iter().filter_map(|(bucket, it)| Some((bucket.id(), it?)));
    all.try_for_each(|(id, it)| std::fs::write(folder.join(id + ".spvasm"), assembly(it)))
}

fn smallest(heats: &[Heat]) -> BTreeMap<&Signature, Option<&Binary>> {
    let buckets = BTreeSet::from_iter(heats.iter().flat_map(|it| it.buckets.keys()));
    let of = |bucket| {
        let modules = heats.iter().filter_map(|it| it.buckets.get(bucket)?.as_ref());
        modules.min_by_key(|it| it.words().len())
    };
    buckets.into_iter().map(|bucket| (bucket, of(bucket))).collect()
}
