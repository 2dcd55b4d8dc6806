//! WebGPU's Y runs the other way from Vulkan's, and a vertex shader's text is not to be changed. So its
//! images are drawn upside down and turned over, which only a fragment shader could notice.

use isoshade_scene::{Outputs, Program, Resource, Scene, Shader};

use super::unsupported;
use crate::Stop;

/// The outputs of `scene`, which `run` gives but for the way up. `is_text` says which shaders it gets
/// as text.
pub fn run(
    scene: &Scene,
    is_text: impl Fn(&Shader) -> bool,
    run: impl FnOnce(&Scene) -> Result<Outputs, Stop>,
) -> Result<Outputs, Stop> {
    let mut images = Vec::new();
    for pipeline in &scene.pipelines {
        if let Program::Graphics { vertex, fragment, .. } = pipeline.program
            && is_text(&scene[vertex])
        {
            if !scene[fragment].hides_y()
                || scene.pipelines.len() > 1
                || pipeline.state().viewport.is_some()
            {
                return unsupported(
                    "a vertex shader in WGSL, in a scene that can tell which way is up",
                );
            }
            images.extend(pipeline.drawn());
        }
    }
    if images.is_empty() {
        return run(scene);
    }
    let mut turned = scene.clone();
    images.iter().for_each(|&id| turned[id].data = turned_over(&scene[id], &scene[id].data));
    let mut outputs = run(&turned)?;
    for (&id, data) in outputs.iter_mut().filter(|it| images.contains(it.0)) {
        *data = turned_over(&scene[id], data);
    }
    Ok(outputs)
}

fn turned_over(image: &Resource, data: &[u8]) -> Vec<u8> {
    let row = image.image().map_or(1, |it| it.width as usize) * image.format.bytes();
    data.rchunks(row).flatten().copied().collect()
}
