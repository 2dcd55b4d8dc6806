//! Every built-in reference is fit to be one.

use std::collections::BTreeSet;

use isoshade_judge::{Options, judge};
use isoshade_scene::load::Input;
use isoshade_scene::{Shader, Stage, corpus, reflect};
use isoshade_targets::compiler::naga;
use isoshade_tools::Validity;

fn references() -> Vec<(String, Shader)> {
    let bare = corpus::corpus().unwrap().into_iter().map(|loaded| match loaded.input {
        Input::Bare(shader) => (loaded.name, shader),
        Input::Script(_) => panic!("{} is a script", loaded.name),
    });
    bare.collect()
}

#[test]
fn the_table_lists_every_reference() {
    let references = references();
    assert!(references.len() >= 40);
    for stage in [Stage::Vertex, Stage::Fragment, Stage::Compute] {
        assert!(references.iter().any(|(_, shader)| shader.stage == stage));
    }
    let rows = include_str!("../corpus/README.md").lines();
    let listed: Vec<_> =
        rows.filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect();
    let names: Vec<_> = references.iter().map(|(name, _)| &name["corpus/".len()..]).collect();
    assert_eq!(listed, names);
}

#[test]
fn references_are_valid() {
    let Some(_) = isoshade_testing::program("spirv-val") else { return };
    for (name, Shader { binary, .. }) in references() {
        let bytes = binary.to_bytes();
        let validity =
            isoshade_tools::validate(&bytes, binary.version().unwrap().vulkan_minor()).unwrap();
        assert_eq!(validity, Validity::Valid, "{name}");
    }
}

#[test]
fn naga_takes_nearly_all_references() {
    let mut refused = references();
    refused.retain(|(_, shader)| naga::round_trip(&shader.binary).is_err());
    let names: Vec<_> = refused.into_iter().map(|(name, _)| name).collect();
    assert!(names.len() <= 2, "{names:?}");
}

#[test]
fn references_are_defined_constrained_and_depend_on_their_inputs() {
    for (name, shader) in references() {
        let outputs = [0, 1, 2, 3, 4, 5, 6, 7].map(|input_set| {
            let name = format!("{name}, input set {input_set}");
            let judgement = judge(&reflect(&shader, input_set).unwrap(), &Options::default())
                .unwrap_or_else(|refusal| panic!("{name}: {refusal}"));
            let (counts, blocks) = (judgement.constrained(), judgement.blocks());
            assert!(counts.constrained * 10 >= counts.written * 9, "{name}: {counts:?}");
            assert!(judgement.max_loop_iterations() < 1000, "{name}");
            assert!(input_set > 0 || blocks.executed * 5 >= blocks.total * 4, "{name}: {blocks:?}");
            judgement.witness()
        });
        let words: BTreeSet<_> = outputs[0].values().flat_map(|data| data.chunks(4)).collect();
        assert!(words.len() >= 4, "{name} is nearly blank");
        // Sets 0 and 2 draw and dispatch alike.
        assert_ne!(outputs[0], outputs[2], "{name}");
    }
}
