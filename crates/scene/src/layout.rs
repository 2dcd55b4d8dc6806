//! Where the scalars of a block lie in its buffer.

use isoshade_spirv::{Decoration, Definitions, Id, Scalar, Type};

/// The largest buffer that reflection makes, in bytes.
pub const MAX_BYTES: usize = 16 << 20;

/// The deepest nesting of structures that SPIR-V obliges a consumer to take.
const MAX_DEPTH: usize = 255;

/// One scalar in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// In bytes.
    pub offset: usize,
    /// Its type.
    pub scalar: Scalar,
    /// Its column and row, if it is part of a matrix.
    pub in_matrix: Option<(u32, u32)>,
    /// Its index in [`Layout::members`].
    pub member: usize,
}

/// The scalars of a block, and the bytes that it takes.
#[derive(Debug, Default)]
pub struct Layout {
    /// In the order of their declaration.
    pub fields: Vec<Field>,
    /// A multiple of 16, unless the block ends in a runtime array, whose length the size decides.
    pub size: usize,
    /// The path of each matrix and each other scalar, which the elements of an array share: the members of
    /// structures that lead to it, and then its component in a vector.
    pub members: Vec<Vec<u32>>,
    /// The start and the stride of the runtime array.
    pub runtime_array: Option<(usize, usize)>,
    /// The offset and the type of each pointer. They are not among the fields.
    pub pointers: Vec<(usize, Id)>,
}

/// Lays out the block `ty`, with `runtime_length` elements in a runtime array at its end.
pub fn lay_out(defs: &Definitions, ty: Id, runtime_length: usize) -> Result<Layout, String> {
    let mut walk = Walk {
        defs,
        runtime_length,
        layout: Layout::default(),
        path: Vec::new(),
        next_member: 0,
        steps: 0,
    };
    walk.visit(ty, 0, None, 0)?;
    let runtime_end =
        walk.layout.runtime_array.map(|(start, stride)| start + runtime_length * stride);
    let ends = walk.layout.fields.iter().map(|field| field.offset + field.scalar.bytes());
    let end = ends.chain(walk.layout.pointers.iter().map(|it| it.0 + 8)).max().unwrap_or(1);
    let size = runtime_end.map_or(end.next_multiple_of(16), |at| at.max(end).next_multiple_of(4));
    if size > MAX_BYTES {
        return Err(too_large());
    }
    Ok(Layout { size, ..walk.layout })
}

fn too_large() -> String {
    format!("a buffer of more than {} MiB", MAX_BYTES >> 20)
}

/// The distances between the columns and between the rows of a matrix; `None` is tight.
type Strides = (Option<usize>, Option<usize>);

struct Walk<'d> {
    defs: &'d Definitions<'d>,
    runtime_length: usize,
    layout: Layout,
    path: Vec<u32>,
    next_member: usize,
    steps: usize,
}

impl Walk<'_> {
    /// The index of the next member, whose path ends with `component`.
    fn member(&mut self, component: Option<u32>) -> usize {
        if self.next_member == self.layout.members.len() {
            self.layout.members.push(self.path.iter().copied().chain(component).collect());
        }
        self.next_member += 1;
        self.next_member - 1
    }

    /// The number of rows, if `ty` is an array of up to four vectors of floats.
    fn rows(&self, ty: Id) -> Option<usize> {
        let &Type::Array { element, length } = self.defs.ty(ty)? else { return None };
        match (self.defs.components(element)?, self.defs.constant(length)?) {
            ((Scalar::Float(_), rows @ 2..), 2..=4) => Some(rows as usize),
            _ => None,
        }
    }

    fn visit(
        &mut self,
        ty: Id,
        at: usize,
        matrix: Option<Strides>,
        depth: usize,
    ) -> Result<(), String> {
        let defs = self.defs;
        self.steps += 1;
        if at > MAX_BYTES || self.steps > MAX_BYTES || depth > MAX_DEPTH {
            return Err(too_large());
        }
        let lacks = |what: &str| format!("the type {ty} in a buffer, which has no {what}");
        let (element, length) = match *defs.ty(ty).ok_or_else(|| lacks("declaration"))? {
            Type::Struct { ref members } => {
                for (member, &member_ty) in (0..).zip(members) {
                    let word = |kind| defs.member_decoration(ty, member, kind).map(|n| n as usize);
                    let offset = word(Decoration::Offset).ok_or_else(|| lacks("Offset"))?;
                    let is_row_major = defs.member_has(ty, member, Decoration::RowMajor);
                    let strides = word(Decoration::MatrixStride)
                        .map(|n| if is_row_major { (None, Some(n)) } else { (Some(n), None) });
                    let first = self.layout.fields.len();
                    self.path.push(member);
                    self.visit(member_ty, at + offset, strides, depth + 1)?;
                    self.path.pop();
                    // Slang keeps a matrix as a structure with nothing but an array of its columns.
                    if let Some(rows) =
                        self.rows(member_ty).filter(|_| depth > 0 && members.len() == 1)
                    {
                        for (index, field) in self.layout.fields[first..].iter_mut().enumerate() {
                            field.in_matrix = Some(((index / rows) as u32, (index % rows) as u32));
                        }
                    }
                }
                return Ok(());
            }
            Type::Matrix { column, count } => {
                let (scalar, rows) = defs.components(column).ok_or_else(|| lacks("columns"))?;
                let (across, down) = matrix.ok_or_else(|| lacks("MatrixStride"))?;
                let [across, down] = [across, down].map(|n| n.unwrap_or(scalar.bytes()));
                let member = self.member(None);
                for (column, row) in
                    (0..count.min(4)).flat_map(|c| (0..rows.min(4)).map(move |r| (c, r)))
                {
                    let offset = at + column as usize * across + row as usize * down;
                    self.layout.fields.push(Field {
                        offset,
                        scalar,
                        in_matrix: Some((column, row)),
                        member,
                    });
                }
                return Ok(());
            }
            Type::Array { element, length } => {
                (element, Some(defs.length(length).ok_or_else(|| lacks("plain length"))? as usize))
            }
            Type::RuntimeArray { element } => (element, None),
            Type::Pointer { .. } => {
                self.layout.pointers.push((at, ty));
                return Ok(());
            }
            _ => {
                let (scalar, count) = defs.components(ty).ok_or_else(|| lacks("layout"))?;
                for component in 0..count.min(4) {
                    let (offset, member) = (
                        at + component as usize * scalar.bytes(),
                        self.member((count > 1).then_some(component)),
                    );
                    self.layout.fields.push(Field { offset, scalar, in_matrix: None, member });
                }
                return Ok(());
            }
        };
        let stride = defs.decoration(ty, Decoration::ArrayStride);
        let stride = stride.ok_or_else(|| lacks("ArrayStride"))? as usize;
        if length.is_none() {
            self.layout.runtime_array = Some((at, stride));
        }
        let first_member = self.next_member;
        (0..length.unwrap_or(self.runtime_length)).try_for_each(|index| {
            self.next_member = first_member;
            self.visit(element, at + index * stride, matrix, depth + 1)
        })
    }
}
