//! A `buffer` is an array of words. A place in it has a window: the bytes at which it starts and ends.

use isoshade_spirv::{GlslStd450Op as Glsl, Id, Op, ids, ids_and_words};

use super::Lowerer;
use super::place::{Link, Place};
use crate::program::Operation;
use crate::syntax::Binary;
use crate::types::{Length, Scalar, Type};
use crate::{Result, Term};

/// Where a place starts that is outside its window. No buffer is so long, so the judge finds each use.
const NOWHERE: u32 = 0xffff_0000;

/// The offset of part `at` of a composite.
fn offset_of(ty: &Type, at: u32) -> u32 {
    match ty {
        Type::Struct(it) => it.members[at as usize].offset,
        _ => at * ty.part(0).map_or(0, |it| it.stride() as u32),
    }
}

impl Place {
    /// Its window, if it is in a `buffer`.
    pub fn window(&self) -> Option<[Id; 2]> {
        match self.path[..] {
            [
                ..,
                Link::Window,
                Link::Element { index: start, .. },
                Link::Element { index: end, .. },
            ] => Some([start, end]),
            _ => None,
        }
    }

    /// The place of all the words of its `buffer`.
    fn words(&self) -> Self {
        Self {
            path: self.path.iter().copied().take_while(|it| *it != Link::Window).collect(),
            ..*self
        }
    }
}

impl Lowerer<'_> {
    fn word_op(&mut self, operator: Binary, a: Id, b: Id) -> Id {
        self.plain(operator, &Type::U32, a, b)
    }

    fn with_window(&mut self, place: &Place, bounds: [Id; 2]) -> Place {
        let (mut place, ty) = (place.words(), self.ty(&Type::U32));
        place.path.extend(
            [Link::Window].into_iter().chain(bounds.map(|index| Link::Element { index, ty })),
        );
        place
    }

    /// The place of a variable that is a `buffer` of `length` bytes.
    pub(super) fn whole_buffer(&mut self, place: &Place, length: Length) -> Place {
        let end = match length {
            Length::Fixed(bytes) | Length::Override(bytes, _) => self.uint(bytes),
            Length::Runtime => {
                let ty = self.ty(&Type::U32);
                let words =
                    self.out.value(Op::ArrayLength, ty, ids_and_words(&[place.variable], &[0]));
                self.with_number(Binary::Multiply, &Type::U32, words, 4)
            }
        };
        let start = self.uint(0);
        self.with_window(place, [start, end])
    }

    /// The place that `term` takes of `base`, whose window is from `start` to `end`.
    pub(super) fn in_buffer(
        &mut self,
        term: &Term,
        base: &Place,
        [start, mut end]: [Id; 2],
    ) -> Result<Place> {
        let [whole, part] =
            [&term.operands[0], term].map(|it| it.ty.view().map_or(&it.ty, |it| &it.store));
        let mut numbers = Vec::new();
        for operand in &term.operands[1..] {
            numbers.push(self.value(operand).map(|it| self.convert(it, &operand.ty, &Type::U32))?);
        }
        let (offset, is_inside) = match (&term.operation, &numbers[..]) {
            (Operation::Member(at), _) => (self.uint(offset_of(whole, *at)), None),
            (Operation::Index, &[index]) => {
                let count = match whole.parts() {
                    Some(count) => self.uint(count),
                    None => self.length_in_buffer(whole, [start, end]),
                };
                let offset =
                    self.with_number(Binary::Multiply, &Type::U32, index, part.stride().into());
                (offset, Some(self.word_op(Binary::Less, index, count)))
            }
            (_, []) => {
                if let Type::Buffer(Length::Fixed(bytes)) = *part {
                    end = self.uint(bytes);
                }
                (start, None)
            }
            (_, [offset, size @ ..]) => {
                let (traits, whole_end) = (part.traits(), end);
                let offset = self.with_number(
                    Binary::BitAnd,
                    &Type::U32,
                    *offset,
                    (!(traits.align - 1)).into(),
                );
                let offset = self.glsl(Glsl::UMin, &Type::U32, &[offset, end]);
                let mut room = self.word_op(Binary::Subtract, whole_end, offset);
                if let &[size] = size {
                    let (fits, none) = (self.word_op(Binary::LessEqual, size, room), self.uint(0));
                    room = self.op(Op::Select, &Type::U32, &[fits, size, none]);
                    end = self.word_op(Binary::Add, offset, room);
                }
                let least = part
                    .runtime_array()
                    .map_or(traits.size, |(at, it)| u64::from(at) + it.stride());
                (
                    offset,
                    Some(self.with_number(Binary::GreaterEqual, &Type::U32, room, least.into())),
                )
            }
        };
        let mut start = self.word_op(Binary::Add, start, offset);
        if let Some(is_inside) = is_inside {
            let nowhere = self.uint(NOWHERE);
            start = self.op(Op::Select, &Type::U32, &[is_inside, start, nowhere]);
        }
        Ok(self.with_window(base, [start, end]))
    }

    /// The length of the runtime-sized `array` that has this window.
    pub(super) fn length_in_buffer(&mut self, array: &Type, [start, end]: [Id; 2]) -> Id {
        let bytes = self.word_op(Binary::Subtract, end, start);
        self.with_number(Binary::Divide, &Type::U32, bytes, offset_of(array, 1).into())
    }

    /// The pointer to the word that is `offset` bytes after `start`.
    fn word(&mut self, place: &Place, start: Id, offset: u32) -> Id {
        let bytes = self.with_number(Binary::Add, &Type::U32, start, offset.into());
        let (mut word, ty) = (place.words(), self.ty(&Type::U32));
        word.path.push(Link::Element {
            index: self.with_number(Binary::ShiftRight, &Type::U32, bytes, 2),
            ty,
        });
        self.pointer(&word, &Type::U32)
    }

    /// The `ty` that is `offset` bytes after `start`.
    pub(super) fn load_from_buffer(
        &mut self,
        place: &Place,
        ty: &Type,
        (start, offset): (Id, u32),
    ) -> Id {
        let Type::Scalar(scalar) = ty else {
            return self.by_parts(ty, |this, part, at| {
                this.load_from_buffer(place, part, (start, offset + offset_of(ty, at)))
            });
        };
        let words = Scalar::U32.times(scalar.bits() as u8 / 32);
        let bits = match words {
            Type::Vector(..) => self.load_from_buffer(place, &words, (start, offset)),
            _ => {
                let pointer = self.word(place, start, offset);
                self.op(Op::Load, &words, &[pointer])
            }
        };
        if *ty == words { bits } else { self.op(Op::Bitcast, ty, &[bits]) }
    }

    pub(super) fn store_in_buffer(
        &mut self,
        place: &Place,
        (ty, value): (&Type, Id),
        (start, offset): (Id, u32),
    ) {
        match ty {
            Type::Scalar(Scalar::U32) => {
                let pointer = self.word(place, start, offset);
                self.out.effect(Op::Store, ids(&[pointer, value]));
            }
            Type::Scalar(scalar) => {
                let words = Scalar::U32.times(scalar.bits() as u8 / 32);
                let bits = self.op(Op::Bitcast, &words, &[value]);
                self.store_in_buffer(place, (&words, bits), (start, offset));
            }
            _ => {
                for (at, part) in
                    (0..ty.parts().unwrap_or(0)).filter_map(|at| Some((at, ty.part(at as usize)?)))
                {
                    let own = self.extract(&part, value, at);
                    self.store_in_buffer(place, (&part, own), (start, offset + offset_of(ty, at)));
                }
            }
        }
    }
}
