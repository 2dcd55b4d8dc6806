//! Writes given values over those of a reflected scene.

use rustc_hash::FxHashMap;

use super::names::{self, Names, Span};
use super::{Given, Setting, Value};
use crate::interface::{DescriptorKind, Interface, Varying};
use crate::reflect::values::Values;
use crate::reflect::{Extent, PARTNER, PIPELINE, SUBJECT, partner};
use crate::{
    Channel, Format, ImageKind, ImageShape, Number, Resource, Scene, Shape, Stage, layout,
};
use isoshade_spirv::{Decoration, Id, Op, StorageClass};

pub struct Placer<'p> {
    pub given: &'p Given,
    pub interface: &'p Interface<'p>,
    pub names: &'p Names,
    pub extent: Extent,
}

impl Placer<'_> {
    pub fn place(&self, scene: &mut Scene) -> Result<(), String> {
        let pipeline = scene[PIPELINE].clone();
        for descriptor in self.interface.descriptors() {
            let binding = pipeline.bindings.iter().find(|it| it.slot == descriptor.slot);
            let Some(id) = binding.and_then(|it| it.bound.resource()) else { continue };
            match (descriptor.kind, scene[id].shape) {
                (DescriptorKind::Uniform | DescriptorKind::Storage, Shape::Buffer) => {
                    self.buffer(&mut scene[id], descriptor.variable, descriptor.ty)?;
                }
                (DescriptorKind::Image(_) | DescriptorKind::Combined(_), Shape::Image(_)) => {
                    self.image(&mut scene[id], descriptor.variable)?;
                }
                _ => {}
            }
        }
        if let (Some(id), Some((ty, _))) =
            (pipeline.push_constants, self.interface.push_constants())
        {
            let defs = &self.interface.definitions;
            let is_it = |&it: &Id| defs.pointee(it) == Some((StorageClass::PushConstant, ty));
            let variable =
                self.interface.module.all(Op::Variable).filter_map(|it| it.id).find(is_it);
            self.buffer(&mut scene[id], variable.unwrap_or(ty), ty)?;
        }
        match scene[SUBJECT].stage {
            Stage::Vertex => self.attributes(scene),
            Stage::Fragment => self.varyings(scene),
            _ => Ok(()),
        }
    }

    fn buffer(&self, buffer: &mut Resource, variable: Id, ty: Id) -> Result<(), String> {
        let defs = &self.interface.definitions;
        let own_names = [self.names.id(variable), self.names.id(ty), &buffer.name];
        let find = |setting: &Setting| {
            let path = names::steps(&setting.name);
            let (first, rest) = path.split_first()?;
            let is_by_slot =
                setting.resource.as_ref() == Some(&buffer.name) && !self.names.has_members(ty);
            let qualified = own_names.contains(first).then_some(rest);
            let paths = [Some(&path[..]), qualified, is_by_slot.then_some(&[])];
            paths.into_iter().flatten().find_map(|path| self.names.find(defs, ty, path))
        };
        let found: Vec<(&Setting, Span)> =
            self.given.settings.iter().filter_map(|it| Some((it, find(it)?))).collect();
        if found.is_empty() {
            return Ok(());
        }
        // A list for a runtime array decides its length.
        let listed_length = |&(setting, Span { count, .. }): &(&Setting, Span)| match &setting.value
        {
            Value::List(list) | Value::Start(list) if count.per_element > 0 => {
                Some(list.len().saturating_sub(count.fixed).div_ceil(count.per_element).max(1))
            }
            _ => None,
        };
        let listed = found.iter().filter_map(listed_length).max();
        let layout = layout::lay_out(defs, ty, listed.unwrap_or(self.extent.runtime_length()))?;
        let size = if listed.is_some() { layout.size } else { layout.size.max(buffer.data.len()) };
        buffer.data.resize(size, 0);
        for (setting, Span { first, count }) in found {
            let rest = layout.fields.get(first..);
            let fields = if count.per_element > 0 {
                rest
            } else {
                rest.and_then(|it| it.get(..count.fixed))
            };
            let fields = fields.ok_or_else(|| format!("`{}` is past the end", setting.name))?;
            let channels: Vec<_> = fields.iter().map(|field| Channel::of(field.scalar)).collect();
            for (field, number) in fields.iter().zip(setting.numbers(&channels, channels.len())?) {
                Channel::of(field.scalar).store(number, &mut buffer.data[field.offset..]);
            }
            setting.meet();
        }
        Ok(())
    }

    fn image(&self, image: &mut Resource, variable: Id) -> Result<(), String> {
        let by_slot = || {
            let is_it = |it: &&Setting| it.resource.as_ref() == Some(&image.name);
            self.given.settings.iter().find(is_it).filter(|_| self.names.id(variable).is_empty())
        };
        let setting = self.given.named(&[self.names.id(variable), &image.name]).or_else(by_slot);
        let Some(setting) = setting else { return Ok(()) };
        let Format { channel, count, .. } = image.format;
        if setting.value != Value::DefaultTexture {
            let channels = vec![channel; image.data.len() / channel.bytes()];
            let numbers = setting.numbers(&channels, count.into())?;
            for (number, bytes) in numbers.into_iter().zip(image.data.chunks_mut(channel.bytes())) {
                channel.write(f64::from(number) * channel.scale(), bytes);
            }
        } else if image.format == Format::RGBA8
            && image.image().is_some_and(|shape| shape.kind == ImageKind::D2)
        {
            image.shape = Shape::Image(ImageShape::flat(256, 256));
            let row = |y: u8| (0..=255).flat_map(move |x: u8| [x, x ^ y, y, 255]);
            image.data = (0..=255).flat_map(row).collect();
        }
        Ok(())
    }

    /// The inputs of the stage that have a setting.
    fn inputs(&self) -> impl Iterator<Item = (Varying, u32, &Setting)> {
        self.interface.varyings(StorageClass::Input).into_iter().filter_map(|input| {
            let location = input.location?;
            let names = [self.names.id(input.variable), &format!("input_{location}")];
            Some((input, location, self.given.named(&names)?))
        })
    }

    /// The location, counted from the input's, and the channel of each component of an input.
    fn components(&self, input: Varying) -> Result<Vec<(u32, usize, Channel)>, String> {
        let parts = (0..).zip(partner::parts(&self.interface.definitions, input.ty)?);
        let each = |(location, part): (u32, partner::Part)| {
            (0..part.count as usize).map(move |at| (location, at, Channel::of(part.scalar)))
        };
        Ok(parts.flat_map(each).collect())
    }

    fn attributes(&self, scene: &mut Scene) -> Result<(), String> {
        for (input, first, setting) in self.inputs() {
            let skipped =
                self.interface.definitions.decoration(input.variable, Decoration::Component);
            let components = self.components(input)?;
            let buffer = |scene: &Scene, location: u32| {
                let name = format!("input_{}", first + location);
                scene
                    .resources
                    .iter()
                    .position(|it| it.name == name)
                    .ok_or("an input has no buffer")
            };
            let Resource { data, format, .. } = &scene.resources[buffer(scene, 0)?];
            let (vertices, stride) = (data.len() / format.bytes(), format.bytes());
            let channels: Vec<_> = components.iter().map(|&(_, _, channel)| channel).collect();
            let numbers = setting.numbers(&channels.repeat(vertices), channels.len())?;
            for (vertex, numbers) in numbers.chunks(channels.len()).enumerate() {
                for (&(location, at, channel), &number) in components.iter().zip(numbers) {
                    let component = at.saturating_add(skipped.unwrap_or(0) as usize).min(3);
                    let (id, offset) = (buffer(scene, location)?, component * channel.bytes());
                    channel
                        .store(number, &mut scene.resources[id].data[vertex * stride + offset..]);
                }
            }
        }
        Ok(())
    }

    fn varyings(&self, scene: &mut Scene) -> Result<(), String> {
        let mut fixed: FxHashMap<Id, Vec<Number>> = FxHashMap::default();
        for (input, _, setting) in self.inputs() {
            let channels: Vec<_> = self.components(input)?.into_iter().map(|it| it.2).collect();
            fixed.insert(input.variable, setting.numbers(&channels, channels.len())?);
        }
        if !fixed.is_empty() {
            scene[PARTNER] = partner::vertex_for(self.interface, &mut Values::new(0), &fixed)?;
        }
        Ok(())
    }
}
