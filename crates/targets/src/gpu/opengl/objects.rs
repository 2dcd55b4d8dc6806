//! The buffers, images and samplers of one scene.

use glow::{HasContext, PixelPackData, PixelUnpackData};
use isoshade_scene::{AddressMode, Filter, ImageKind, Resource, Sampler};

use super::formats::{stored, target};
use crate::gpu::unsupported;
use crate::{Fault, Stop};

/// OpenGL may round the size of a uniform block up to this.
const BLOCK_ALIGNMENT: usize = 16;

/// Something that a scene has made, and that is deleted with it.
#[derive(Clone, Copy)]
pub enum Object {
    Buffer(glow::Buffer),
    Image(glow::Texture),
    Sampler(glow::Sampler),
    Program(glow::Program),
    Framebuffer(glow::Framebuffer),
    VertexArray(glow::VertexArray),
}

/// The objects of one scene.
pub struct Objects<'g> {
    pub gl: &'g glow::Context,
    all: Vec<Object>,
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        for object in self.all.drain(..) {
            // SAFETY: the context is current, and has made the object.
            unsafe {
                match object {
                    Object::Buffer(it) => self.gl.delete_buffer(it),
                    Object::Image(it) => self.gl.delete_texture(it),
                    Object::Sampler(it) => self.gl.delete_sampler(it),
                    Object::Program(it) => self.gl.delete_program(it),
                    Object::Framebuffer(it) => self.gl.delete_framebuffer(it),
                    Object::VertexArray(it) => self.gl.delete_vertex_array(it),
                }
            }
        }
    }
}

impl<'g> Objects<'g> {
    pub fn new(gl: &'g glow::Context) -> Self {
        Self { gl, all: Vec::new() }
    }

    /// What has been `made`, which is kept until the scene ends.
    pub fn own<T: Copy>(
        &mut self,
        made: Result<T, String>,
        kind: fn(T) -> Object,
    ) -> Result<T, Stop> {
        made.inspect(|&it| self.all.push(kind(it))).map_err(|why| Fault::DeviceLost.because(why))
    }

    /// A buffer that starts with `data`, and is left bound as the array buffer.
    pub fn buffer(&mut self, data: &[u8]) -> Result<glow::Buffer, Stop> {
        let mut padded = data.to_vec();
        padded.resize(data.len().max(1).next_multiple_of(BLOCK_ALIGNMENT), 0);
        // SAFETY: the context is current.
        unsafe {
            let buffer = self.own(self.gl.create_buffer(), Object::Buffer)?;
            self.gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer));
            self.gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, &padded, glow::DYNAMIC_COPY);
            Ok(buffer)
        }
    }

    pub fn resource(&mut self, resource: &Resource) -> Result<Object, Stop> {
        let Some(shape) = resource.image() else {
            return self.buffer(&resource.data).map(Object::Buffer);
        };
        if shape.levels > 1 || shape.samples > 1 || resource.format.count == 3 {
            return unsupported(
                "an image with several levels or samples, or with three components",
            );
        }
        let (gl, it, target) = (self.gl, stored(resource.format)?, target(shape));
        let [width, height, depth, internal] =
            [shape.width, shape.height, shape.depth, it.internal].map(|it| it as i32);
        let data = || PixelUnpackData::Slice(Some(&resource.data));
        // SAFETY: the context is current, and a resource has all the texels of its shape.
        unsafe {
            let image = self.own(gl.create_texture(), Object::Image)?;
            gl.bind_texture(target, Some(image));
            gl.tex_parameter_i32(target, glow::TEXTURE_MAX_LEVEL, 0);
            // An image of integers is incomplete with any other filter, even where nothing samples it.
            for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
                gl.tex_parameter_i32(target, filter, glow::NEAREST as i32);
            }
            match shape.kind {
                ImageKind::D1 => {
                    gl.tex_image_1d(target, 0, internal, width, 0, it.components, it.ty, data())
                }
                ImageKind::D2 => gl.tex_image_2d(
                    target,
                    0,
                    internal,
                    width,
                    height,
                    0,
                    it.components,
                    it.ty,
                    data(),
                ),
                ImageKind::Cube => {
                    for (face, texels) in (glow::TEXTURE_CUBE_MAP_POSITIVE_X..)
                        .zip(resource.data.chunks(resource.data.len() / 6))
                    {
                        gl.tex_image_2d(
                            face,
                            0,
                            internal,
                            width,
                            height,
                            0,
                            it.components,
                            it.ty,
                            PixelUnpackData::Slice(Some(texels)),
                        );
                    }
                }
                _ => gl.tex_image_3d(
                    target,
                    0,
                    internal,
                    width,
                    height,
                    depth,
                    0,
                    it.components,
                    it.ty,
                    data(),
                ),
            }
            Ok(Object::Image(image))
        }
    }

    /// What `object`, which was made for `resource`, holds by now.
    pub fn contents(&self, object: Object, resource: &Resource) -> Result<Vec<u8>, Stop> {
        let (gl, mut data) = (self.gl, resource.data.clone());
        // SAFETY: the context is current, and `data` has the size that the object was made with.
        unsafe {
            match (object, resource.image().filter(|it| it.kind != ImageKind::Cube)) {
                (Object::Buffer(it), _) => {
                    gl.bind_buffer(glow::ARRAY_BUFFER, Some(it));
                    gl.get_buffer_sub_data(glow::ARRAY_BUFFER, 0, &mut data);
                }
                (Object::Image(image), Some(shape)) => {
                    let it = stored(resource.format)?;
                    gl.bind_texture(target(shape), Some(image));
                    gl.get_tex_image(
                        target(shape),
                        0,
                        it.components,
                        it.ty,
                        PixelPackData::Slice(Some(&mut data)),
                    );
                }
                _ => return unsupported("a cube that is written"),
            }
        }
        Ok(data)
    }

    pub fn sampler(&mut self, own: &Sampler) -> Result<glow::Sampler, Stop> {
        if own.comparison.is_some() || own.address.contains(&AddressMode::ClampToBorder) {
            return unsupported("a sampler with a border, or that compares depths");
        }
        let filter = |it| if it == Filter::Linear { glow::LINEAR } else { glow::NEAREST };
        let wraps = own.address.map(|it| match it {
            AddressMode::Repeat => glow::REPEAT,
            AddressMode::MirroredRepeat => glow::MIRRORED_REPEAT,
            _ => glow::CLAMP_TO_EDGE,
        });
        let filters = [
            (glow::TEXTURE_MIN_FILTER, filter(own.min_filter)),
            (glow::TEXTURE_MAG_FILTER, filter(own.mag_filter)),
        ];
        let axes = [glow::TEXTURE_WRAP_S, glow::TEXTURE_WRAP_T, glow::TEXTURE_WRAP_R];
        // SAFETY: the context is current.
        unsafe {
            let sampler = self.own(self.gl.create_sampler(), Object::Sampler)?;
            for (name, value) in axes.into_iter().zip(wraps).chain(filters) {
                self.gl.sampler_parameter_i32(sampler, name, value as i32);
            }
            self.gl.sampler_parameter_f32(sampler, glow::TEXTURE_MIN_LOD, own.lod[0]);
            self.gl.sampler_parameter_f32(sampler, glow::TEXTURE_MAX_LOD, own.lod[1]);
            Ok(sampler)
        }
    }
}
