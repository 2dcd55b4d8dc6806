//! `PIPELINE`.

use super::{Named, Reader};
use crate::scene::load::Problem;
use crate::scene::{
    Attachment, Attribute, Binding, Bound, Format, ImageShape, Pipeline, Program, Resource,
    ResourceId, ShaderId, Shape, Slot, Stage,
};

/// The size of a framebuffer that a script does not state.
const DEFAULT_SIZE: [u32; 2] = [250; 2];

/// What the lines of a pipeline have said so far.
#[derive(Default)]
struct Parts {
    shaders: Vec<ShaderId>,
    size: Option<[u32; 2]>,
    attributes: Vec<Attribute>,
    attachments: Vec<Attachment>,
    bindings: Vec<Binding>,
    push_constants: Option<ResourceId>,
}

impl Reader<'_> {
    pub(super) fn pipeline(&mut self) -> Result<(), Problem> {
        let is_graphics = self.words.keyword(&[("graphics", true), ("compute", false)])?;
        let name = self.new_name(Named::Pipeline, self.scene.pipelines.len())?;
        let mut parts = Parts::default();
        loop {
            self.words.end_line()?;
            match self.words.take_across_lines() {
                "END" => break,
                "ATTACH" => parts.shaders.push(self.attach()?),
                "FRAMEBUFFER_SIZE" => parts.size = Some(self.words.numbers()?),
                "BIND" => self.bind(&mut parts)?,
                "VERTEX_DATA" => {
                    let (buffer, location) = (self.plain_buffer()?, self.words.keyed("LOCATION")?);
                    parts.attributes.push(Attribute::new(
                        location,
                        buffer,
                        self.scene[buffer].format,
                    ));
                }
                word => return Err(self.words.unexpected(word, "a line of a pipeline, or END")),
            }
        }
        let program = if is_graphics {
            self.graphics(&name, &mut parts)?
        } else {
            Program::Compute { shader: self.attached(&parts, Stage::Compute)? }
        };
        let Parts { bindings, push_constants, .. } = parts;
        self.scene.pipelines.push(Pipeline { name, program, bindings, push_constants });
        Ok(())
    }

    fn attach(&mut self) -> Result<ShaderId, Problem> {
        let shader = self.shader_name()?;
        if self.words.accept("ENTRY_POINT") {
            let entry = self.words.name()?;
            let is_attached = self.scene.pipelines.iter().any(|it| it.shaders().contains(&shader));
            if is_attached && self.scene[shader].entry != entry {
                return Err(self.words.unsupported("one shader attached at two entry points"));
            }
            self.scene[shader].entry = entry.to_owned();
        }
        Ok(shader)
    }

    fn attached(&self, parts: &Parts, stage: Stage) -> Result<ShaderId, Problem> {
        let found = parts.shaders.iter().copied().find(|&id| self.scene[id].stage == stage);
        found.ok_or_else(|| self.words.error(format!("this pipeline has no {stage} shader")))
    }

    fn graphics(&mut self, name: &str, parts: &mut Parts) -> Result<Program, Problem> {
        let vertex = self.attached(parts, Stage::Vertex)?;
        let fragment = (self.attached(parts, Stage::Fragment))
            .map_err(|_| self.words.unsupported("a pipeline with no fragment shader"))?;
        let size = parts.size.unwrap_or(DEFAULT_SIZE);
        let shape = ImageShape::flat(size[0], size[1]);
        let texels = self.texels(shape)?;
        if parts.attachments.is_empty() {
            let (name, format) = (format!("{name}_framebuffer"), Format::BGRA8);
            let buffer = Resource { name, shape: Shape::Buffer, format, data: Vec::new() };
            parts.attachments.push(Attachment::new(0, self.scene.add_resource(buffer)));
        }
        for &Attachment { image, .. } in &parts.attachments {
            // A buffer with only a format takes the size of the first framebuffer that it is in.
            if self.scene[image].data.is_empty() {
                self.scene[image].data = self.allocate(self.scene[image].format, texels)?;
                self.scene[image].shape = Shape::Image(shape);
            }
            if self.scene[image].image() != Some(shape) {
                return Err(self
                    .words
                    .unsupported("an attachment of another size than its framebuffer"));
            }
        }
        let (attributes, attachments) = (parts.attributes.clone(), parts.attachments.clone());
        Ok(Program::Graphics {
            vertex,
            fragment,
            attributes,
            attachments,
            size,
            state: Default::default(),
        })
    }

    fn plain_buffer(&mut self) -> Result<ResourceId, Problem> {
        let id = self.buffer_name()?;
        self.shaped(id, false)
    }

    fn shaped(&self, id: ResourceId, is_image: bool) -> Result<ResourceId, Problem> {
        match &self.scene[id] {
            it if it.data.is_empty() => {
                Err(self.words.unsupported("a buffer that has no size yet"))
            }
            it if it.image().is_some() == is_image => Ok(id),
            _ => Err(self.words.unsupported("a buffer used as an image, or an image as a buffer")),
        }
    }

    fn bind(&mut self, parts: &mut Parts) -> Result<(), Problem> {
        let bound = if self.words.keyword(&[("SAMPLER", true), ("BUFFER", false)])? {
            Bound::Sampler(self.sampler_name()?)
        } else {
            let id = self.buffer_name()?;
            self.words.expect("AS")?;
            match self.words.take() {
                "color" => {
                    let location = self.words.keyed("LOCATION")?;
                    if parts.attachments.iter().any(|it| it.location == location || it.image == id)
                    {
                        return Err(self
                            .words
                            .error("this location or buffer is attached already"));
                    }
                    parts.attachments.push(Attachment::new(location, id));
                    return Ok(());
                }
                "push_constant" => {
                    parts.push_constants = Some(self.shaped(id, false)?);
                    return Ok(());
                }
                "uniform" => Bound::Uniform(self.shaped(id, false)?),
                "storage" => Bound::Storage(self.shaped(id, false)?),
                "sampled_image" => Bound::Texture(self.shaped(id, true)?),
                "storage_image" => Bound::StorageImage(self.shaped(id, true)?),
                "combined_image_sampler" => {
                    self.words.expect("SAMPLER")?;
                    Bound::Combined(self.shaped(id, true)?, self.sampler_name()?)
                }
                word => return Err(self.words.unexpected(word, "a kind of binding")),
            }
        };
        let slot = Slot {
            set: self.words.keyed("DESCRIPTOR_SET")?,
            binding: self.words.keyed("BINDING")?,
        };
        // As in Amber, the last binding of a slot holds.
        parts.bindings.retain(|binding| binding.slot != slot);
        parts.bindings.push(Binding::new(slot, bound));
        Ok(())
    }
}
