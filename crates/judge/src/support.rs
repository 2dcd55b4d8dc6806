//! What a pipeline can have, beyond its shaders, that the judge does not model.

use super::Refusal;
use isoshade_scene::{
    Bias, Binding, Channel, Encoding, Pipeline, PolygonMode, Program, Resource, Scene, Vertices,
};

/// What the judge cannot write of an image, or of a texel buffer.
pub fn of_written(resource: &Resource) -> Option<String> {
    match (resource.image(), resource.format.encoding) {
        (Some(shape), _) if shape.levels > 1 => {
            Some("writing to an image with several levels of detail".to_owned())
        }
        (_, Encoding::Plain | Encoding::Srgb | Encoding::Depth { bits: 1.., .. }) => None,
        _ => Some(format!("writing the format {}", resource.format)),
    }
}

/// Checks what `pipeline` clears or draws to.
pub fn check_attachments(scene: &Scene, pipeline: &Pipeline) -> Result<(), Refusal> {
    let resolves = pipeline
        .attachments()
        .iter()
        .find_map(|it| it.resolve)
        .map(|_| "resolving samples".to_owned());
    let lack = resolves.or_else(|| pipeline.drawn().find_map(|id| of_written(&scene[id])));
    lack.map_or(Ok(()), |what| Err(Refusal::Unsupported(what)))
}

/// Checks the fixed functions of a draw.
pub fn check_draw(scene: &Scene, pipeline: &Pipeline, vertices: Vertices) -> Result<(), Refusal> {
    let state = pipeline.state();
    let is_whole = |side: f32| side.fract() == 0.0 && (0.0..=65_536.0).contains(&side);
    let is_plain = state.viewport.is_none_or(|it| {
        it.position.into_iter().chain(it.size).all(is_whole)
            && it.depths.iter().all(|depth| (0.0..=1.0).contains(depth))
    });
    let has_stencil = state.depth_image.is_some_and(|id| {
        matches!(scene[id].format.encoding, Encoding::Depth { has_stencil: true, .. })
    });
    let is_blended = |it: &isoshade_scene::Attachment| {
        matches!(scene[it.image].format.channel, Channel::Unorm(_) | Channel::Float(_))
    };
    let all = [
        (
            pipeline.drawn().any(|id| scene[id].image().is_some_and(|it| it.samples > 1)),
            "drawing to a multisampled image",
        ),
        (
            vertices.topology().corners() < 3 || state.polygon_mode != PolygonMode::Fill,
            "points and lines",
        ),
        (
            state.blend.is_some() && !pipeline.attachments().iter().all(is_blended),
            "blending of signed or whole numbers",
        ),
        (state.stencil.is_some() && has_stencil, "the stencil test"),
        (state.depth.is_clamped, "depth clamping"),
        (state.depth.bias != Bias::default(), "a depth bias"),
        (!is_plain, "a viewport that is flipped, or not on whole pixels of the framebuffer"),
    ];
    all.iter().find(|it| it.0).map_or(Ok(()), |it| Err(Refusal::unsupported(it.1)))
}

/// Checks that nothing that `pipeline` may write can be reached in a second way. A compiler may
/// take any two descriptors to be apart.
pub fn check_aliases(scene: &Scene, pipeline: &Pipeline) -> Result<(), Refusal> {
    let span = |it: &Binding| {
        it.bound.resource().map(|id| (id, it.view.bytes(&scene[id]), it.bound.stored().is_some()))
    };
    let whole = |id, is_written| (id, 0..usize::MAX, is_written);
    let mut spans: Vec<_> = pipeline.bindings.iter().filter_map(span).collect();
    spans.extend(pipeline.drawn().chain(scene.addressed()).map(|id| whole(id, true)));
    if let Program::Graphics { attributes, state, .. } = &pipeline.program {
        spans.extend(
            attributes.iter().map(|it| it.buffer).chain(state.indices).map(|id| whole(id, false)),
        );
    }
    spans.sort_by_key(|(id, bytes, _)| (*id, bytes.start));
    for same in spans.chunk_by(|a, b| a.0 == b.0) {
        // How far the spans so far reach, and those of them that are written.
        let (mut any, mut written) = (0, 0);
        for (id, bytes, is_written) in same {
            if bytes.start < if *is_written { any } else { written } {
                return Err(Refusal::Misfit(format!(
                    "`{}`, which a pipeline can write and reach in another way too",
                    scene[*id].name
                )));
            }
            any = any.max(bytes.end);
            written = if *is_written { written.max(bytes.end) } else { written };
        }
    }
    Ok(())
}
