//! Compiling a pipeline's shaders, and recording a draw or a dispatch with them.

use std::borrow::Cow;

use ash::vk::PipelineShaderStageCreateFlags as StageFlags;
use rustc_hash::FxHashMap;
use wgpu::ColorWrites;

use super::bindings::Bindings;
use super::features::with_stage_flags;
use super::lower::{Numbering, lower};
use super::resources::{Resources, by_location};
use super::vertices::{Assembly, Draw};
use super::{Gpu, formats, state, support, unsupported};
use crate::compiler::naga;
use crate::{Fault, Stop};
use isoshade_scene::interface::Interface;
use isoshade_scene::{Command, Pipeline, Scene, Slot, Vertices};
use isoshade_spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};

/// The shaders of a pipeline, handed to wgpu.
pub struct Compiled {
    pipeline: Pipeline,
    bindings: Bindings,
    stages: Vec<Stage>,
    /// The locations at which the first stage's inputs start.
    inputs: Vec<u32>,
    /// The components that the last stage declares at each location.
    writes: Vec<ColorWrites>,
    /// Whether a compute pipeline requires full subgroups.
    fills_subgroups: bool,
    /// What the driver has compiled so far.
    compute: Option<wgpu::ComputePipeline>,
    render: FxHashMap<Assembly, wgpu::RenderPipeline>,
}

/// One shader, as wgpu has it.
struct Stage {
    module: wgpu::ShaderModule,
    entry: String,
    /// The values of overrides, by their keys.
    constants: Vec<(String, f64)>,
}

impl Stage {
    fn constants(&self) -> Vec<(&str, f64)> {
        self.constants.iter().map(|(key, value)| (&**key, *value)).collect()
    }
}

fn options<'c>(constants: &'c [(&'c str, f64)]) -> wgpu::PipelineCompilationOptions<'c> {
    wgpu::PipelineCompilationOptions { constants, ..Default::default() }
}

impl Compiled {
    pub fn new(gpu: &Gpu, scene: &Scene, pipeline: &Pipeline) -> Result<Self, Stop> {
        let shaders: Vec<_> = pipeline.shaders().into_iter().map(|id| &scene[id]).collect();
        let modules = shaders.iter().map(|shader| shader.binary.decode());
        let modules = (modules.collect::<Result<Vec<_>, _>>())
            .map_err(|it| Fault::Ours.because(it.to_string()))?;
        let interfaces = modules
            .iter()
            .zip(&shaders)
            .map(|(module, shader)| Interface::of_shader(module, shader));
        let interfaces =
            interfaces.collect::<Result<Vec<_>, _>>().map_err(|it| Fault::Ours.because(it))?;
        let bindings = Bindings::new(gpu, scene, pipeline, &interfaces)?;
        let mut stages = Vec::new();
        for (interface, shader) in interfaces.iter().zip(&shaders) {
            let text = gpu.text_of(shader);
            let module = text.map_or_else(
                || hand_over(gpu, interface, &bindings.numbering),
                |it| gpu.read(it),
            )?;
            let constants =
                text.iter().flat_map(|it| &it.overrides).map(|it| (it.key(), it.value)).collect();
            stages.push(Stage { module, entry: interface.entry.name.clone(), constants });
        }
        let inputs = interfaces[0].locations(StorageClass::Input);
        let last = &interfaces[interfaces.len() - 1];
        let writes = (0..by_location(pipeline).len() as u32).map(|at| declared(last, at)).collect();
        let greatest = gpu.device.adapter_info().subgroup_max_size;
        let fills_subgroups = gpu.abilities.fills_subgroups(last, greatest);
        let (compute, render) = Default::default();
        gpu.check_compiled().map(|()| Self {
            pipeline: pipeline.clone(),
            bindings,
            stages,
            inputs,
            writes,
            fills_subgroups,
            compute,
            render,
        })
    }

    /// Records a draw or a dispatch.
    pub fn run(
        &mut self,
        gpu: &Gpu,
        resources: &mut Resources,
        command: Command,
    ) -> Result<(), Stop> {
        match command {
            Command::Draw { vertices, .. } => self.draw(gpu, resources, vertices),
            Command::Dispatch { groups, .. } => self.dispatch(gpu, resources, groups),
            Command::Clear { .. } | Command::Copy { .. } => Ok(()),
        }
    }

    #[expect(unsafe_code, reason = "wgpu cannot require full subgroups")]
    fn dispatch(
        &mut self,
        gpu: &Gpu,
        resources: &mut Resources,
        [x, y, z]: [u32; 3],
    ) -> Result<(), Stop> {
        let stage @ Stage { module, entry, .. } = &self.stages[0];
        let create = || {
            gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&self.bindings.layout),
                module,
                entry_point: Some(entry),
                compilation_options: options(&stage.constants()),
                cache: None,
            })
        };
        let flags = if self.fills_subgroups {
            StageFlags::REQUIRE_FULL_SUBGROUPS
        } else {
            StageFlags::empty()
        };
        // SAFETY: `Abilities::fills_subgroups` has Vulkan's conditions for that flag.
        let pipeline =
            self.compute.get_or_insert_with(|| unsafe { with_stage_flags(flags, create) });
        gpu.check_compiled()?;
        let groups = self.bindings.groups(gpu, resources)?;
        self.bindings.write(resources);
        let mut pass = resources.encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        (0..).zip(&groups.sets).for_each(|(set, group)| pass.set_bind_group(set, group, &[]));
        if !groups.immediates.is_empty() {
            pass.set_immediates(0, &groups.immediates);
        }
        pass.dispatch_workgroups(x, y, z);
        Ok(())
    }

    fn draw(
        &mut self,
        gpu: &Gpu,
        resources: &mut Resources,
        vertices: Vertices,
    ) -> Result<(), Stop> {
        let draw = Draw::new(gpu, resources, &self.pipeline, vertices)?;
        if !self.render.contains_key(&draw.assembly) {
            let compiled = self.render_pipeline(gpu, resources.scene, &draw.assembly)?;
            self.render.insert(draw.assembly.clone(), compiled);
        }
        let groups = self.bindings.groups(gpu, resources)?;
        let mut pass = resources.begin_pass(&self.pipeline, None)?;
        pass.set_pipeline(&self.render[&draw.assembly]);
        (0..).zip(&groups.sets).for_each(|(set, group)| pass.set_bind_group(set, group, &[]));
        if !groups.immediates.is_empty() {
            pass.set_immediates(0, &groups.immediates);
        }
        let state = self.pipeline.state();
        if let Some(it) = state.viewport {
            let ([x, y], [width, height], [near, far]) = (it.position, it.size, it.depths);
            pass.set_viewport(x, y, width, height, near, far);
        }
        pass.set_stencil_reference(state::leading_face(&state)?.reference.into());
        draw.record(&mut pass);
        drop(pass);
        self.bindings.write(resources);
        Ok(())
    }

    fn render_pipeline(
        &self,
        gpu: &Gpu,
        scene: &Scene,
        assembly: &Assembly,
    ) -> Result<wgpu::RenderPipeline, Stop> {
        let is_given =
            |at: &&u32| assembly.inputs.iter().any(|it| it.attribute.shader_location == **at);
        if let Some(at) = self.inputs.iter().find(|at| !is_given(at)) {
            return unsupported(format!("a vertex input at location {at}, where there is no data"));
        }
        let buffers: Vec<_> = (assembly.inputs.iter())
            .map(|input| {
                Some(wgpu::VertexBufferLayout {
                    array_stride: input.stride,
                    step_mode: input.step_mode,
                    attributes: std::slice::from_ref(&input.attribute),
                })
            })
            .collect();
        let (state, topology) = (self.pipeline.state(), assembly.topology);
        let mut targets = Vec::new();
        for (attachment, &write_mask) in by_location(&self.pipeline).into_iter().zip(&self.writes) {
            let format =
                attachment.map(|it| formats::texture(scene[it.image].format)).transpose()?;
            let blend = state.blend.map(state::blend);
            targets.push(format.map(|format| wgpu::ColorTargetState { format, blend, write_mask }));
        }
        let depth_stencil = state
            .depth_image
            .map(|id| state::depth_stencil(&state, scene[id].format, topology.is_triangles()));
        let samples =
            self.pipeline.drawn().find_map(|id| scene[id].image()).map_or(1, |it| it.samples);
        let (vertex, fragment) = (&self.stages[0], &self.stages[1]);
        let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&self.bindings.layout),
            vertex: wgpu::VertexState {
                module: &vertex.module,
                entry_point: Some(&vertex.entry),
                compilation_options: options(&vertex.constants()),
                buffers: &buffers,
            },
            primitive: wgpu::PrimitiveState {
                topology,
                strip_index_format: (assembly.is_indexed && topology.is_strip())
                    .then_some(wgpu::IndexFormat::Uint32),
                unclipped_depth: state.depth.is_clamped,
                polygon_mode: state::polygon_mode(state.polygon_mode),
                ..Default::default()
            },
            depth_stencil: depth_stencil.transpose()?,
            multisample: wgpu::MultisampleState { count: samples, ..Default::default() },
            fragment: Some(wgpu::FragmentState {
                module: &fragment.module,
                entry_point: Some(&fragment.entry),
                compilation_options: options(&fragment.constants()),
                targets: &targets,
            }),
            multiview_mask: None,
            cache: None,
        });
        gpu.check_compiled().map(|()| pipeline)
    }
}

/// The components of an attachment that a shader has outputs for. Vulkan leaves the others
/// undefined; masking them keeps them the same from run to run.
fn declared(fragment: &Interface, location: u32) -> ColorWrites {
    let defs = &fragment.definitions;
    let masks = fragment.varyings(StorageClass::Output).into_iter().map(|output| {
        let first = defs.decoration(output.variable, Decoration::Component).unwrap_or(0);
        match defs.components(output.ty) {
            Some((_, count)) if output.location == Some(location) => {
                ((1 << count.min(4)) - 1) << first.min(4)
            }
            Some(_) => 0,
            None => u32::MAX,
        }
    });
    masks.map(ColorWrites::from_bits_truncate).collect()
}

#[expect(unsafe_code, reason = "passthrough gives a driver words that wgpu has not checked")]
fn hand_over(
    gpu: &Gpu,
    interface: &Interface,
    numbering: &Numbering,
) -> Result<wgpu::ShaderModule, Stop> {
    support::check(gpu, interface)?;
    let binary = &lower(interface, numbering).or_else(unsupported)?;
    if !gpu.is_passthrough {
        if interface.entry.model == ExecutionModel::Vertex
            && interface.built_in(BuiltIn::Position).is_none()
        {
            return unsupported("a vertex shader with no Position, which naga needs");
        }
        let mut module = naga::read(binary)?.0;
        // naga overlooks `NonWritable` on a block's members, and wgpu holds it against the layout.
        for it in interface.descriptors().iter().filter(|it| it.is_used && !it.is_writable) {
            let binding = numbering.bindings.get(&it.slot).copied().unwrap_or(it.slot.binding);
            naga::make_read_only(&mut module, Slot { binding, ..it.slot });
        }
        let source = wgpu::ShaderSource::Naga(Cow::Owned(module));
        return Ok(gpu
            .device
            .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }));
    }
    let entry = wgpu::PassthroughShaderEntryPoint {
        name: Cow::Borrowed(&interface.entry.name),
        workgroup_size: interface.workgroup_size().unwrap_or([0; 3]).into(),
    };
    let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
        entry_points: Cow::Owned(vec![entry]),
        spirv: Some(Cow::Borrowed(binary.words())),
        ..Default::default()
    };
    // SAFETY: nothing can vouch for what a driver does with a module; finding out is the point. It
    // happens in a worker process that is meant to be lost, and the layout matches the module.
    Ok(unsafe { gpu.device.create_shader_module_passthrough(descriptor) })
}
