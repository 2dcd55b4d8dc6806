//! A report's Amber scripts.

use super::{Report, expect};
use crate::investigate::Finding;
use isoshade_judge::Case;
use isoshade_scene::{Check, Expectation, Measure, ResourceId, Scene, amber};

/// Each script with its name; and, if there is no `test.amber`, what its scene has that Amber lacks.
pub fn all(report: &Report) -> (Vec<(String, String)>, Option<String>) {
    let Finding { signature, failure, .. } = report.finding;
    let about = format!("Found by isoshade: {signature}");
    let why = |case: &Case| match case.standard {
        _ if case.scene.invalid_shader().is_some() => "The test passes if the shader is refused.",
        Ok(_) => {
            "The test passes because it expects only what the specifications require of these shaders."
        }
        Err(_) => {
            "The shaders were not judged. Any expected values are the reference's on the same target."
        }
    };
    let test = amber::write(
        &expecting(&failure.case, report),
        &format!("{about}\n\n{}", why(&failure.case)),
    );
    let lack = test.clone().err();
    let [reference, variant] =
        [report.reference, &report.finding.variant].map(|case| expecting(case, report));
    let mut pair = side_by_side([("reference", &reference), ("variant", &variant)]);
    let is_exact = |id| report.reference.is_exact(id) && report.finding.variant.is_exact(id);
    for resource in reference.outputs().into_iter().filter(|&id| is_exact(id)) {
        let check = Check::Buffer {
            other: ResourceId(resource.0 + reference.resources.len()),
            measure: Measure::Same,
        };
        pair.expectations.push(Expectation { after: pair.commands.len(), resource, check });
    }
    let comment =
        format!("{about}\n\nThe two shaders are equivalent. {}", why(&report.finding.variant));
    let pair = Some(pair).filter(|it| it.invalid_shader().is_none());
    let compiled = failure.assessment.received.clone().map(|scene| Scene {
        expectations: expecting(&failure.case, report).expectations,
        ..scene
    });
    let all = [
        (
            "compiled.amber",
            compiled.ok_or_else(String::new).and_then(|it| amber::write(&it, &about)),
        ),
        ("test.amber", test),
        ("pair.amber", pair.ok_or_else(String::new).and_then(|it| amber::write(&it, &comment))),
        ("reference.amber", amber::write(&reference, "The scene to which recipe.json applies.")),
    ];
    (all.into_iter().filter_map(|(name, it)| Some((name.to_owned(), it.ok()?))).collect(), lack)
}

/// The scene of `case`, expecting what it must output.
fn expecting(case: &Case, report: &Report) -> Scene {
    let subgroups =
        report.finding.failure.case.scene.subgroups.filter(|_| case.scene.subgroups.is_none());
    let fitted = subgroups.map(|it| case.with_subgroups(it));
    let case = fitted.as_ref().unwrap_or(case);
    let expectations = match (&case.standard, &report.finding.failure.assessment.difference) {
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
        all.append(scene);
    }
    all
}
