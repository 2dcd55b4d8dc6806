//! `BUFFER`, `IMAGE` and `SAMPLER`.

use std::borrow::Cow;

use super::types::{Element, Type};
use super::{Named, Reader};
use crate::amber::keywords::{ADDRESS_MODES, BORDERS, COMPARE_OPS, FILTERS, IMAGE_KINDS, SWITCH};
use crate::load::Problem;
use crate::{Comparison, Format, ImageKind, ImageShape, Resource, ResourceId, Sampler, Shape};

/// The longest side of an image.
pub const MAX_SIDE: u32 = 1 << 16;

impl Reader<'_> {
    /// Takes the name of a format, or of a type that is one.
    pub(super) fn format(&mut self) -> Result<Format, Problem> {
        let name = self.words.take();
        match self.ty(name)? {
            Type::Numbers { column, columns: 1, .. } => Ok(column),
            _ => Err(self.words.unexpected(name, "a format")),
        }
    }

    /// How the script lays out the values of a resource. An image has no padding.
    pub(super) fn element(&self, id: ResourceId) -> Cow<'_, Element> {
        match self.scene[id].shape {
            Shape::Image(_) => Cow::Owned(Element::tight(self.scene[id].format)),
            Shape::Buffer => Cow::Borrowed(&self.elements[id.0]),
        }
    }

    pub(super) fn add_resource(
        &mut self,
        name: String,
        shape: Shape,
        element: Element,
        data: Vec<u8>,
    ) -> Result<ResourceId, Problem> {
        let resource = Resource { name, shape, format: element.flattened(), data };
        if !resource.is_readable() && resource.data.iter().any(|&byte| byte != 0) {
            return Err(self
                .words
                .unsupported("initial contents for samples, a stencil or 24 bits of depth"));
        }
        self.elements.push(element);
        Ok(self.scene.add_resource(resource))
    }

    pub(super) fn side(&mut self) -> Result<u32, Problem> {
        self.words.count("a side of an image", MAX_SIDE)
    }

    pub(super) fn buffer(&mut self) -> Result<(), Problem> {
        let name = self.new_name(Named::Buffer, self.scene.resources.len())?;
        let is_format = self.words.keyword(&[("FORMAT", true), ("DATA_TYPE", false)])?;
        let word = self.words.take();
        let ty = self.ty(word)?;
        let is_std140 = self.words.accept_one(&[("STD140", true), ("STD430", false)]);
        let element = self.lay_out(ty, is_std140.unwrap_or(false))?;
        let is_image = match self.words.peek() {
            None | Some("MIP_LEVELS" | "SAMPLES" | "FILE") => is_format,
            next => next == Some("WIDTH"),
        };
        if is_image && element.format.is_some() {
            return self.image_of(name, element.format, ImageShape::flat(0, 0));
        }
        let count = self.words.optional("SIZE")?;
        let data = self.contents(&element, count)?;
        self.add_resource(name, Shape::Buffer, element, data).map(drop)
    }

    pub(super) fn image(&mut self) -> Result<(), Problem> {
        let name = self.new_name(Named::Buffer, self.scene.resources.len())?;
        self.image_of(name, None, ImageShape::flat(0, 1))
    }

    /// Takes the settings and the contents of an image. It has no texels if it waits for its size.
    fn image_of(
        &mut self,
        name: String,
        mut format: Option<Format>,
        mut shape: ImageShape,
    ) -> Result<(), Problem> {
        let mut pixels = None;
        while !matches!(self.words.peek(), None | Some("DATA" | "FILL" | "SERIES_FROM")) {
            if let Some(kind) = self.words.accept_one(IMAGE_KINDS) {
                shape.kind = kind;
                continue;
            }
            match self.words.take() {
                "FORMAT" | "DATA_TYPE" => format = Some(self.format()?),
                "WIDTH" => shape.width = self.side()?,
                "HEIGHT" => shape.height = self.side()?,
                "DEPTH" => shape.depth = self.side()?,
                "MIP_LEVELS" => {
                    shape.levels = self.words.count("the number of levels", MAX_SIDE.ilog2() + 1)?
                }
                "SAMPLES" => shape.samples = self.words.count("the number of samples", 64)?,
                "FILE" => {
                    self.words.accept("PNG");
                    let (size, data) = self.png()?;
                    ([shape.width, shape.height], pixels) = (size, Some(data));
                }
                word => return Err(self.words.unexpected(word, "a setting of an image")),
            }
        }
        let format = format.ok_or_else(|| self.words.error("this image has no FORMAT"))?;
        let has_its_sides = match shape.kind {
            ImageKind::D1 => (shape.height, shape.depth) == (1, 1),
            ImageKind::D2 => shape.depth == 1,
            ImageKind::Cube => shape.depth == 6 && shape.width == shape.height,
            ImageKind::CubeArray => shape.depth.is_multiple_of(6) && shape.width == shape.height,
            ImageKind::D2Array | ImageKind::D3 => true,
        };
        if !has_its_sides || (shape.width == 0) != (shape.height == 0) {
            return Err(self.words.error("the sides of this image do not suit its dimensions"));
        }
        let element = Element::tight(format);
        let data = match pixels {
            Some(data)
                if data.len() == shape.texels() * format.bytes()
                    && shape.width.max(shape.height) <= MAX_SIDE =>
            {
                data
            }
            Some(_) => {
                return Err(self
                    .words
                    .error("a PNG file needs a format of four bytes, and sides within the limit"));
            }
            None => self.contents(&element, Some(shape.texels()))?,
        };
        self.add_resource(name, Shape::Image(shape), element, data).map(drop)
    }

    /// `ADDRESS_OF`, which is isoshade's own.
    pub(super) fn address(&mut self) -> Result<(), Problem> {
        let target = self.buffer_name()?;
        self.words.expect("IN")?;
        let (holder, offset) = (self.buffer_name()?, self.words.keyed::<u32>("OFFSET")? as usize);
        let is_buffer = |id| {
            self.scene
                .resources
                .get(id)
                .is_some_and(|it: &Resource| it.image().is_none() && !it.data.is_empty())
        };
        if !is_buffer(target.0) || !is_buffer(holder.0) {
            return Err(self.words.error("an address needs two buffers that have a size"));
        }
        if offset + 8 > self.scene[holder].data.len() {
            return Err(self
                .words
                .error(format!("`{}` ends before this address does", self.scene[holder].name)));
        }
        self.scene.addresses.push(crate::Address { holder, offset, target });
        Ok(())
    }

    pub(super) fn sampler(&mut self) -> Result<(), Problem> {
        let mut sampler = Sampler::new(self.new_name(Named::Sampler, self.scene.samplers.len())?);
        let (mut compares, mut comparison) = (false, Comparison::Never);
        loop {
            match self.words.take() {
                "" => break,
                "MAG_FILTER" => sampler.mag_filter = self.words.keyword(FILTERS)?,
                "MIN_FILTER" => sampler.min_filter = self.words.keyword(FILTERS)?,
                "ADDRESS_MODE_U" => sampler.address[0] = self.words.keyword(ADDRESS_MODES)?,
                "ADDRESS_MODE_V" => sampler.address[1] = self.words.keyword(ADDRESS_MODES)?,
                "ADDRESS_MODE_W" => sampler.address[2] = self.words.keyword(ADDRESS_MODES)?,
                "BORDER_COLOR" => sampler.border = self.words.keyword(BORDERS)?,
                "MIN_LOD" => sampler.lod[0] = self.words.number()?,
                "MAX_LOD" => sampler.lod[1] = self.words.number()?,
                "COMPARE" => compares = self.words.keyword(SWITCH)?,
                "COMPARE_OP" => comparison = self.words.keyword(COMPARE_OPS)?,
                "NORMALIZED_COORDS" => {}
                word => return Err(self.words.unexpected(word, "a setting of a sampler")),
            }
        }
        if sampler.lod[0] > sampler.lod[1] {
            return Err(self.words.error("MAX_LOD is less than MIN_LOD"));
        }
        self.scene.samplers.push(Sampler { comparison: compares.then_some(comparison), ..sampler });
        Ok(())
    }
}
