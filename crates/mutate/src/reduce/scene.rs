//! What can be cut from a scene.

use super::module::Subject;
use super::module::output::{self, Exposed, Outlet};
use isoshade_judge::Case;
use isoshade_scene::{
    Attachment, Binding, Bound, Channel, Command, Format, ImageShape, Pipeline, PipelineId,
    Program, Resource, ResourceId, Run, Scene, ShaderId, Shape, Slot, Stage, State, Vertices, View,
};
use isoshade_spirv::StorageClass;

pub type Cuts<'c> = isoshade_reducer::Cuts<'c, Scene>;
/// What a pass leaves unused is removed after it.
pub type Pass = for<'c> fn(&'c Case) -> Cuts<'c>;

pub const PASSES: &[Pass] = &[commands, frame, invocations, connections, data];

/// The size of a scene, without its modules. An earlier field outweighs all the later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    commands: usize,
    connections: usize,
    bytes: usize,
    invocations: u64,
}

impl Size {
    pub fn of(scene: &Scene) -> Self {
        let invocations = scene.commands.iter().map(|command| match *command {
            Command::Dispatch { groups, .. } => groups.iter().map(|&it| f64::from(it)).product(),
            Command::Draw { vertices: Vertices::Array { run, instances, .. }, .. } => {
                f64::from(run.count) * f64::from(instances.count)
            }
            Command::Draw {
                vertices: Vertices::Rect { size, .. } | Vertices::Grid { size, .. },
                ..
            } => f64::from(size[0] * size[1]),
            Command::Clear { .. } | Command::Copy { .. } => 0.0,
        });
        Self {
            commands: scene.commands.len(),
            connections: scene.pipelines.iter().map(|it| connections_of(it).count()).sum(),
            bytes: scene.resources.iter().map(|resource| resource.data.len()).sum(),
            invocations: invocations.sum::<f64>() as u64,
        }
    }
}

fn runs_shaders(command: &Command) -> bool {
    matches!(command, Command::Draw { .. } | Command::Dispatch { .. })
}

/// Removes commands, and with them pipelines and their shaders. A pipeline that stays is run.
fn commands(Case { scene, .. }: &Case) -> Cuts<'_> {
    Cuts::together((0..scene.commands.len()).rev().collect(), |chosen| {
        let mut scene = scene.clone();
        for &&at in chosen {
            scene.commands.remove(at);
        }
        let run: Vec<_> =
            scene.commands.iter().filter(|it| runs_shaders(it)).map(|it| it.pipeline()).collect();
        scene.commands.retain(|it| it.pipeline().is_none() || run.contains(&it.pipeline()));
        Some(scene)
    })
}

/// A smaller size, by its number: the boldest has 0.
fn smaller([width, height]: [u32; 2], step: usize) -> [u32; 2] {
    match step {
        0 => [1, 1],
        1 => [width.min(4), height.min(4)],
        2 => [width.min(16), height.min(16)],
        3 => [width.div_ceil(2), height],
        _ => [width, height.div_ceil(2)],
    }
}

const STEPS: usize = 5;

/// Gives an image another size, and as much of its data as that takes.
fn resize(resource: &mut Resource, [width, height]: [u32; 2]) -> Option<()> {
    let old = resource.image().filter(|shape| shape.levels == 1)?;
    let shape = ImageShape { width, height, ..old };
    resource.data.truncate(resource.data.len() / old.texels().max(1) * shape.texels());
    resource.shape = Shape::Image(shape);
    Some(())
}

/// Whether something besides a shader counts on the size of a resource.
fn is_pinned(scene: &Scene, id: ResourceId) -> bool {
    let is_copied =
        |it: &Command| matches!(*it, Command::Copy { from, to } if from == id || to == id);
    let is_viewed = |it: &Binding| it.bound.resource() == Some(id) && it.view != View::Whole;
    scene.commands.iter().any(is_copied)
        || scene.addresses.iter().any(|it| it.holder == id)
        || scene.pipelines.iter().flat_map(|it| &it.bindings).any(is_viewed)
}

/// Makes the framebuffers smaller, and the rectangles with them.
fn frame(Case { scene, .. }: &Case) -> Cuts<'_> {
    let drawn = || scene.pipelines.iter().flat_map(Pipeline::drawn);
    let is_free = drawn().all(|id| !is_pinned(scene, id));
    let first = drawn().next().and_then(|id| scene[id].image()).filter(|_| is_free);
    let sites = first
        .into_iter()
        .flat_map(|it| (0..STEPS).map(move |step| (step, smaller([it.width, it.height], step))));
    Cuts::singly(sites.collect(), move |&(step, _)| {
        let mut new = scene.clone();
        for id in drawn() {
            resize(
                &mut new[id],
                scene[id].image().map(|it| smaller([it.width, it.height], step))?,
            )?;
        }
        for command in &mut new.commands {
            if let Command::Draw { pipeline, vertices } = command
                && let Vertices::Rect { position, size } | Vertices::Grid { position, size, .. } =
                    vertices
                && let Program::Graphics { size: old, .. } = scene[*pipeline].program
            {
                for (axis, length) in smaller(old, step).into_iter().enumerate() {
                    let scale = length as f32 / old[axis] as f32;
                    position[axis] = (position[axis] * scale).floor();
                    size[axis] = (size[axis] * scale).ceil();
                }
            }
        }
        for pipeline in &mut new.pipelines {
            if let Program::Graphics { size, state, .. } = &mut pipeline.program {
                (*size, state.viewport) = (smaller(*size, step), None);
            }
        }
        Some(new)
    })
}

/// `command` with fewer workgroups, vertices or pixels, in the way that has the number `step`.
fn lighter(mut command: Command, step: usize) -> Option<Command> {
    match (&mut command, step) {
        (Command::Dispatch { groups, .. }, 0) => *groups = [1; 3],
        (Command::Dispatch { groups, .. }, 1..=3) => {
            groups[step - 1] = groups[step - 1].div_ceil(2)
        }
        (Command::Draw { vertices: Vertices::Array { instances, .. }, .. }, 0) => {
            *instances = Run::ONE
        }
        (Command::Draw { vertices: Vertices::Array { run, topology, .. }, .. }, 1..=2) => {
            let least = topology.corners() as u32;
            run.count = if step == 1 { least } else { (run.count / 2).max(least) };
        }
        (Command::Draw { vertices: Vertices::Rect { position, size }, .. }, 0..=3) => {
            let (axis, is_far_half) = (step / 2, step % 2 == 1);
            let half = Some((size[axis] / 2.0).ceil()).filter(|&half| half < size[axis])?;
            position[axis] += if is_far_half { size[axis] - half } else { 0.0 };
            size[axis] = half;
        }
        _ => return None,
    }
    Some(command)
}

/// Runs fewer invocations.
fn invocations(Case { scene, .. }: &Case) -> Cuts<'_> {
    // Each site holds the present size, so that a step that was in vain is tried on the next.
    let size = Size::of(scene).invocations;
    let sites =
        (0..scene.commands.len()).flat_map(|at| (0..STEPS).map(move |step| (at, step, size)));
    let sites = sites.filter(|&(at, step, _)| lighter(scene.commands[at], step).is_some());
    Cuts::singly(sites.collect(), |&(at, step, _)| {
        let mut scene = scene.clone();
        scene.commands[at] = lighter(scene.commands[at], step)?;
        Some(scene)
    })
}

/// What joins a pipeline to a resource.
#[derive(Clone, Copy, PartialEq, Hash)]
enum Connection {
    Descriptor(Slot),
    PushConstants,
    Attribute(u32),
    Attachment(u32),
}

fn connections_of(pipeline: &Pipeline) -> impl Iterator<Item = Connection> {
    let attributes = match &pipeline.program {
        Program::Graphics { attributes, .. } => &attributes[..],
        Program::Compute { .. } => &[],
    };
    (pipeline.bindings.iter().map(|it| Connection::Descriptor(it.slot)))
        .chain(pipeline.push_constants.map(|_| Connection::PushConstants))
        .chain(attributes.iter().map(|it| Connection::Attribute(it.location)))
        .chain(pipeline.attachments().iter().map(|it| Connection::Attachment(it.location)))
}

/// The connections that the shaders of `pipeline` declare, if all can be read.
fn declared(scene: &Scene, pipeline: &Pipeline) -> Option<Vec<Connection>> {
    // Amber cannot draw without an attachment, nor without a vertex buffer.
    let first = |test: fn(&Connection) -> bool| connections_of(pipeline).find(test);
    let mut all = Vec::from_iter(first(|it| matches!(it, Connection::Attachment(_))));
    all.extend(first(|it| matches!(it, Connection::Attribute(_))));
    for id in pipeline.shaders() {
        let interface = scene[id].interface().ok()?;
        all.extend(interface.descriptors().iter().map(|it| Connection::Descriptor(it.slot)));
        all.extend(interface.push_constants().map(|_| Connection::PushConstants));
        let (class, at): (_, fn(_) -> _) = match scene[id].stage {
            Stage::Fragment => (StorageClass::Output, Connection::Attachment),
            _ => (StorageClass::Input, Connection::Attribute),
        };
        for varying in interface.varyings(class) {
            // A matrix or an array takes several locations.
            interface.definitions.components(varying.ty)?;
            all.push(at(varying.location?));
        }
    }
    Some(all)
}

/// Removes the descriptors, attributes and attachments that no shader declares.
fn connections(Case { scene, .. }: &Case) -> Cuts<'_> {
    let mut sites = Vec::new();
    for (at, pipeline) in scene.pipelines.iter().enumerate() {
        let Some(declared) = declared(scene, pipeline) else { continue };
        sites.extend(
            connections_of(pipeline).filter(|it| !declared.contains(it)).map(|it| (at, it)),
        );
    }
    Cuts::together(sites, |chosen| {
        let mut scene = scene.clone();
        for (at, pipeline) in scene.pipelines.iter_mut().enumerate() {
            let stays = |connection| !chosen.contains(&&(at, connection));
            pipeline.bindings.retain(|it| stays(Connection::Descriptor(it.slot)));
            pipeline.push_constants.take_if(|_| !stays(Connection::PushConstants));
            if let Program::Graphics { attributes, attachments, .. } = &mut pipeline.program {
                attributes.retain(|it| stays(Connection::Attribute(it.location)));
                attachments.retain(|it| stays(Connection::Attachment(it.location)));
            }
        }
        Some(scene)
    })
}

/// Makes textures and storage buffers smaller, as far as the judge finds all accesses within them.
fn data(Case { scene, standard }: &Case) -> Cuts<'_> {
    let is_free = |id: ResourceId| {
        let has_other_use = |pipeline: &Pipeline| {
            let is_attribute = matches!(&pipeline.program, Program::Graphics { attributes, .. } if attributes.iter().any(|it| it.buffer == id));
            is_attribute
                || pipeline
                    .drawn()
                    .chain(pipeline.state().indices)
                    .chain(pipeline.push_constants)
                    .any(|it| it == id)
        };
        standard.is_ok() && !is_pinned(scene, id) && !scene.pipelines.iter().any(has_other_use)
    };
    let bound = scene.pipelines.iter().flat_map(|it| &it.bindings).map(|binding| binding.bound);
    let ids = bound.filter(|it| !matches!(it, Bound::Uniform(_))).filter_map(Bound::resource);
    let sites = ids
        .filter(|&id| is_free(id))
        .flat_map(|id| [true, false].map(|is_bold| (id, is_bold, scene[id].data.len())));
    Cuts::singly(sites.collect(), |&(id, is_bold, bytes)| {
        let least = scene.least_size(id);
        let mut scene = scene.clone();
        let resource = &mut scene[id];
        let cut = |length: usize, unit: usize| {
            if is_bold { unit } else { (length / 2).next_multiple_of(unit).max(unit) }
        };
        match resource.image() {
            Some(shape) => {
                resize(resource, [shape.width, shape.height].map(|it| cut(it as usize, 1) as u32))?
            }
            None => resource.data.truncate(cut(bytes, 4 * resource.format.bytes()).max(least)),
        }
        let Case { scene, standard } = Case::new(scene);
        standard.is_ok().then_some(scene)
    })
}

/// The cuts of [`output::expose`], for a shader of a scene that has one pipeline.
pub fn expose<'c>(scene: &'c Scene, shader: ShaderId, subject: &'c Subject) -> Option<Cuts<'c>> {
    let [pipeline] = &scene.pipelines[..] else { return None };
    let is_free = |&binding: &u32| pipeline.bound_at(Slot { set: 0, binding }).next().is_none();
    let outlet = match scene[shader].stage {
        Stage::Fragment => Outlet::Colour,
        _ => Outlet::Buffer((0..).find(is_free)?),
    };
    let is_taken = |name: &String| scene.resources.iter().any(|it| it.name == *name);
    let name = std::iter::successors(Some("result".to_owned()), |it| Some(format!("{it}_")))
        .find(|it| !is_taken(it))?;
    Some(output::expose(subject, outlet).map(move |Exposed { module, scalar, count }| {
        let mut scene = scene.with_binary(shader, module.encode());
        let (id, name) = (PipelineId(0), name.clone());
        let format = |count: u32| Format::new(Channel::of(scalar), count as u8);
        let result = ResourceId(scene.resources.len());
        if let Outlet::Buffer(binding) = outlet {
            let data = vec![0; count as usize * scalar.bytes()];
            scene.add_resource(Resource { name, shape: Shape::Buffer, format: format(1), data });
            scene[shader].stage = Stage::Compute;
            scene[id].program = Program::Compute { shader };
            scene[id].bindings.push(Binding::new(Slot { set: 0, binding }, Bound::Storage(result)));
            scene.commands = vec![Command::Dispatch { pipeline: id, groups: [1; 3] }];
        } else if let Program::Graphics { attachments, size, state, .. } = &mut scene[id].program {
            *attachments = vec![Attachment::new(0, result)];
            *state = State { indices: state.indices, viewport: state.viewport, ..State::default() };
            let shape = ImageShape::flat(size[0], size[1]);
            scene.add_resource(Resource::blank_image(
                name,
                shape,
                format(count.next_power_of_two()),
            ));
            scene.commands.retain(runs_shaders);
        }
        Some(scene.without_unused())
    }))
}
