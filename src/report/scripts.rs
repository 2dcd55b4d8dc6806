//! A report's Amber scripts.

use super::{Finding, expect};
use crate::oracle::Case;
use crate::scene::{Bound, Check, Command, Expectation, Program, ResourceId, Scene, amber};

/// Each script with its name, or what the scene has that Amber lacks.
pub fn all(finding: &Finding) -> Result<Vec<(&'static str, String)>, String> {
    let about = format!("Found by isoshade: {}", finding.signature);
    let [reference, variant] =
        [finding.reference, finding.variant].map(|case| expecting(case, finding));
    let why = match finding.variant.standard {
        Ok(_) => {
            "The test passes because it expects only what the specifications require of these shaders."
        }
        Err(_) => {
            "The shaders were not judged. Any expected values are the reference's on the same target."
        }
    };
    let mut pair = side_by_side([("reference", &reference), ("variant", &variant)]);
    let is_exact = |id| finding.reference.is_exact(id) && finding.variant.is_exact(id);
    for resource in reference.outputs().into_iter().filter(|&id| is_exact(id)) {
        let check = Check::Same { other: ResourceId(resource.0 + reference.resources.len()) };
        pair.expectations.push(Expectation { after: pair.commands.len(), resource, check });
    }
    Ok(vec![
        ("test.amber", amber::write(&variant, &format!("{about}\n\n{why}"))?),
        (
            "pair.amber",
            amber::write(&pair, &format!("{about}\n\nThe two shaders are equivalent. {why}"))?,
        ),
        ("reference.amber", amber::write(&reference, "The scene to which recipe.json applies.")?),
    ])
}

/// The scene of `case`, expecting what it must output.
fn expecting(case: &Case, finding: &Finding) -> Scene {
    let expectations = match (&case.standard, &finding.assessment.difference) {
        (Ok(judgement), _) => expect::allowed(&case.scene, judgement),
        (Err(_), Some(difference)) => expect::as_reference(&case.scene, difference),
        (Err(_), None) => Vec::new(),
    };
    Scene { expectations, ..case.scene.clone() }
}

/// One scene that runs each of `scenes` on resources of its own, with a suffix to their names.
fn side_by_side(scenes: [(&str, &Scene); 2]) -> Scene {
    let mut all = Scene::default();
    for (suffix, scene) in scenes {
        let mut scene = scene.clone();
        let shaders = scene.shaders.iter_mut().map(|it| &mut it.name);
        let resources = scene.resources.iter_mut().map(|it| &mut it.name);
        let samplers = scene.samplers.iter_mut().map(|it| &mut it.name);
        let pipelines = scene.pipelines.iter_mut().map(|it| &mut it.name);
        shaders
            .chain(resources)
            .chain(samplers)
            .chain(pipelines)
            .for_each(|name| *name += &format!("_{suffix}"));
        renumber_after(&mut scene, &all);
        all.shaders.extend(scene.shaders);
        all.resources.extend(scene.resources);
        all.samplers.extend(scene.samplers);
        all.pipelines.extend(scene.pipelines);
        all.commands.extend(scene.commands);
        all.expectations.extend(scene.expectations);
    }
    all
}

/// Shifts the indices in `scene` past the parts of `earlier`.
fn renumber_after(scene: &mut Scene, earlier: &Scene) {
    let (shaders, resources, samplers) =
        (earlier.shaders.len(), earlier.resources.len(), earlier.samplers.len());
    for pipeline in &mut scene.pipelines {
        match &mut pipeline.program {
            Program::Compute { shader } => shader.0 += shaders,
            Program::Graphics { vertex, fragment, attributes, attachments, .. } => {
                [vertex, fragment].into_iter().for_each(|shader| shader.0 += shaders);
                attributes.iter_mut().for_each(|it| it.buffer.0 += resources);
                attachments.iter_mut().for_each(|it| it.image.0 += resources);
            }
        }
        pipeline.push_constants.iter_mut().for_each(|id| id.0 += resources);
        for binding in &mut pipeline.bindings {
            match &mut binding.bound {
                Bound::Uniform(id)
                | Bound::Storage(id)
                | Bound::Texture(id)
                | Bound::StorageImage(id) => {
                    id.0 += resources;
                }
                Bound::Sampler(id) => id.0 += samplers,
                Bound::Combined(image, sampler) => {
                    (image.0, sampler.0) = (image.0 + resources, sampler.0 + samplers)
                }
            }
        }
    }
    for command in &mut scene.commands {
        let (Command::Clear { pipeline, .. }
        | Command::Draw { pipeline, .. }
        | Command::Dispatch { pipeline, .. }) = command;
        pipeline.0 += earlier.pipelines.len();
    }
    for expectation in &mut scene.expectations {
        expectation.after += earlier.commands.len();
        expectation.resource.0 += resources;
    }
}
