//! Buffers. One has its own type where the language lays that out as WGSL does, and is otherwise plain
//! words, from which each value is put together.

use super::expression::letters;
use super::place::{Link, Place, Root};
use super::types::{member, part_of};
use super::{Dialect, Idiom, Printer, Result, Unit, UnitKind, bare, call};
use crate::Stage;
use crate::types::{Access, Length, Scalar, Space, Type};

/// The first binding point of each kind that a vertex shader has in OpenGL, which numbers those of all
/// stages together.
const FIRST_VERTEX_UNIT: u32 = 4;

/// A value in a buffer of plain words.
#[derive(Clone, Debug)]
pub struct Address {
    global: usize,
    pub ty: Type,
    /// With `offset`, these add up to the number of bytes before the value.
    terms: Vec<String>,
    offset: u64,
}

impl Address {
    /// The number of bytes before it, as an operand.
    pub fn bytes(&self) -> String {
        let fixed = (self.offset > 0 || self.terms.is_empty()).then(|| format!("{}u", self.offset));
        match &Vec::from_iter(self.terms.iter().cloned().chain(fixed))[..] {
            [only] if !only.contains(' ') => only.clone(),
            all => format!("({})", all.join(" + ")),
        }
    }

    /// The index of the `size` bytes that it starts in.
    fn index(&self, size: u64) -> String {
        match self.terms[..] {
            [] => (self.offset / size).to_string(),
            _ => format!("{} / {size}u", self.bytes()),
        }
    }

    fn part(&self, index: u32) -> Self {
        let ty = part_of(&self.ty, index);
        let offset = match &self.ty {
            Type::Struct(it) => it.members[index as usize].offset.into(),
            _ => u64::from(index) * ty.stride(),
        };
        Self { ty, offset: self.offset + offset, ..self.clone() }
    }

    fn element(&self, index: &str) -> Self {
        let mut part = self.part(0);
        part.terms.push(format!("{index} * {}u", part.ty.stride()));
        part
    }
}

/// A language's rules of layout.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Packing {
    Std430,
    Std140,
    ConstantBuffer,
}

impl Packing {
    /// The size and the alignment of `ty`, if each of its parts is where WGSL has it.
    fn of(self, ty: &Type) -> Option<(u64, u64)> {
        let least = if self == Self::Std430 { 1 } else { 16 };
        let sealed = |end: u64, align| {
            if self == Self::ConstantBuffer { end } else { end.next_multiple_of(align) }
        };
        match ty {
            // No keyword makes the matrices of a named array type row-major.
            Type::Array(element, _)
                if self == Self::ConstantBuffer && matches!(**element, Type::Matrix { .. }) =>
            {
                None
            }
            Type::Array(..) | Type::Matrix { .. } => {
                let (element, count) = (ty.part(0)?, u64::from(ty.parts().unwrap_or(1)));
                let (size, align) = self.of(&element).map(|it| (it.0, it.1.max(least)))?;
                let stride = size.next_multiple_of(align);
                (stride == element.stride())
                    .then(|| (sealed(stride * (count - 1) + size, align), align))
            }
            Type::Struct(it) => {
                let (mut end, mut most, mut is_open) = (0u64, least, false);
                for member in &it.members {
                    let (size, align) = self.of(&member.ty)?;
                    let mut start = end.next_multiple_of(align);
                    if self == Self::ConstantBuffer && start % 16 + size > 16 {
                        start = start.next_multiple_of(16);
                    }
                    // Compilers differ on what follows an aggregate that ends within a register.
                    (start == u64::from(member.offset) && !is_open).then_some(())?;
                    (end, most) = (start + size, most.max(align));
                    is_open = member.ty.lanes().is_none() && end % least != 0;
                }
                Some((sealed(end, most), most))
            }
            _ if self == Self::ConstantBuffer => Some((ty.traits().size, 4)),
            _ => Some((ty.traits().size, ty.traits().align.into())),
        }
    }
}

impl Printer<'_> {
    /// Whether a variable is a buffer of plain words.
    fn is_plain_words(&self, index: usize) -> bool {
        let view = &self.program.globals[index].view;
        let fits = match (view.space, self.is_hlsl()) {
            // Each part of a structure is looked at, and parts may be shared to any depth.
            (Space::Uniform | Space::Storage, _) if view.store.traits().depth > 8 => false,
            (Space::Storage, true) => {
                matches!(&view.store, Type::Array(it, Length::Runtime) if it.traits().depth < 2 && !matches!(**it, Type::Vector(_, 3) | Type::Struct(_) | Type::Array(..)))
            }
            (Space::Storage, false) => Packing::Std430.of(&view.store).is_some(),
            (Space::Uniform, true) => Packing::ConstantBuffer.of(&view.store).is_some(),
            (Space::Uniform, false) => Packing::Std140.of(&view.store).is_some(),
            _ => return false,
        };
        // GLSL's words are unsigned, and a signed atomic needs its own type.
        !(fits && (self.style.has(Idiom::TypedBuffers) || view.store.traits().has_atomic))
    }

    /// What places a resource, as a qualifier of GLSL's or an attribute of HLSL's.
    pub(super) fn binding(
        &mut self,
        index: usize,
        kind: UnitKind,
        sampler: Option<usize>,
    ) -> String {
        let slot = |index: usize| self.program.globals[index].binding.unwrap_or_default();
        let resource @ (set, binding) = slot(index);
        match self.dialect {
            Dialect::Vulkan => format!("set = {set}, binding = {binding}"),
            Dialect::Hlsl => format!("[[vk::binding({binding}, {set})]]"),
            Dialect::OpenGl => {
                let first = if self.stage == Stage::Vertex { FIRST_VERTEX_UNIT } else { 0 };
                let index = first + self.units.iter().filter(|it| it.kind == kind).count() as u32;
                self.units.push(Unit { kind, index, resource, sampler: sampler.map(slot) });
                format!("binding = {index}")
            }
        }
    }

    /// What makes memory that may be written coherent, as WGSL's is within a workgroup.
    pub(super) fn coherence(&self) -> &'static str {
        let is_needed = self.program.orders_resources && self.stage == Stage::Compute;
        if is_needed { self.either("coherent ", "globallycoherent ") } else { "" }
    }

    /// The declaration of a buffer.
    pub(super) fn buffer(&mut self, index: usize, name: &str) -> Result<String> {
        let (view, is_plain) = (&self.program.globals[index].view, self.is_plain_words(index));
        let (store, is_uniform) = (&view.store, view.space == Space::Uniform);
        let place = self.binding(
            index,
            if is_uniform { UnitKind::Uniform } else { UnitKind::Storage },
            None,
        );
        let access = match view.access {
            Access::Read => self.either("readonly ", "").to_owned(),
            _ => format!("{}{}", self.coherence(), self.either("", "RW")),
        };
        // OpenGL links the blocks of two stages by their names.
        let block = self.fresh_name(&format!("{:?}Block", self.stage));
        let contents = match store {
            _ if is_plain && is_uniform => {
                let vectors = store.traits().size.div_ceil(16);
                format!("{{ {} {name}[{vectors}]; }}", self.ty(&Scalar::U32.times(4))?)
            }
            _ if self.is_hlsl() && is_plain => {
                return Ok(format!("{place} {access}ByteAddressBuffer {name};"));
            }
            Type::Array(element, _) if self.is_hlsl() && !is_uniform => {
                return Ok(format!(
                    "{place} {access}StructuredBuffer<{}> {name};",
                    self.ty(element)?
                ));
            }
            _ if is_plain => format!("{{ uint {name}[]; }}"),
            Type::Struct(it) if store.traits().has_runtime_length => {
                format!("{{ {}}} {name}", self.members(it)?)
            }
            _ => format!("{{ {} }}", self.field(store, name)?),
        };
        Ok(match (self.is_hlsl(), is_uniform) {
            (true, _) => format!("{place} cbuffer {block} {contents};"),
            (false, true) => format!("layout({place}, std140) uniform {block} {contents};"),
            (false, false) => format!("layout({place}, std430) {access}buffer {block} {contents};"),
        })
    }

    /// The address of `place`, if that is in a buffer of plain words.
    pub(super) fn address(&mut self, place: &Place) -> Result<Option<Address>> {
        let global = match place.root {
            Root::Global(global) if self.is_plain_words(global) => global,
            _ => return Ok(None),
        };
        let ty = self.program.globals[global].view.store.clone();
        let mut address = Address { global, ty, terms: Vec::new(), offset: 0 };
        for link in &place.path {
            address = match link {
                Link::Fixed(at) => address.part(*at),
                Link::Element(index, ty) => address.element(&self.cast(index, ty, Scalar::U32)?),
            };
        }
        Ok(Some(address))
    }

    /// The word at `address`, in a buffer that is an array.
    pub(super) fn word(&mut self, address: &Address) -> Result<String> {
        let name = self.global(address.global)?;
        Ok(match self.program.globals[address.global].view.space {
            Space::Uniform if address.terms.is_empty() => {
                format!("{name}[{}].{}", address.index(16), letters([(address.offset / 4) as u32]))
            }
            Space::Uniform => format!("{name}[{}][{} % 4u]", address.index(16), address.index(4)),
            _ => format!("{name}[{}]", address.index(4)),
        })
    }

    /// The name of HLSL's buffer of bytes, if `address` is in one.
    pub(super) fn byte_buffer(&mut self, address: &Address) -> Result<Option<String>> {
        let is_storage = self.program.globals[address.global].view.space == Space::Storage;
        (is_storage && self.is_hlsl()).then(|| self.global(address.global)).transpose()
    }

    pub(super) fn load_words(&mut self, address: &Address) -> Result<String> {
        let ty = &address.ty;
        let Some((_, lanes)) = ty.lanes() else { return self.by_parts(address, None) };
        let (words, suffix) = (Scalar::U32.times(lanes), ty.parts().map(|it| it.to_string()));
        let loaded = match self.byte_buffer(address)? {
            Some(name) => {
                call(&format!("{name}.Load{}", suffix.unwrap_or_default()), &[address.bytes()])
            }
            None if lanes == 1 => self.word(address)?,
            None => {
                let each = (0..lanes.into()).map(|at| self.word(&address.part(at)));
                each.collect::<Result<Vec<_>>>().and_then(|it| self.construct(&words, &it))?
            }
        };
        self.bitcast(&loaded, &words, ty)
    }

    /// The expression that stores `value` at `address`.
    pub(super) fn store_words(&mut self, address: &Address, value: &str) -> Result<String> {
        let (ty, buffer) = (&address.ty, self.byte_buffer(address)?);
        let Some((_, lanes)) = ty.lanes().filter(|it| it.1 == 1 || buffer.is_some()) else {
            return self.by_parts(address, Some(value));
        };
        let (bits, suffix) = (
            self.bitcast(value, ty, &Scalar::U32.times(lanes))?,
            ty.parts().map(|it| it.to_string()),
        );
        Ok(match buffer {
            Some(name) => call(
                &format!("{name}.Store{}", suffix.unwrap_or_default()),
                &[address.bytes(), bits],
            ),
            None => format!("{} = {}", self.word(address)?, bare(&bits)),
        })
    }

    /// The call of a helper that loads a composite part by part, or that stores `value`.
    fn by_parts(&mut self, address: &Address, value: Option<&str>) -> Result<String> {
        let (ty, count) = (self.ty(&address.ty)?, address.ty.parts().unwrap_or(0));
        let stem = if value.is_some() { "store" } else { "load" };
        let helper = self.once(format!("{stem} {} {ty}", address.global), stem, |this, name| {
            let whole = Address { terms: vec!["at".to_owned()], offset: 0, ..address.clone() };
            let mut each = |part: Address, access: String| {
                this.nested(|it| match value {
                    Some(_) => Ok(format!("{}; ", it.store_words(&part, &format!("it{access}"))?)),
                    None => Ok(format!("it{access} = {}; ", it.load_words(&part)?)),
                })
            };
            let body = match &whole.ty {
                Type::Struct(it) => {
                    let each = |at| each(whole.part(at), format!(".{}", member(it, at as usize)));
                    (0..count).map(each).collect::<Result<String>>()?
                }
                _ => format!(
                    "for (uint i = 0u; i < {count}u; i++) {}",
                    each(whole.element("i"), "[i]".to_owned())?
                ),
            };
            Ok(match value {
                Some(_) => format!("void {name}(uint at, {ty} it) {{ {body}}}"),
                None => format!("{ty} {name}(uint at) {{ {ty} it; {body}return it; }}"),
            })
        })?;
        Ok(call(&helper, &Vec::from_iter([&*address.bytes()].into_iter().chain(value))))
    }

    /// The number of elements of the runtime-sized array at `place`.
    pub(super) fn array_length(&mut self, place: &Place) -> Result<String> {
        let address = self.address(place)?;
        let name = match &address {
            Some(it) => self.global(it.global)?,
            None => self.spelt(place)?,
        };
        let mut size = format!("uint({name}.length())");
        if self.is_hlsl() {
            let outputs = Vec::from_iter(
                (0..1 + usize::from(address.is_none())).map(|_| self.temporary_name()),
            );
            outputs.iter().try_for_each(|it| self.declare(&Type::U32, it, None, false))?;
            self.line(call(&format!("{name}.GetDimensions"), &outputs) + ";");
            size.clone_from(&outputs[0]);
        }
        Ok(address.map_or(size.clone(), |it| {
            format!(
                "(({size}{} - {}) / {}u)",
                self.either(" * 4u", ""),
                it.bytes(),
                part_of(&it.ty, 0).stride()
            )
        }))
    }
}
