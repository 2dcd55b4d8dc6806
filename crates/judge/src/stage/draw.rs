//! Clears and draws: assembles triangles, and walks over their quads.

use std::ops::Range;

use super::depth;
use super::fragment::{Fragments, Primitive, Role, centre, quad};
use super::raster::{Cover, Screen, Setup, Triangle};
use super::vertex::{self, Source};
use super::{Running, until_settled};
use crate::machine::World;
use crate::memory::{Allowed, MemoryId};
use crate::value::{Float, Precision, Value};
use crate::{Refusal, texel};
use isoshade_scene::{Channel, ImageShape, Pipeline, Program, Scene, Vertices};
use isoshade_spirv::Scalar;

/// The side of the square of pixels that fills a batch.
const TILE: u32 = 8;

/// Fills the attachments of `pipeline`.
pub fn clear(
    scene: &Scene,
    pipeline: &Pipeline,
    colour: [f64; 4],
    depth: f32,
    world: &mut World,
) -> Result<(), Refusal> {
    if let Some(image) = pipeline.state().depth_image {
        world.burn(scene[image].data.len() as u64 / 8)?;
        let (format, contents) = (scene[image].format, &mut world.memories[image.into()].contents);
        let value = Some(Float::verbatim(depth.into())).filter(|_| (0.0..=1.0).contains(&depth));
        contents.set(
            0,
            format.channel,
            depth::stored(value.map_or(Value::Unknown, Value::Float), format),
        );
        contents.repeat(format.bytes());
    }
    for attachment in pipeline.attachments() {
        let format = scene[attachment.image].format;
        world.burn(scene[attachment.image].data.len() as u64 / 8)?;
        let contents = &mut world.memories[attachment.image.into()].contents;
        for (component, number) in colour.into_iter().take(format.count.into()).enumerate() {
            let value = match format.channel {
                _ if !number.is_finite() => Value::Unknown,
                Channel::Uint(_) | Channel::Sint(_) => Value::Bits(number as i64 as u64),
                _ => Value::Float(Float::between(number, number).narrowed(Precision::Single)),
            };
            let allowed = texel::written(
                value,
                Scalar::Int(64),
                format.channel,
                texel::is_curved(format, component),
            );
            if contents.holds(format.offset(component), format.channel) {
                contents.set(format.offset(component), format.channel, allowed);
            }
        }
        contents.repeat(format.bytes());
    }
    Ok(())
}

/// Draws `vertices` through `pipeline`, whose two programs are given.
pub fn draw(
    scene: &Scene,
    pipeline: &Pipeline,
    [vertex_stage, fragment_stage]: [&mut Running; 2],
    vertices: Vertices,
    world: &mut World,
) -> Result<(), Refusal> {
    let Program::Graphics { attributes, attachments, size: frame, state, .. } = &pipeline.program
    else {
        return Err(Refusal::unsupported("a draw through a compute pipeline"));
    };
    let shape = ImageShape::flat(frame[0], frame[1]);
    for image in pipeline.drawn().map(|id| &scene[id]) {
        if image.image() != Some(shape) || image.data.len() != shape.texels() * image.format.bytes()
        {
            return Err(Refusal::unsupported(format!(
                "`{}`, which is not the size of its framebuffer",
                image.name
            )));
        }
    }
    let source = Source::new(scene, attributes, state.indices, vertices, *frame, world)?;
    let screen = Screen { frame: *frame, viewport: state.viewport_in(*frame) };
    let drawn: Vec<MemoryId> = pipeline.drawn().map(MemoryId::from).collect();
    let program = fragment_stage.program;
    world.memories.begin(true);
    until_settled(world, &[vertex_stage.program, program], &drawn, |world| {
        let (shaded, _reserved) = vertex::shade(vertex_stage, &source, &program.inputs, world)?;
        let mut fragments =
            Fragments::new(fragment_stage, scene, attachments, state, *frame, world.meter)?;
        let mut triangles =
            source.triangles(&shaded).map(|corners| Triangle::set_up(corners, screen));
        let mut window: [Option<Primitive>; 3] = [None, None, None];
        loop {
            world.meter.tick(16 + program.inputs.len() as u64)?;
            let next = triangles.next();
            window.rotate_left(1);
            window[2] = match &next {
                Some(Setup::Triangle(triangle)) => {
                    Some(Primitive::new(Triangle::clone(triangle), program)?)
                }
                _ => None,
            };
            if let [before, Some(primitive), after] = &window {
                rasterise(
                    primitive,
                    [before.as_ref(), after.as_ref()],
                    screen,
                    &mut fragments,
                    world,
                )?;
            }
            match next {
                Some(Setup::Anything(Value::Undefined)) => {
                    fragments.anywhere(Allowed::Undefined, world)?
                }
                Some(Setup::Anything(_)) => fragments.anywhere(Allowed::Unconstrained, world)?,
                Some(_) => {}
                None => return fragments.flush(world),
            }
        }
    })
}

/// Shades what `primitive` covers. It takes the pixels on its seam with the next triangle, and
/// leaves those on its seam with the one before.
fn rasterise(
    primitive: &Primitive,
    neighbours: [Option<&Primitive>; 2],
    screen: Screen,
    fragments: &mut Fragments,
    world: &mut World,
) -> Result<(), Refusal> {
    let triangle = &primitive.triangle;
    let [before, after] = neighbours
        .map(|other| other.and_then(|other| Some((other, triangle.seam(&other.triangle)?))));
    let [xs, ys] = [0, 1].map(|axis| triangle.extent(axis, screen));
    let tiles = |range: &Range<u32>| (range.start / TILE * TILE..range.end).step_by(TILE as usize);
    world.burn(xs.len() as u64 * ys.len() as u64)?;
    for (left, top) in tiles(&ys).flat_map(|top| tiles(&xs).map(move |left| (left, top))) {
        world.meter.tick(u64::from(TILE * TILE))?;
        let whole = triangle.cover_of_square(centre([left, top]), f64::from(TILE - 1));
        if whole == Some(Cover::Outside) {
            continue;
        }
        for index in 0..TILE * TILE / 4 {
            let corner = [left + index % (TILE / 2) * 2, top + index / (TILE / 2) * 2];
            let (mut own, mut shared) = ([Role::Helper; 4], [Role::Helper; 4]);
            for (at, pixel) in quad(corner).into_iter().enumerate() {
                if !xs.contains(&pixel[0]) || !ys.contains(&pixel[1]) {
                    continue;
                }
                let cover = whole.unwrap_or_else(|| triangle.cover(centre(pixel)));
                let is_on = |seam: Option<(&Primitive, [usize; 2])>| {
                    seam.is_some_and(|(other, [mine, theirs])| {
                        cover == Cover::OnEdge(mine)
                            && other.triangle.cover(centre(pixel)) == Cover::OnEdge(theirs)
                    })
                };
                match cover {
                    Cover::Outside => {}
                    Cover::Inside => own[at] = Role::Covered,
                    _ if is_on(before) && is_on(after) => own[at] = Role::Marginal,
                    _ if is_on(before) => {}
                    _ if is_on(after) => shared[at] = Role::Covered,
                    _ => own[at] = Role::Marginal,
                }
            }
            fragments.add(corner, own, primitive, None, world)?;
            fragments.add(corner, shared, primitive, after.map(|(twin, _)| twin), world)?;
        }
    }
    fragments.end_primitive(world)
}
