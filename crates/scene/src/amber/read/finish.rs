//! What can be settled and checked only once every buffer has its size.

use rustc_hash::FxHashSet;

use super::bindings::WHOLE_SIZE;
use super::types::Element;
use super::{Named, Reader};
use crate::amber::needs;
use crate::load::Problem;
use crate::{
    Attachment, Binding, Bound, Channel, Command, Format, Pipeline, Program, ResourceId, Scene,
    Shape, View,
};

/// The colour attachment of each pipeline that names none.
const FRAMEBUFFER: &str = "framebuffer";

impl Reader<'_> {
    pub(super) fn finish(mut self) -> Result<Scene, Problem> {
        let is_compiled = self.scene.unrun().next().is_some();
        if self.scene.commands.is_empty() && self.scene.expectations.is_empty() && !is_compiled {
            return Err(self.words.error("the script ends without running anything"));
        }
        let positions = std::mem::take(&mut self.positions);
        let mut pipelines = std::mem::take(&mut self.scene.pipelines);
        for settle in [Self::give_framebuffer, Self::check_pipeline] {
            for (pipeline, &position) in pipelines.iter_mut().zip(&positions.pipelines) {
                self.words.blame(position);
                settle(&mut self, pipeline)?;
            }
        }
        self.scene.pipelines = pipelines;
        for (command, position) in self.scene.commands.iter().zip(positions.commands) {
            self.words.blame(position);
            if let Command::Copy { from, to } = *command {
                [from, to].into_iter().try_for_each(|id| self.check_readable(id))?;
                if self.scene[from].data.len() != self.scene[to].data.len() {
                    return Err(self.words.error("these buffers differ in size"));
                }
            }
        }
        for (expectation, position) in self.scene.expectations.iter().zip(positions.expectations) {
            self.words.blame(position);
            expectation.resources().try_for_each(|id| self.check_readable(id))?;
            expectation.fits(&self.scene).map_err(|cause| self.words.error(cause))?;
        }
        let mut scene = self.scene;
        name_copies(&mut scene);
        if !scene.requirements.is_empty() {
            // What the writer works out follows the modules, also through a reduction.
            scene.requirements = &scene.requirements - &needs::of(&scene);
        }
        Ok(scene)
    }

    fn give_framebuffer(&mut self, pipeline: &mut Pipeline) -> Result<(), Problem> {
        if let Program::Graphics { attachments, size, .. } = &mut pipeline.program
            && attachments.is_empty()
        {
            let count = self.scene.resources.len();
            let image =
                ResourceId(*self.names.entry((Named::Buffer, FRAMEBUFFER)).or_insert(count));
            if image.0 == count {
                self.add_resource(
                    FRAMEBUFFER.to_owned(),
                    Shape::Buffer,
                    Element::tight(Format::BGRA8),
                    Vec::new(),
                )?;
            }
            self.frame(image, *size, 0)?;
            attachments.push(Attachment::new(0, image));
        }
        Ok(())
    }

    fn check_readable(&self, id: ResourceId) -> Result<(), Problem> {
        match &self.scene[id] {
            it if it.data.is_empty() => Err(self.words.error(format!("`{}` has no size", it.name))),
            it if it.is_readable() => Ok(()),
            it => Err(self.words.unsupported(&format!(
                "reading the bytes of `{}`, which has samples, a stencil or 24 bits of depth",
                it.name
            ))),
        }
    }

    fn check_pipeline(&mut self, pipeline: &mut Pipeline) -> Result<(), Problem> {
        pipeline.bindings.iter_mut().try_for_each(|binding| self.settle_binding(binding))?;
        let state = pipeline.state();
        let mut buffers = Vec::from_iter(pipeline.push_constants.into_iter().chain(state.indices));
        if let Program::Graphics { attributes, .. } = &pipeline.program {
            buffers.extend(attributes.iter().map(|it| it.buffer));
        }
        buffers.into_iter().try_for_each(|id| self.check_readable(id))?;
        let misplaced = pipeline
            .drawn()
            .find(|&id| self.scene[id].format.is_depth() != (state.depth_image == Some(id)));
        let is_index = |format: Format| {
            format.count == 1
                && matches!(format.channel, Channel::Uint(8 | 16 | 32) | Channel::Sint(32))
        };
        match misplaced.or(state.indices.filter(|&id| !is_index(self.scene[id].format))) {
            Some(id) => Err(self
                .words
                .error(format!("`{}` has the wrong format for its use here", self.scene[id].name))),
            None => Ok(()),
        }
    }

    fn settle_binding(&mut self, binding: &mut Binding) -> Result<(), Problem> {
        let Some(id) = binding.bound.resource() else { return Ok(()) };
        let (resource, slot) = (&self.scene[id], binding.slot);
        let lacks = |what: &str| {
            Err(self.words.error(format!("`{}` at {slot} lacks {what}", resource.name)))
        };
        match (binding.bound, binding.view) {
            (_, View::Bytes { offset, size }) => {
                self.check_readable(id)?;
                let rest = resource.data.len().saturating_sub(offset);
                binding.view = match if size == WHOLE_SIZE { rest } else { size } {
                    size if size == 0 || size > rest => return lacks("the bytes that are bound"),
                    size if size == resource.data.len() => View::Whole,
                    size => View::Bytes { offset, size },
                };
            }
            (Bound::UniformTexels(_) | Bound::StorageTexels(_), _) => {
                self.check_readable(id)?;
                let Some(format) = self.element(id).format else { return lacks("a format") };
                // Amber pads three components to four, and a driver then reads them as if it had not.
                self.scene[id].format = format;
            }
            (_, view) => match (resource.image().filter(|shape| shape.texels() > 0), view) {
                (None, _) => {
                    return Err(self.words.unsupported(&format!(
                        "`{}` as an image, since it has no width",
                        resource.name
                    )));
                }
                (Some(shape), View::FromLevel(level)) if level >= shape.levels => {
                    return lacks("the level that is bound");
                }
                _ => {}
            },
        }
        Ok(())
    }
}

/// Gives a name of its own to each shader that shares one with an earlier shader.
fn name_copies(scene: &mut Scene) {
    let mut taken: FxHashSet<String> = scene.shaders.iter().map(|it| it.name.clone()).collect();
    let mut seen = FxHashSet::default();
    for (at, shader) in scene.shaders.iter_mut().enumerate() {
        if !seen.insert(shader.name.clone()) {
            while !taken.insert(shader.name.clone()) {
                shader.name += &format!("_{at}");
            }
        }
    }
}
