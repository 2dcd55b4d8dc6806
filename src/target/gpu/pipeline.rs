//! Compiling a pipeline's shaders, and recording a draw or a dispatch with them.

use std::borrow::Cow;

use wgpu::ColorWrites;

use super::bindings::Bindings;
use super::lower::lower;
use super::resources::{Resources, by_location};
use super::{Gpu, formats, support, unsupported};
use crate::scene::interface::Interface;
use crate::scene::{Pipeline, Program, Topology, Vertices};
use crate::spirv::{Binary, Decoration, StorageClass};
use crate::target::{Fault, Stop, step};

/// The shaders of a pipeline, handed to wgpu.
pub struct Compiled<'s> {
    gpu: &'s Gpu,
    resources: &'s Resources<'s>,
    pipeline: &'s Pipeline,
    bindings: Bindings<'s>,
    /// Each stage's module and entry point.
    stages: Vec<(wgpu::ShaderModule, String)>,
    /// The locations at which the first stage's inputs start.
    inputs: Vec<u32>,
    /// The components that the last stage declares at each location.
    writes: Vec<ColorWrites>,
}

impl<'s> Compiled<'s> {
    pub fn new(
        gpu: &'s Gpu,
        resources: &'s Resources<'s>,
        pipeline: &'s Pipeline,
    ) -> Result<Self, Stop> {
        let shaders: Vec<_> =
            pipeline.shaders().into_iter().map(|id| &resources.scene[id]).collect();
        let modules = shaders.iter().map(|shader| shader.binary.decode());
        let modules = (modules.collect::<Result<Vec<_>, _>>())
            .map_err(|it| Fault::Ours.because(it.to_string()))?;
        let interfaces = modules
            .iter()
            .zip(&shaders)
            .map(|(module, shader)| Interface::of_shader(module, shader));
        let interfaces =
            interfaces.collect::<Result<Vec<_>, _>>().map_err(|it| Fault::Ours.because(it))?;
        let bindings = Bindings::new(gpu, resources, pipeline, &interfaces)?;
        let mut stages = Vec::new();
        for interface in &interfaces {
            support::check(gpu, interface)?;
            let binary = lower(interface, &bindings.numbering).or_else(unsupported)?;
            stages.push((hand_over(gpu, interface, &binary)?, interface.entry.name.clone()));
        }
        let inputs = interfaces[0]
            .varyings(StorageClass::Input)
            .iter()
            .filter_map(|it| it.location)
            .collect();
        let last = &interfaces[interfaces.len() - 1];
        let writes = (0..by_location(pipeline).len() as u32).map(|at| declared(last, at)).collect();
        gpu.check().map(|()| Self { gpu, resources, pipeline, bindings, stages, inputs, writes })
    }

    pub fn dispatch(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        [x, y, z]: [u32; 3],
    ) -> Result<(), Stop> {
        let (module, entry) = &self.stages[0];
        let pipeline = self.gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&self.bindings.layout),
            module,
            entry_point: Some(entry),
            compilation_options: Default::default(),
            cache: None,
        });
        self.gpu.check()?;
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        self.bindings.groups.iter().for_each(|(set, group)| pass.set_bind_group(*set, group, &[]));
        if !self.bindings.immediates.is_empty() {
            pass.set_immediates(0, self.bindings.immediates);
        }
        pass.dispatch_workgroups(x, y, z);
        Ok(())
    }

    pub fn draw(&self, encoder: &mut wgpu::CommandEncoder, vertices: Vertices) -> Result<(), Stop> {
        let inputs = self.vertex_inputs(vertices)?;
        let (topology, range) = match vertices {
            Vertices::Rect { .. } => (Topology::TriangleStrip, 0..4),
            Vertices::Array { topology, run, .. } => (topology, run.range()),
            Vertices::Grid { .. } => return unsupported("DRAW_GRID"),
        };
        let pipeline = self.render_pipeline(&inputs, topology)?;
        let mut pass = self.resources.begin_pass(encoder, self.pipeline, wgpu::LoadOp::Load);
        pass.set_pipeline(&pipeline);
        self.bindings.groups.iter().for_each(|(set, group)| pass.set_bind_group(*set, group, &[]));
        if !self.bindings.immediates.is_empty() {
            pass.set_immediates(0, self.bindings.immediates);
        }
        (0..)
            .zip(&inputs)
            .for_each(|(at, (_, buffer))| pass.set_vertex_buffer(at, buffer.slice(..)));
        pass.draw(range, 0..1);
        Ok(())
    }

    fn vertex_inputs(
        &self,
        vertices: Vertices,
    ) -> Result<Vec<(wgpu::VertexAttribute, wgpu::Buffer)>, Stop> {
        let Program::Graphics { attributes, size: frame, .. } = &self.pipeline.program else {
            return Err(Fault::Ours.because("a draw with a compute pipeline"));
        };
        let attribute =
            |format, shader_location| wgpu::VertexAttribute { format, offset: 0, shader_location };
        let mut inputs = Vec::new();
        if let Some(corners) = vertices.corners(*frame) {
            let bytes: Vec<u8> =
                corners.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
            let buffer = self.resources.buffer(&bytes, wgpu::BufferUsages::VERTEX)?;
            inputs.push((attribute(wgpu::VertexFormat::Float32x2, 0), buffer));
        } else {
            for it in attributes {
                let format = formats::vertex(self.resources.scene[it.buffer].format)?;
                inputs.push((
                    attribute(format, it.location),
                    self.resources.buffers[&it.buffer].clone(),
                ));
            }
        }
        match self.inputs.iter().find(|&&at| inputs.iter().all(|(it, _)| it.shader_location != at))
        {
            Some(at) => {
                unsupported(format!("a vertex input at location {at}, where there is no data"))
            }
            None => Ok(inputs),
        }
    }

    fn render_pipeline(
        &self,
        inputs: &[(wgpu::VertexAttribute, wgpu::Buffer)],
        topology: Topology,
    ) -> Result<wgpu::RenderPipeline, Stop> {
        let buffers: Vec<_> = (inputs.iter())
            .map(|(attribute, _)| {
                Some(wgpu::VertexBufferLayout {
                    array_stride: attribute.format.size(),
                    step_mode: wgpu::VertexStepMode::Vertex,
                    attributes: std::slice::from_ref(attribute),
                })
            })
            .collect();
        let mut targets = Vec::new();
        for (image, &write_mask) in by_location(self.pipeline).into_iter().zip(&self.writes) {
            let format =
                image.map(|id| formats::texture(self.resources.scene[id].format)).transpose()?;
            targets.push(format.map(|format| wgpu::ColorTargetState {
                format,
                blend: None,
                write_mask,
            }));
        }
        let topology = match topology {
            Topology::TriangleList => wgpu::PrimitiveTopology::TriangleList,
            Topology::TriangleStrip => wgpu::PrimitiveTopology::TriangleStrip,
            _ => return unsupported(format!("{topology:?}")),
        };
        let (vertex, fragment) = (&self.stages[0], &self.stages[1]);
        let pipeline = self.gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&self.bindings.layout),
            vertex: wgpu::VertexState {
                module: &vertex.0,
                entry_point: Some(&vertex.1),
                compilation_options: Default::default(),
                buffers: &buffers,
            },
            primitive: wgpu::PrimitiveState { topology, ..Default::default() },
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module: &fragment.0,
                entry_point: Some(&fragment.1),
                compilation_options: Default::default(),
                targets: &targets,
            }),
            multiview_mask: None,
            cache: None,
        });
        self.gpu.check().map(|()| pipeline)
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
    binary: &Binary,
) -> Result<wgpu::ShaderModule, Stop> {
    if !gpu.is_passthrough {
        let source = wgpu::ShaderSource::Naga(Cow::Owned(step::naga::read(binary)?.0));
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
