//! The vertex inputs and the indices of a draw.

use std::ops::Range;

use wgpu::{BufferUsages, PrimitiveTopology};

use super::resources::Resources;
use super::{Gpu, formats, transfer, unsupported};
use crate::{Fault, Stop};
use isoshade_scene::{Attribute, Channel, Pipeline, Program, Topology, Vertices};

/// How one vertex input lies in its buffer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Input {
    pub attribute: wgpu::VertexAttribute,
    pub stride: u64,
    pub step_mode: wgpu::VertexStepMode,
}

/// All that a draw decides of a render pipeline.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Assembly {
    pub inputs: Vec<Input>,
    pub topology: PrimitiveTopology,
    pub is_indexed: bool,
}

/// A draw as wgpu takes it.
pub struct Draw {
    pub assembly: Assembly,
    /// The buffer of each input, and where in it that starts.
    buffers: Vec<(wgpu::Buffer, u64)>,
    indices: Option<wgpu::Buffer>,
    /// The vertices, or the places in `indices`.
    range: Range<u32>,
    instances: Range<u32>,
}

/// wgpu's name for a topology, if it has one. The others become lists.
pub fn native_topology(topology: Topology) -> Option<PrimitiveTopology> {
    match topology {
        Topology::TriangleList => Some(PrimitiveTopology::TriangleList),
        Topology::TriangleStrip => Some(PrimitiveTopology::TriangleStrip),
        Topology::PointList => Some(PrimitiveTopology::PointList),
        Topology::LineList => Some(PrimitiveTopology::LineList),
        Topology::LineStrip => Some(PrimitiveTopology::LineStrip),
        _ => None,
    }
}

/// wgpu's name for the format of an attribute, if it can read the attribute where it lies.
pub fn native_format(attribute: &Attribute) -> Option<wgpu::VertexFormat> {
    let is_aligned = (attribute.offset | attribute.stride).is_multiple_of(4);
    formats::vertex(attribute.format)
        .filter(|format| is_aligned && format.size() <= attribute.stride.into())
}

impl Draw {
    pub fn new(
        gpu: &Gpu,
        resources: &mut Resources,
        pipeline: &Pipeline,
        vertices: Vertices,
    ) -> Result<Self, Stop> {
        let Program::Graphics { attributes, size, state, .. } = &pipeline.program else {
            return Err(Fault::Ours.because("a draw with a compute pipeline"));
        };
        let native = native_topology(vertices.topology());
        let corners = vertices.topology().corners();
        let list = if corners == 2 {
            PrimitiveTopology::LineList
        } else {
            PrimitiveTopology::TriangleList
        };
        let assembly =
            Assembly { inputs: Vec::new(), topology: native.unwrap_or(list), is_indexed: false };
        let mut draw =
            Self { assembly, buffers: Vec::new(), indices: None, range: 0..0, instances: 0..1 };
        let Vertices::Array { topology, run, is_indexed, instances } = vertices else {
            let points = vertices.corners(*size).unwrap_or_default();
            let bytes: Vec<_> =
                points.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
            let attribute = wgpu::VertexAttribute {
                format: wgpu::VertexFormat::Float32x2,
                offset: 0,
                shader_location: 0,
            };
            draw.assembly.inputs.push(Input {
                attribute,
                stride: 8,
                step_mode: wgpu::VertexStepMode::Vertex,
            });
            draw.buffers.push((transfer::buffer(gpu, &bytes, BufferUsages::VERTEX)?, 0));
            return Ok(Self { range: 0..points.len() as u32, ..draw });
        };
        (draw.range, draw.instances) = (run.range(), instances.range());
        attributes.iter().try_for_each(|it| draw.add_input(gpu, resources, pipeline, it))?;
        if is_indexed || native.is_none() {
            // With 32 bits, no index that Amber can draw restarts a strip.
            let mut indices: Vec<u32> = match state.indices.filter(|_| is_indexed) {
                Some(id) => {
                    let channel = Channel::Uint(resources.scene[id].format.channel.bits() as u8);
                    let all =
                        resources.bytes(id)?.chunks_exact(channel.bytes()).take(run.count as usize);
                    all.map(|bytes| (channel.load(bytes) as u32).wrapping_add(run.first)).collect()
                }
                None => run.range().collect(),
            };
            if native.is_none() {
                let places =
                    topology.primitives(indices.len()).flat_map(|it| it.into_iter().take(corners));
                indices = places.map(|at| indices[at]).collect();
            }
            let bytes: Vec<_> = indices.iter().flat_map(|it| it.to_le_bytes()).collect();
            draw.indices = Some(transfer::buffer(gpu, &bytes, BufferUsages::INDEX)?);
            (draw.range, draw.assembly.is_indexed) = (0..indices.len() as u32, true);
        }
        Ok(draw)
    }

    fn add_input(
        &mut self,
        gpu: &Gpu,
        resources: &mut Resources,
        pipeline: &Pipeline,
        it: &Attribute,
    ) -> Result<(), Stop> {
        let (format, stride, buffer, start) =
            match (native_format(it), formats::vertex(formats::wide(it.format))) {
                // wgpu does not let a draw write its own vertices.
                (Some(format), _) if pipeline.outputs().any(|id| id == it.buffer) => {
                    (format, it.stride.into(), resources.snapshot(it.buffer)?, it.offset.into())
                }
                (Some(format), _) => {
                    (format, it.stride.into(), resources.buffer(it.buffer)?, it.offset.into())
                }
                (None, Some(wide)) if it.format.channel.bits() <= 32 => {
                    let bytes = resources.bytes(it.buffer)?;
                    let elements = (0..bytes.len() as u32)
                        .map_while(|n| bytes.get(it.place(n)..)?.get(..it.format.bytes()));
                    (
                        wide,
                        wide.size(),
                        transfer::buffer(
                            gpu,
                            &formats::widen(it.format, elements),
                            BufferUsages::VERTEX,
                        )?,
                        0,
                    )
                }
                _ => return unsupported(format!("a vertex input of the format {}", it.format)),
            };
        if start >= buffer.size() {
            return unsupported(format!(
                "a vertex input at location {}, beyond the end of its buffer",
                it.location
            ));
        }
        let step_mode = if it.is_per_instance {
            wgpu::VertexStepMode::Instance
        } else {
            wgpu::VertexStepMode::Vertex
        };
        let attribute = wgpu::VertexAttribute { format, offset: 0, shader_location: it.location };
        self.assembly.inputs.push(Input { attribute, stride, step_mode });
        self.buffers.push((buffer, start));
        Ok(())
    }

    pub fn record(self, pass: &mut wgpu::RenderPass) {
        for (at, (buffer, start)) in (0..).zip(&self.buffers) {
            pass.set_vertex_buffer(at, buffer.slice(start..));
        }
        match self.indices {
            _ if self.range.is_empty() => {}
            Some(indices) => {
                pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(self.range, 0, self.instances);
            }
            None => pass.draw(self.range, self.instances),
        }
    }
}
