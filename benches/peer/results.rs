//! What one side has come to, over all the seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use isoshade::internals::{Shader, Signature, assembly};

use crate::race::Heat;

pub fn print(side: &str, heats: &[Heat]) {
    let row = |name: &str, figure: fn(&Heat) -> usize| {
        let figures = Vec::from_iter(heats.iter().map(figure));
        println!("  {name}: {figures:?}");
    };
    println!("\n{side}, for each seed");
    row("CPU seconds before triage", |it| it.time.as_secs() as usize);
    row("shaders", |it| it.shaders);
    row("not made, or not fit", |it| it.duds);
    row("failures that went to triage", |it| it.failures);
    row("buckets", |it| it.buckets.len());
    for bucket in smallest(heats).into_keys() {
        let marks = heats.iter().map(|it| if it.buckets.contains_key(bucket) { 'x' } else { '.' });
        println!("  {} {} {bucket}", String::from_iter(marks), bucket.id());
    }
}

/// Writes the smallest shader of each bucket into `folder`.
pub fn save(folder: &Path, heats: &[Heat]) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut all = smallest(heats).into_iter().filter_map(|(bucket, it)| Some((bucket.id(), it?)));
    all.try_for_each(|(id, shader)| match &shader.source {
        Some(text) => std::fs::write(folder.join(id + ".wgsl"), &*text.as_str()),
        None => std::fs::write(folder.join(id + ".spvasm"), assembly(&shader.binary)),
    })
}

fn smallest(heats: &[Heat]) -> BTreeMap<&Signature, Option<&Shader>> {
    let buckets = BTreeSet::from_iter(heats.iter().flat_map(|it| it.buckets.keys()));
    let of = |bucket| {
        let shaders = heats.iter().filter_map(|it| it.buckets.get(bucket)?.as_ref());
        shaders.min_by_key(|it| it.binary.words().len())
    };
    buckets.into_iter().map(|bucket| (bucket, of(bucket))).collect()
}
