//! A scene in WebGPU's terms: the `Job` of `server.mjs`.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::resources::{dimension, input, resource, sampler, texture_format};
use crate::compiler::naga;
use crate::gpu::lower::{Numbering, lower};
use crate::gpu::unsupported;
use crate::{Fault, Stop};
use isoshade_scene::Language;
use isoshade_scene::interface::{Descriptor, DescriptorKind, Interface};
use isoshade_scene::{
    Attribute, Bound, Channel, Command, Format, Pipeline, PipelineId, Program, ResourceId, Scene,
    Shader, Slot, Stage, State, Topology, Vertices, View,
};
use isoshade_spirv::StorageClass;

/// Contents go as JSON, and more would be taken for Dawn's own use of time and memory.
const MAX_BYTES: usize = 4 << 20;

/// The description, or the first thing that it cannot hold.
pub fn describe(scene: &Scene) -> Result<Value, Stop> {
    if scene.resources.iter().map(|it| it.data.len()).sum::<usize>() > MAX_BYTES {
        return unsupported("more than 4 MiB of buffers and images");
    }
    let mut job = Job { scene, usages: BTreeMap::new(), programs: FxHashMap::default() };
    let commands = scene.commands.iter().map(|&command| job.command(command));
    let commands = commands.collect::<Result<Vec<_>, _>>()?;
    let outputs = scene.outputs();
    outputs.iter().for_each(|&id| _ = job.usages.entry(id).or_default());
    let mut resources = BTreeMap::new();
    for (id, usages) in &job.usages {
        resources.insert(id.0, resource(&scene[*id], usages)?);
    }
    Ok(json!({ "resources": resources, "commands": commands, "outputs": outputs }))
}

/// What starts the text of a module.
pub const NO_UNIFORMITY: &str = "enable chromium_disable_uniformity_analysis;\n";

struct Job<'s> {
    scene: &'s Scene,
    /// By WebGPU's names.
    usages: BTreeMap<ResourceId, Vec<&'static str>>,
    /// The pipelines that have been translated.
    programs: FxHashMap<PipelineId, (Value, Vec<u32>)>,
}

impl Job<'_> {
    /// Notes a use of a resource as a buffer or as an image.
    fn using(&mut self, id: ResourceId, usage: &'static str) -> Result<ResourceId, Stop> {
        let is_of_images = usage.ends_with("_BINDING") || usage == "RENDER_ATTACHMENT";
        if self.scene[id].image().is_some() != is_of_images {
            return unsupported("a resource that is both a buffer and an image");
        }
        self.usages.entry(id).or_default().push(usage);
        Ok(id)
    }

    fn command(&mut self, command: Command) -> Result<Value, Stop> {
        let scene = self.scene;
        Ok(match command {
            Command::Clear { pipeline, colour, .. } => {
                json!({ "kind": "clear", "colour": colour, "attachments": self.attachments(&scene[pipeline])? })
            }
            Command::Dispatch { pipeline, groups } => {
                json!({ "kind": "dispatch", "program": self.program(pipeline)?.0, "groups": groups })
            }
            Command::Draw { pipeline, vertices } => self.draw(pipeline, vertices)?,
            Command::Copy { .. } => return unsupported("COPY"),
        })
    }

    /// The image at each location.
    fn attachments(&mut self, pipeline: &Pipeline) -> Result<Vec<Option<ResourceId>>, Stop> {
        if pipeline.state() != State::default() {
            return unsupported("indices, a viewport, depth, stencil or blending");
        }
        let mut all = Vec::new();
        for attachment in pipeline.attachments() {
            let at = attachment.location.min(32) as usize;
            all.resize(all.len().max(at + 1), None);
            all[at] = Some(self.using(attachment.image, "RENDER_ATTACHMENT")?);
        }
        Ok(all)
    }

    fn draw(&mut self, id: PipelineId, vertices: Vertices) -> Result<Value, Stop> {
        let pipeline = &self.scene[id];
        let Program::Graphics { attributes, size, .. } = &pipeline.program else {
            return Err(Fault::Ours.because("a draw with a compute pipeline"));
        };
        let topology = match vertices.topology() {
            Topology::TriangleList => "triangle-list",
            Topology::TriangleStrip => "triangle-strip",
            other => return unsupported(format!("the topology {other:?}")),
        };
        let (inputs, counts) = match (vertices, vertices.corners(*size).unwrap_or_default()) {
            (Vertices::Array { run, instances, .. }, _) => {
                let inputs = attributes.iter().map(|it| input(it, &self.scene[it.buffer].data));
                (
                    inputs.collect::<Result<_, _>>()?,
                    [run.count, instances.count, run.first, instances.first],
                )
            }
            (_, corners) => {
                let bytes: Vec<u8> =
                    corners.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
                let attribute =
                    Attribute::new(0, ResourceId(0), Format::new(Channel::Float(32), 2));
                (vec![input(&attribute, &bytes)?], [corners.len() as u32, 1, 0, 0])
            }
        };
        if attributes.iter().any(|it| self.scene.outputs().contains(&it.buffer)) {
            return unsupported("vertices that a shader may write");
        }
        let attachments = self.attachments(pipeline)?;
        let (program, written) = self.program(id)?;
        let mut targets = Vec::new();
        for (location, image) in (0..).zip(&attachments) {
            let mask = if written.contains(&location) { 15 } else { 0 };
            let format = image.map(|id| texture_format(&self.scene[id])).transpose()?;
            targets.push(format.map(|format| json!({ "format": format, "writeMask": mask })));
        }
        Ok(json!({
            "kind": "draw",
            "program": program,
            "inputs": inputs,
            "topology": topology,
            "counts": counts,
            "attachments": attachments,
            "targets": targets,
        }))
    }

    /// The shaders with what they use, and the locations that the last of them writes.
    fn program(&mut self, id: PipelineId) -> Result<(Value, Vec<u32>), Stop> {
        if !self.programs.contains_key(&id) {
            let program = self.translate(&self.scene[id])?;
            self.programs.insert(id, program);
        }
        Ok(self.programs[&id].clone())
    }

    fn translate(&mut self, pipeline: &Pipeline) -> Result<(Value, Vec<u32>), Stop> {
        let (mut stages, mut written) = (Vec::new(), Vec::new());
        let mut immediates = &[][..];
        let mut used: BTreeMap<Slot, (Descriptor, u32)> = BTreeMap::new();
        for shader in pipeline.shaders().into_iter().map(|id| &self.scene[id]) {
            let interface = shader.interface().map_err(|it| Fault::Ours.because(it))?;
            if interface.push_constants().is_some_and(|(_, is_used)| is_used) {
                let Some(buffer) = pipeline.push_constants else {
                    return unsupported("a shader that uses push constants, where none are bound");
                };
                immediates = &self.scene[buffer].data[..];
            }
            let visibility = match shader.stage {
                Stage::Vertex => 1,
                Stage::Fragment => 2,
                _ => 4,
            };
            let (stage, writable) = stage(shader, &interface)?;
            for mut descriptor in interface.descriptors().into_iter().filter(|it| it.is_used) {
                if descriptor.kind == DescriptorKind::Storage {
                    descriptor.is_writable = writable.contains(&descriptor.slot);
                }
                used.entry(descriptor.slot).or_insert((descriptor, 0)).1 |= visibility;
            }
            written = interface.locations(StorageClass::Output);
            stages.push(stage);
        }
        let bindings =
            used.into_values().map(|(it, visibility)| self.binding(pipeline, it, visibility));
        let bindings = bindings.collect::<Result<Vec<_>, _>>()?;
        Ok((json!({ "stages": stages, "bindings": bindings, "immediates": immediates }), written))
    }

    fn binding(
        &mut self,
        pipeline: &Pipeline,
        wanted: Descriptor,
        visibility: u32,
    ) -> Result<Value, Stop> {
        use DescriptorKind as Wants;
        let (scene, slot) = (self.scene, wanted.slot);
        let bound = match pipeline.bound_at(slot).collect::<Vec<_>>()[..] {
            [only] if only.view == View::Whole => only.bound,
            [] => return unsupported(format!("a shader that uses {slot}, where nothing is bound")),
            _ => return unsupported("an array of descriptors, or a part of a resource"),
        };
        let (kind, layout, resource) = match (wanted.kind, bound) {
            (Wants::Uniform, Bound::Uniform(id)) => {
                ("buffer", json!({ "type": "uniform" }), json!(self.using(id, "UNIFORM")?))
            }
            (Wants::Storage, Bound::Storage(id)) => {
                let ty = if wanted.is_writable { "storage" } else { "read-only-storage" };
                ("buffer", json!({ "type": ty }), json!(self.using(id, "STORAGE")?))
            }
            (Wants::Image(ty), Bound::StorageImage(id)) if ty.storage => {
                let access = match (wanted.is_readable, wanted.is_writable) {
                    (_, false) => "read-only",
                    (false, _) => "write-only",
                    _ => "read-write",
                };
                let (format, view) = (texture_format(&scene[id])?, dimension(&scene[id]));
                let layout = json!({ "access": access, "format": format, "viewDimension": view });
                ("storageTexture", layout, json!(self.using(id, "STORAGE_BINDING")?))
            }
            (Wants::Image(ty), Bound::Texture(id) | Bound::Combined(id, _)) if !ty.storage => {
                let ty = match scene[id].format.channel {
                    Channel::Uint(_) => "uint",
                    Channel::Sint(_) => "sint",
                    _ => "float",
                };
                let layout = json!({ "sampleType": ty, "viewDimension": dimension(&scene[id]) });
                ("texture", layout, json!(self.using(id, "TEXTURE_BINDING")?))
            }
            (Wants::Sampler, Bound::Sampler(id) | Bound::Combined(_, id)) => {
                let filters = [scene[id].mag_filter, scene[id].min_filter]
                    .contains(&isoshade_scene::Filter::Linear);
                (
                    "sampler",
                    json!({ "type": if filters { "filtering" } else { "non-filtering" } }),
                    sampler(&scene[id])?,
                )
            }
            (Wants::Other(what), _) => return unsupported(what),
            _ => {
                return unsupported(
                    "a combined sampler, a texel buffer, or a descriptor that does not fit",
                );
            }
        };
        let layout = json!({ "binding": slot.binding, "visibility": visibility, kind: layout });
        Ok(json!({ "group": slot.set, "layout": layout, "resource": resource }))
    }
}

/// A shader as WGSL, and the slots of the buffers that it may write there. For a shader with no source, it
/// is the text that the bridge's check has read, but for the flip of a position.
fn stage(shader: &Shader, interface: &Interface) -> Result<(Value, Vec<Slot>), Stop> {
    if let Some(text) = &shader.source {
        let constants = BTreeMap::from_iter(text.overrides.iter().map(|it| (it.key(), it.value)));
        let writable =
            interface.descriptors().into_iter().filter(|it| it.is_writable).map(|it| it.slot);
        let stage =
            json!({ "code": text.as_str(), "entryPoint": text.entry, "constants": constants });
        return Ok((stage, writable.collect()));
    }
    let binary = lower(interface, &Numbering::default()).or_else(unsupported)?;
    let translated = naga::read(&binary).and_then(|(module, info)| {
        Ok((naga::write_wgsl(&module, &info)?, naga::writable_buffers(&module)))
    });
    let (code, writable) = translated.map_err(|stop| match stop.fault {
        Fault::Rejected => Stop { fault: Fault::InvalidInput, ..stop },
        _ => stop,
    })?;
    let entry = Language::Wgsl.entry_name(code.as_bytes(), shader.stage, &shader.entry);
    // The judge has seen that control flow is uniform where it must be, which WGSL cannot prove.
    let code = format!("{NO_UNIFORMITY}{code}");
    Ok((json!({ "code": code, "entryPoint": entry, "constants": {} }), writable))
}
