//! The executor `gl`: a scene on OpenGL itself.
#![expect(unsafe_code, reason = "this is the C interface of EGL and OpenGL")]

mod context;
mod formats;
mod objects;
mod program;

use glow::HasContext;
use isoshade_scene::{
    Attribute, Bound, Channel, Command, Format, ImageKind, Outputs, Pipeline, PipelineId, Program,
    ResourceId, Scene, Slot, State, Topology, Vertices, View,
};
use isoshade_source::print::{Unit, UnitKind};
use rustc_hash::FxHashMap;

use self::context::Context;
use self::formats::{stored, target};
use self::objects::{Object, Objects};
pub use self::program::printed;
use super::{Adapter, unsupported};
use crate::declared::only;
use crate::executor::Device;
use crate::{Fault, Stop};

/// An open context.
pub struct OpenGlDevice(Context);

impl OpenGlDevice {
    /// Opens the renderer that has `name` in its own, if one is wanted.
    pub fn open(name: Option<&str>) -> Result<Self, String> {
        Context::open(name).map(Self)
    }
}

impl Device for OpenGlDevice {
    fn adapter(&self) -> &Adapter {
        &self.0.adapter
    }

    fn version(&self) -> String {
        "through EGL".to_owned()
    }

    fn run(&mut self, scene: &Scene) -> Result<Option<Outputs>, Stop> {
        let (gl, mut objects) = (&self.0.gl, Objects::new(&self.0.gl));
        let resources =
            scene.resources.iter().map(|it| objects.resource(it)).collect::<Result<_, _>>();
        let outputs = resources.and_then(|resources| {
            Run { scene, objects, resources, programs: FxHashMap::default() }.all()
        });
        // SAFETY: the context is current.
        match unsafe { gl.get_error() } {
            glow::CONTEXT_LOST | glow::OUT_OF_MEMORY => {
                Err(Fault::DeviceLost.because("OpenGL has lost its context or its memory"))
            }
            error @ 1.. if outputs.is_ok() => {
                unsupported(format!("what OpenGL refuses with the error {error:#x}"))
            }
            _ => outputs.map(Some),
        }
    }
}

/// One scene on the context, which is current.
struct Run<'r> {
    scene: &'r Scene,
    objects: Objects<'r>,
    resources: Vec<Object>,
    programs: FxHashMap<PipelineId, (glow::Program, Vec<Unit>)>,
}

impl Run<'_> {
    fn all(mut self) -> Result<Outputs, Stop> {
        let (scene, gl) = (self.scene, self.objects.gl);
        for &command in &scene.commands {
            match command {
                Command::Clear { pipeline, colour, .. } => self.clear(&scene[pipeline], colour)?,
                Command::Draw { pipeline, vertices } => {
                    self.bind(pipeline).and_then(|()| self.draw(&scene[pipeline], vertices))?
                }
                Command::Dispatch { pipeline, groups: [x, y, z] } => {
                    // SAFETY: the context is current.
                    self.bind(pipeline).map(|()| unsafe { gl.dispatch_compute(x, y, z) })?
                }
                Command::Copy { .. } => return unsupported("COPY"),
            }
            // SAFETY: the context is current.
            unsafe { gl.memory_barrier(glow::ALL_BARRIER_BITS) };
        }
        let contents =
            |id: ResourceId| Ok((id, self.objects.contents(self.resources[id.0], &scene[id])?));
        scene.outputs().into_iter().map(contents).collect()
    }

    /// Makes a pipeline's program current, with its resources.
    fn bind(&mut self, id: PipelineId) -> Result<(), Stop> {
        let (scene, gl) = (self.scene, self.objects.gl);
        let linked = self
            .programs
            .remove(&id)
            .map_or_else(|| program::link(&mut self.objects, scene, &scene[id]), Ok)?;
        let bound = |(set, binding)| match only(scene[id].bound_at(Slot { set, binding })) {
            Some(it) if it.view == View::Whole => Ok(it.bound),
            _ => unsupported("a binding that does not have one whole resource"),
        };
        for &Unit { kind, index, resource, sampler } in &linked.1 {
            let sampler = match sampler.map(bound).transpose()? {
                Some(Bound::Sampler(id) | Bound::Combined(_, id)) => {
                    Some(self.objects.sampler(&scene[id])?)
                }
                _ => None,
            };
            let Some(own) = bound(resource)?.resource() else {
                return unsupported("a descriptor that does not fit");
            };
            // SAFETY: the context is current, and has made each object.
            unsafe {
                match (kind, self.resources[own.0], scene[own].image()) {
                    (UnitKind::Uniform, Object::Buffer(it), _) => {
                        gl.bind_buffer_base(glow::UNIFORM_BUFFER, index, Some(it))
                    }
                    (UnitKind::Storage, Object::Buffer(it), _) => gl.bind_buffer_range(
                        glow::SHADER_STORAGE_BUFFER,
                        index,
                        Some(it),
                        0,
                        scene[own].data.len() as i32,
                    ),
                    (UnitKind::Texture, Object::Image(it), Some(shape)) => {
                        gl.active_texture(glow::TEXTURE0 + index);
                        gl.bind_texture(target(shape), Some(it));
                        gl.bind_sampler(index, sampler);
                    }
                    (UnitKind::Image, Object::Image(it), _) => gl.bind_image_texture(
                        index,
                        Some(it),
                        0,
                        true,
                        0,
                        glow::READ_WRITE,
                        stored(scene[own].format)?.internal,
                    ),
                    _ => return unsupported("a descriptor that does not fit"),
                }
            }
        }
        // SAFETY: the context is current, and has linked the program.
        unsafe { gl.use_program(Some(linked.0)) };
        self.programs.insert(id, linked);
        Ok(())
    }

    /// Makes the attachments of `pipeline` those that are drawn to.
    fn attach(&mut self, pipeline: &Pipeline) -> Result<(), Stop> {
        let (gl, mut buffers) = (self.objects.gl, Vec::new());
        if pipeline.state() != State::default() {
            return unsupported("indices, a viewport, depth, stencil or blending");
        }
        // SAFETY: the context is current, and has made each object.
        unsafe {
            let framebuffer = self.objects.own(gl.create_framebuffer(), Object::Framebuffer)?;
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer));
            for it in pipeline.attachments() {
                let is_flat =
                    self.scene[it.image].image().is_some_and(|it| it.kind == ImageKind::D2);
                let (Object::Image(image), 0..8, true) =
                    (self.resources[it.image.0], it.location, is_flat)
                else {
                    return unsupported("an attachment that is not one of eight flat images");
                };
                buffers.resize(buffers.len().max(it.location as usize + 1), glow::NONE);
                buffers[it.location as usize] = glow::COLOR_ATTACHMENT0 + it.location;
                gl.framebuffer_texture(
                    glow::FRAMEBUFFER,
                    glow::COLOR_ATTACHMENT0 + it.location,
                    Some(image),
                    0,
                );
            }
            gl.draw_buffers(&buffers);
            if let Program::Graphics { size: [width, height], .. } = pipeline.program {
                gl.viewport(0, 0, width as i32, height as i32);
            }
        }
        Ok(())
    }

    fn clear(&mut self, pipeline: &Pipeline, colour: [f64; 4]) -> Result<(), Stop> {
        self.attach(pipeline)?;
        for it in pipeline.attachments() {
            // SAFETY: the context is current.
            unsafe {
                match self.scene[it.image].format.channel {
                    Channel::Uint(_) => self.objects.gl.clear_buffer_u32_slice(
                        glow::COLOR,
                        it.location,
                        &colour.map(|it| it as u32),
                    ),
                    Channel::Sint(_) => self.objects.gl.clear_buffer_i32_slice(
                        glow::COLOR,
                        it.location,
                        &colour.map(|it| it as i32),
                    ),
                    _ => self.objects.gl.clear_buffer_f32_slice(
                        glow::COLOR,
                        it.location,
                        &colour.map(|it| it as f32),
                    ),
                }
            }
        }
        Ok(())
    }

    fn draw(&mut self, pipeline: &Pipeline, vertices: Vertices) -> Result<(), Stop> {
        let (gl, Program::Graphics { attributes, size, .. }) = (self.objects.gl, &pipeline.program)
        else {
            return Err(Fault::Ours.because("a draw with a compute pipeline"));
        };
        let mode = match vertices.topology() {
            Topology::TriangleList => glow::TRIANGLES,
            Topology::TriangleStrip => glow::TRIANGLE_STRIP,
            other => return unsupported(format!("the topology {other:?}")),
        };
        self.attach(pipeline)?;
        // SAFETY: the context is current.
        unsafe {
            gl.bind_vertex_array(Some(
                self.objects.own(gl.create_vertex_array(), Object::VertexArray)?,
            ))
        };
        let (first, count, instances) = match vertices {
            Vertices::Array { instances, .. } if instances.first > 0 => {
                return unsupported("a first instance");
            }
            Vertices::Array { run, instances, .. } => {
                for it in attributes {
                    let Object::Buffer(buffer) = self.resources[it.buffer.0] else {
                        return unsupported("vertices in an image");
                    };
                    self.attribute(it, buffer)?;
                }
                (run.first, run.count, instances.count)
            }
            _ => {
                let corners = vertices.corners(*size).unwrap_or_default();
                let buffer = self.objects.buffer(&Vec::from_iter(
                    corners.as_flattened().iter().flat_map(|it| it.to_le_bytes()),
                ))?;
                self.attribute(
                    &Attribute::new(0, ResourceId(0), Format::new(Channel::Float(32), 2)),
                    buffer,
                )?;
                (0, corners.len() as u32, 1)
            }
        };
        // SAFETY: the context is current. The judge has seen that each vertex is in its buffer.
        unsafe { gl.draw_arrays_instanced(mode, first as i32, count as i32, instances as i32) };
        Ok(())
    }

    fn attribute(&self, own: &Attribute, buffer: glow::Buffer) -> Result<(), Stop> {
        let (gl, it, location) = (self.objects.gl, stored(own.format)?, own.location);
        if own.format.bgr || own.stride == 0 {
            return unsupported("vertices that have blue first, or no stride");
        }
        let (count, stride, offset) =
            (own.format.count.into(), own.stride as i32, own.offset as i32);
        // SAFETY: the context is current, and has made the buffer.
        unsafe {
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer));
            gl.enable_vertex_attrib_array(location);
            gl.vertex_attrib_divisor(location, own.is_per_instance.into());
            match it.is_integer {
                true => gl.vertex_attrib_pointer_i32(location, count, it.ty, stride, offset),
                false => gl.vertex_attrib_pointer_f32(location, count, it.ty, true, stride, offset),
            }
        }
        Ok(())
    }
}
