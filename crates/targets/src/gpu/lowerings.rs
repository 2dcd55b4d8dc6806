//! What a driver is given otherwise than a scene has it, in words for a report.

use std::collections::BTreeSet;

use super::{formats, vertices};
use isoshade_scene::{Bound, Command, Language, Program, Scene, Vertices};

/// What the executors that go through wgpu change in `scene`, because wgpu lacks it.
pub fn lowerings(scene: &Scene) -> Vec<String> {
    let mut all = BTreeSet::new();
    let mut say = |phrase: &str| _ = all.insert(phrase.to_owned());
    for pipeline in &scene.pipelines {
        for binding in &pipeline.bindings {
            if scene.language() == Language::Spv {
                say("the bindings of each set are numbered from 0 without gaps");
            }
            match binding.bound {
                Bound::Combined(..) => {
                    say("each combined image sampler is split into an image and a sampler")
                }
                Bound::UniformTexels(_) | Bound::StorageTexels(_) => {
                    say("each texel buffer is a one-dimensional image")
                }
                _ => {}
            }
            if let Bound::Texture(id) | Bound::Combined(id, _) | Bound::UniformTexels(id) =
                binding.bound
                && formats::is_widened(scene[id].format)
            {
                say(&format!(
                    "texels of {} are converted to {} first",
                    scene[id].format,
                    formats::wide(scene[id].format)
                ));
            }
        }
        if let Program::Graphics { attributes, vertex, .. } = &pipeline.program {
            say(match scene[*vertex].source {
                Some(_) => "the images are drawn upside down, and turned over",
                None => "the vertex shader negates Position.y, and the viewport is upside down",
            });
            for it in attributes.iter().filter(|it| vertices::native_format(it).is_none()) {
                say(&format!(
                    "vertex inputs of {} are converted to {} first",
                    it.format,
                    formats::wide(it.format)
                ));
            }
        }
    }
    for command in &scene.commands {
        if let Command::Draw { vertices: Vertices::Array { topology, is_indexed, .. }, .. } =
            *command
        {
            if vertices::native_topology(topology).is_none() {
                say("a fan, or a topology with adjacency, is drawn as an indexed list");
            } else if is_indexed {
                say("indices have 32 bits");
            }
        }
    }
    all.into_iter().collect()
}
