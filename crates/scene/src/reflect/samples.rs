//! What a multisampled image holds. Samples cannot be uploaded, so a pipeline of its own clears it.

use super::partner;
use crate::{
    Attachment, Command, Format, Pipeline, PipelineId, Program, Resource, ResourceId, Scene,
    Shader, ShaderId, State,
};

/// Has each multisampled image cleared before the first command.
pub fn clear_first(scene: &mut Scene) {
    for id in (0..scene.resources.len()).map(ResourceId) {
        let Some(shape) = scene[id].image().filter(|it| it.samples > 1) else { continue };
        let (name, first) = (format!("clear_{}", scene[id].name), scene.shaders.len());
        for shader in [partner::passthrough(), partner::idle_fragment()] {
            scene.shaders.push(Shader { name: format!("{}_{name}", shader.name), ..shader });
        }
        let depth_image = scene[id].format.is_depth().then_some(id);
        // Amber has no pipeline without a colour attachment.
        let colour = depth_image.map_or(id, |_| {
            scene.add_resource(Resource::blank_image(name.clone(), shape, Format::RGBA8))
        });
        let program = Program::Graphics {
            vertex: ShaderId(first),
            fragment: ShaderId(first + 1),
            attributes: Vec::new(),
            attachments: vec![Attachment::new(0, colour)],
            size: [shape.width, shape.height],
            state: State { depth_image, ..State::default() },
        };
        let pipeline = PipelineId(scene.pipelines.len());
        scene.pipelines.push(Pipeline {
            name,
            program,
            bindings: Vec::new(),
            push_constants: None,
        });
        let mut clear = Command::clear(pipeline, [0.2, 0.4, 0.8, 1.0]);
        if let Command::Clear { depth, .. } = &mut clear {
            *depth = depth_image.map_or(*depth, |_| 0.375);
        }
        scene.commands.insert(0, clear);
    }
}
