//! `BIND`.

use super::Reader;
use super::pipeline::Parts;
use crate::amber::keywords::DESCRIPTORS;
use crate::load::Problem;
use crate::{Attachment, Binding, Bound, ResourceId, Slot, View};

/// The size of a view that reaches to the end of its buffer, until that has its final size.
pub const WHOLE_SIZE: usize = usize::MAX;

impl Reader<'_> {
    pub(super) fn bind(&mut self, parts: &mut Parts) -> Result<(), Problem> {
        let (is_sampler, is_array) = self.words.keyword(&[
            ("BUFFER", (false, false)),
            ("BUFFER_ARRAY", (false, true)),
            ("SAMPLER", (true, false)),
            ("SAMPLER_ARRAY", (true, true)),
        ])?;
        if is_sampler {
            let samplers = self.names_of(is_array, Self::sampler_name)?;
            return self.descriptors(
                parts,
                samplers.into_iter().map(Bound::Sampler).collect(),
                false,
            );
        }
        let buffers = self.names_of(is_array, Self::buffer_name)?;
        self.words.expect("AS")?;
        let is_dynamic = self.words.peek().is_some_and(|word| word.ends_with("_dynamic"));
        if let Some(kind) = self.words.accept_one(DESCRIPTORS) {
            return self.descriptors(parts, buffers.into_iter().map(kind).collect(), is_dynamic);
        }
        let first = buffers[0];
        match self.words.take() {
            "combined_image_sampler" => {
                self.words.expect("SAMPLER")?;
                let sampler = self.sampler_name()?;
                let combined = buffers.into_iter().map(|image| Bound::Combined(image, sampler));
                self.descriptors(parts, combined.collect(), false)?;
            }
            "color" => self.colour_attachment(parts, first)?,
            "depth_stencil" => parts.state.depth_image = Some(first),
            "resolve" => parts.resolves.push(first),
            "push_constant" => parts.push_constants = Some(first),
            word => return Err(self.words.unexpected(word, "a kind of binding")),
        }
        Ok(())
    }

    fn names_of<T>(
        &mut self,
        is_array: bool,
        name: fn(&mut Self) -> Result<T, Problem>,
    ) -> Result<Vec<T>, Problem> {
        let mut all = vec![name(self)?];
        while is_array
            && !matches!(self.words.peek(), None | Some("AS" | "KERNEL" | "DESCRIPTOR_SET"))
        {
            all.push(name(self)?);
        }
        Ok(all)
    }

    fn colour_attachment(&mut self, parts: &mut Parts, image: ResourceId) -> Result<(), Problem> {
        let location = self.location()?;
        parts.attachments.retain(|it| it.location != location);
        if parts.attachments.iter().any(|it| it.image == image) {
            return Err(self.words.error("this buffer is attached already"));
        }
        let level = self.words.optional("BASE_MIP_LEVEL")?.unwrap_or(0);
        parts.attachments.push(Attachment { level, ..Attachment::new(location, image) });
        Ok(())
    }

    /// Takes the slot of `all`, and the view of each. A dynamic offset never changes, so it is added
    /// to the descriptor's own.
    fn descriptors(
        &mut self,
        parts: &mut Parts,
        all: Vec<Bound>,
        is_dynamic: bool,
    ) -> Result<(), Problem> {
        let slot = Slot {
            set: self.words.keyed("DESCRIPTOR_SET")?,
            binding: self.words.keyed("BINDING")?,
        };
        let mut views = vec![View::Whole; all.len()];
        match all[0] {
            Bound::Uniform(_) | Bound::Storage(_) => {
                let mut spans = vec![(0usize, WHOLE_SIZE); all.len()];
                for (keyword, may_be_there) in [("OFFSET", is_dynamic), ("DESCRIPTOR_OFFSET", true)]
                {
                    if may_be_there && self.words.accept(keyword) {
                        for (offset, _) in &mut spans {
                            *offset = offset.saturating_add(self.words.number()?);
                        }
                    }
                }
                if self.words.accept("DESCRIPTOR_RANGE") {
                    for (_, size) in &mut spans {
                        *size = self.words.number::<i128>()?.try_into().unwrap_or(WHOLE_SIZE);
                    }
                }
                views =
                    spans.into_iter().map(|(offset, size)| View::Bytes { offset, size }).collect();
            }
            Bound::Texture(_) | Bound::StorageImage(_) | Bound::Combined(..) => {
                if let Some(level @ 1..) = self.words.optional("BASE_MIP_LEVEL")? {
                    views.fill(View::FromLevel(level));
                }
            }
            Bound::UniformTexels(_) | Bound::StorageTexels(_) | Bound::Sampler(_) => {}
        }
        // As in Amber, the last binding of a slot holds.
        let bindings =
            all.into_iter().zip(views).map(|(bound, view)| Binding { slot, bound, view });
        let at = *parts.slots.entry(slot).or_insert(parts.bindings.len());
        parts.bindings.resize(parts.slots.len(), Vec::new());
        parts.bindings[at] = bindings.collect();
        Ok(())
    }
}
