//! Data types, `STRUCT`, and where their values lie in a buffer.
//!
//! This is the layout that Amber computes, which scripts are written against. It is near to GLSL's.

use super::{Named, Reader};
use crate::load::Problem;
use crate::{Channel, Format};

/// The deepest nesting of structs.
const MAX_DEPTH: usize = 64;

/// The most members in one element, with those of nested structs.
const MAX_MEMBERS: usize = 1 << 16;

#[derive(Clone, Copy)]
pub enum Type {
    /// A scalar, a vector, or a matrix of so many columns of one; or a format.
    Numbers {
        column: Format,
        columns: usize,
        is_array: bool,
    },
    Struct(usize),
}

#[derive(Default)]
pub struct Struct {
    /// Each with its `OFFSET`.
    members: Vec<(Type, Option<usize>)>,
    stride: Option<usize>,
    /// The largest alignment of a member, in STD430 and in STD140.
    alignments: [usize; 2],
    depth: usize,
    /// The number of members, with those of nested structs.
    total: usize,
}

/// Where the values of one element lie.
#[derive(Clone, Default)]
pub struct Element {
    /// The offset and the channel of each. There is at least one.
    pub fields: Vec<(usize, Channel)>,
    /// The distance to the next element.
    pub size: usize,
    /// The format that a vertex input or a texel buffer sees, unless it is a matrix or a struct.
    pub format: Option<Format>,
}

impl Element {
    /// One with no padding.
    pub fn tight(format: Format) -> Self {
        let places = (0..).step_by(format.channel.bytes()).take(format.count.into());
        Self {
            fields: places.map(|at| (at, format.channel)).collect(),
            size: format.bytes(),
            format: Some(format),
        }
    }

    /// The offset and the channel of each value, for ever, from the element at `start`.
    pub fn places(&self, start: usize) -> impl Iterator<Item = (usize, Channel)> {
        let starts = (0usize..).map(move |n| start.saturating_add(n.saturating_mul(self.size)));
        starts.flat_map(|start| {
            self.fields.iter().map(move |&(at, channel)| (start.saturating_add(at), channel))
        })
    }

    /// The channel of every value, if they share one.
    pub fn channel(&self) -> Option<Channel> {
        let (_, first) = self.fields[0];
        self.fields.iter().all(|it| it.1 == first).then_some(first)
    }

    /// The format of a scene's buffer of these, in which padding counts as elements.
    pub fn flattened(&self) -> Format {
        let narrowest = || self.fields.iter().map(|it| it.1.bits() as u8).min().unwrap_or(8);
        let scalar =
            || Format::new(self.channel().unwrap_or_else(|| Channel::Uint(narrowest())), 1);
        self.format.filter(|format| format.bytes() == self.size).unwrap_or_else(scalar)
    }
}

fn scalar(name: &str) -> Option<Channel> {
    let bits =
        |prefix| name.strip_prefix(prefix)?.parse().ok().filter(|n| [8, 16, 32, 64].contains(n));
    match name {
        "float16" => Some(Channel::Float(16)),
        "float" => Some(Channel::Float(32)),
        "double" => Some(Channel::Float(64)),
        _ => bits("int").map(Channel::Sint).or(bits("uint").map(Channel::Uint)),
    }
}

fn built_in(name: &str) -> Option<Type> {
    let (name, is_array) = name.strip_suffix("[]").map_or((name, false), |name| (name, true));
    let (shape, name) =
        name.strip_suffix('>').and_then(|it| it.split_once('<')).unwrap_or(("", name));
    let (columns, rows) = match *shape.as_bytes() {
        [] => (1, 1),
        [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (1, rows - b'0'),
        [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => {
            (columns - b'0', rows - b'0')
        }
        _ => return None,
    };
    Some(Type::Numbers {
        column: Format::new(scalar(name)?, rows),
        columns: columns.into(),
        is_array,
    })
}

impl Reader<'_> {
    /// The type that the last word, `name`, stands for.
    pub(super) fn ty(&self, name: &str) -> Result<Type, Problem> {
        let structure =
            self.names.get(&(Named::Struct, name)).filter(|&&it| it < self.structs.len());
        let format =
            || Some(Type::Numbers { column: name.parse().ok()?, columns: 1, is_array: false });
        let found =
            structure.map(|&it| Type::Struct(it)).or_else(|| built_in(name)).or_else(format);
        found.ok_or_else(|| self.words.unexpected(name, "a data type or a format"))
    }

    pub(super) fn structure(&mut self) -> Result<(), Problem> {
        self.new_name(Named::Struct, self.structs.len())?;
        let stride = self.words.optional::<u32>("STRIDE")?.map(|it| it as usize);
        let mut it = Struct { stride, ..Struct::default() };
        self.words.end_line()?;
        while let Some(word) = self.words.in_block()? {
            let (ty, mut offset) = (self.ty(word)?, None);
            self.words.name()?;
            while self.words.peek().is_some() {
                // Amber reads the strides, and does nothing with them.
                let is_offset = self.words.keyword(&[
                    ("OFFSET", true),
                    ("ARRAY_STRIDE", false),
                    ("MATRIX_STRIDE", false),
                ])?;
                offset =
                    Some(self.words.number::<u32>()? as usize).filter(|_| is_offset).or(offset);
            }
            it.members.push((ty, offset));
            it.total += 1;
            if let Type::Struct(inner) = ty {
                it.depth = it.depth.max(self.structs[inner].depth + 1);
                it.total += self.structs[inner].total;
            }
            if it.depth >= MAX_DEPTH || it.total > MAX_MEMBERS {
                return Err(self.words.error(format!(
                    "a struct has a limit of {MAX_DEPTH} levels and {MAX_MEMBERS} members"
                )));
            }
            for (most, is_std140) in it.alignments.iter_mut().zip([false, true]) {
                *most = alignment(&self.structs, ty, is_std140).max(*most);
            }
        }
        if it.members.is_empty() {
            return Err(self.words.error("this struct has no members"));
        }
        self.structs.push(it);
        Ok(())
    }

    pub(super) fn lay_out(&mut self, ty: Type, is_std140: bool) -> Result<Element, Problem> {
        let mut layout = Layout {
            structs: &self.structs,
            is_std140,
            element: Element::default(),
            padding: 0,
            is_open: false,
        };
        layout.add(ty).ok_or_else(|| {
            self.words.error("the members of this struct overlap, or pass its stride")
        })?;
        let mut element = layout.element;
        if element
            .fields
            .iter()
            .any(|(at, channel)| !(at | element.size).is_multiple_of(channel.bytes()))
        {
            return Err(self.words.unsupported("a struct with a member that is not aligned"));
        }
        if let Type::Numbers { column, columns: 1, .. } = ty {
            element.format = Some(column);
        }
        self.spend(size_of_val(&element.fields[..]) * 4).map(|()| element)
    }
}

fn alignment(structs: &[Struct], ty: Type, is_std140: bool) -> usize {
    let (own, is_rounded) = match ty {
        Type::Struct(it) => (structs[it].alignments[usize::from(is_std140)], true),
        Type::Numbers { column, columns, is_array } => (
            column.channel.bytes() * usize::from(column.count.next_power_of_two()),
            is_array || columns > 1,
        ),
    };
    if is_std140 && is_rounded { own.next_multiple_of(16) } else { own }
}

/// An element, as far as it is laid out.
struct Layout<'s> {
    structs: &'s [Struct],
    is_std140: bool,
    element: Element,
    /// The bytes of padding at its end.
    padding: usize,
    /// Whether a scalar may still go into those.
    is_open: bool,
}

impl Layout<'_> {
    fn pad(&mut self, bytes: usize, is_open: bool) {
        self.element.size += bytes;
        (self.padding, self.is_open) = (self.padding + bytes, is_open);
    }

    /// Adds a `ty`, and gives the bytes that it grew by.
    fn add(&mut self, ty: Type) -> Option<usize> {
        let start = self.element.size;
        match ty {
            Type::Numbers { column, columns, is_array } => {
                let (bytes, rows) = (column.channel.bytes(), usize::from(column.count));
                self.is_open &= rows == 1 && !is_array;
                for _ in 0..columns {
                    (0..rows).for_each(|_| self.add_scalar(column.channel));
                    if rows == 3 || self.is_std140 && (is_array || columns > 1) {
                        self.pad((4 - rows) * bytes, columns == 1);
                    }
                }
            }
            Type::Struct(it) => {
                let it = &self.structs[it];
                let alignment = it.alignments[usize::from(self.is_std140)];
                self.is_open = false;
                for &(member, offset) in &it.members {
                    if let Some(offset) = offset {
                        self.pad((start + offset).checked_sub(self.element.size)?, false);
                    }
                    let grown = self.add(member)?;
                    if (1..alignment).contains(&grown) {
                        self.pad(alignment - grown, true);
                    }
                }
                let size = self.element.size - start;
                match it.stride {
                    Some(stride) => self.pad(stride.checked_sub(size)?, false),
                    None if self.is_std140 && !size.is_multiple_of(16) => {
                        self.pad(16 - size % 16, false)
                    }
                    None => {}
                }
            }
        }
        Some(self.element.size - start)
    }

    fn add_scalar(&mut self, channel: Channel) {
        if !self.is_open || self.padding < channel.bytes() {
            self.padding = 0;
            self.pad(channel.bytes(), false);
        }
        self.element.fields.push((self.element.size - self.padding, channel));
        self.padding -= channel.bytes();
    }
}
