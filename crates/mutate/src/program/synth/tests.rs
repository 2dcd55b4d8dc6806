use isoshade_judge::Case;
use isoshade_scene::ShaderId;

use super::*;
use crate::Mutator;
use crate::generate::Settings;
use crate::program::Reference;
use crate::program::tests::check_variant;

fn synthesised(seed: u64, lacks: &BTreeSet<Feature>) -> Scene {
    synthesise(&BTreeMap::new(), lacks, &mut Choices::seeded("test", &[seed])).scene
}

#[test]
fn programs_and_their_variants_are_valid_defined_and_constrained() {
    let (mut written, mut constrained, mut stages) = (0, 0, BTreeSet::new());
    for seed in 0..60 {
        let case = Case::new(synthesised(seed, &BTreeSet::new()));
        let shader = &case.scene[ShaderId(0)];
        let text = shader.source.as_ref().unwrap().as_str();
        let share =
            case.standard.as_ref().unwrap_or_else(|why| panic!("{why}\n{text}")).constrained();
        (written, constrained) = (written + share.written, constrained + share.constrained);
        stages.insert(shader.stage.to_string());
        let (variant, _) = Reference::new(shader)
            .unwrap()
            .make(&Settings::default(), &mut Choices::seeded("variant", &[seed]));
        check_variant(&case, ShaderId(0), &variant);
    }
    assert!(constrained * 10 >= written * 9, "{constrained} of {written}");
    assert_eq!(stages.len(), 3);
}

#[test]
fn the_extensions_of_naga_are_used_and_are_constrained() {
    use isoshade_spirv::Capability::*;
    // With these off, no float is only bounded.
    let loose = [Motif::Floats, Motif::Halves, Motif::Approximations, Motif::Derivatives];
    let weights = loose.map(|it| (it, Weight::NEVER)).into();
    let mut wanted = vec![RuntimeDescriptorArray, ShaderNonUniform, AtomicFloat32AddEXT];
    for seed in 0..1000 {
        let choices = &mut Choices::seeded("test", &[seed]);
        let scene = synthesise(&weights, &[Feature::StandardUniformLayout].into(), choices).scene;
        let module = scene[ShaderId(0)].binary.decode().unwrap();
        if wanted.extract_if(.., |it| module.capabilities().any(|own| own == *it)).count() == 0 {
            continue;
        }
        let case = Case::new(scene);
        let counts = case.standard.as_ref().unwrap().constrained();
        assert_eq!(counts.constrained, counts.written, "seed {seed}");
        assert_eq!(crate::transform::testing::complaint(&module), None, "seed {seed}");
        let reference = Reference::new(&case.scene[ShaderId(0)]).unwrap();
        check_variant(&case, ShaderId(0), &reference.make(&Settings::default(), choices).0);
        if wanted.is_empty() {
            return;
        }
    }
    panic!("no program needs {wanted:?}");
}

#[test]
fn a_program_that_reads_a_second_level_of_a_texture_is_defined() {
    let loads_a_level = |it: &Synthesised| {
        let text = it.scene[ShaderId(0)].source.as_ref().unwrap().as_str();
        let mut loads = text.lines().filter(|line| line.contains("textureLoad("));
        it.motifs.contains(&Motif::Levels) && loads.any(|line| line.contains(", 1u)"))
    };
    let program = |seed| {
        synthesise(&BTreeMap::new(), &BTreeSet::new(), &mut Choices::seeded("test", &[seed]))
    };
    let all = Vec::from_iter((0..3000).map(program).filter(loads_a_level).take(3));
    assert_eq!(all.len(), 3);
    for Case { scene, standard } in all.into_iter().map(|it| Case::new(it.scene)) {
        assert!(standard.is_ok(), "{}", scene[ShaderId(0)].source.as_ref().unwrap().as_str());
    }
}

#[test]
fn a_program_has_no_feature_that_its_target_lacks() {
    let all = BTreeSet::from_iter(Feature::ALL.iter().copied());
    for seed in 0..100 {
        let text = synthesised(seed, &all).shaders.swap_remove(0).source.unwrap();
        assert_eq!(
            text.program(&text.tree().unwrap()).unwrap().features,
            BTreeSet::new(),
            "{}",
            text.as_str()
        );
    }
}
