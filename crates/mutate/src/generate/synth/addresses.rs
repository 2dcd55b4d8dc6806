//! Where device addresses come from, and their way through integers. No bit of one reaches an output.
//!
//! ```glsl
//! layout(buffer_reference) buffer Table { uint rows[LANES][ROW]; };
//! layout(buffer_reference) buffer Link { Table table; Word words; };
//! uniform Root { Table table; Link link; };
//! ```
//!
//! Reflection gives each of those pointers a buffer of its own.

use super::Synth;
use super::cursor::{Memory, ROW, Rows};
use super::stage::{LANES, block_of_arrays};
use super::style::Motif;
use super::ty::{BOOL, UINT};
use isoshade_spirv::{
    Capability, Decoration, Id, Lane, Op, Scalar, Shape, StorageClass, ids, ids_and_words,
};

const CLASS: StorageClass = StorageClass::PhysicalStorageBuffer;

/// The size and the alignment of an address.
const ADDRESS_BYTES: u32 = 8;

/// The uniform buffer that holds the first addresses, and the types that lead from it to a word.
#[derive(Clone, Copy)]
pub struct Addresses {
    root: Id,
    link: Id,
    to_link: Id,
    to_table: Id,
    to_word: Id,
}

impl Synth<'_, '_> {
    pub(super) fn declare_addresses(&mut self) -> Rows {
        self.out.require(Capability::PhysicalStorageBufferAddresses);
        let to_word = self.out.word_pointer(CLASS);
        let table = block_of_arrays(&mut self.out, Decoration::Block, UINT, &[ROW, LANES]);
        let to_table = self.out.pointer_type(CLASS, table);
        let link = self.block_of_addresses([to_table, to_word]);
        let to_link = self.out.pointer_type(CLASS, link);
        let root = self.block_of_addresses([to_table, to_link]);
        let root = self.ports.bound(&mut self.out, StorageClass::Uniform, root);
        let memory = Memory::Addressed(Addresses { root, link, to_link, to_table, to_word });
        Rows { pointer: to_word, memory }
    }

    fn block_of_addresses(&mut self, members: [Id; 2]) -> Id {
        let ty = self.out.declare_apart(Op::TypeStruct, None, ids(&members));
        self.out.decorate(ty, Decoration::Block, &[]);
        for at in 0..2 {
            self.out.decorate_member(ty, at, Decoration::Offset, &[at * ADDRESS_BYTES]);
        }
        ty
    }

    /// The address of the word at `position` of `row`, in one of the three buffers of words.
    pub(super) fn address_of(&mut self, all: &Addresses, row: Id, position: Id) -> Id {
        let table = match self.choices.below(3) {
            0 => self.member(all.to_table, (StorageClass::Uniform, all.root), 0),
            1 => self.linked(all, all.to_table, 0),
            _ => {
                let first = self.linked(all, all.to_word, 1);
                let start = self.out.op_constant(Op::IMul, UINT, row, ROW);
                let index = self.out.op(Op::IAdd, UINT, &[start, position]);
                return self.out.value(Op::PtrAccessChain, all.to_word, ids(&[first, index]));
            }
        };
        let zero = self.out.constant(UINT, 0);
        self.out.value(Op::AccessChain, all.to_word, ids(&[table, zero, row, position]))
    }

    /// The member `at` of the link, which has the type `ty`.
    fn linked(&mut self, all: &Addresses, ty: Id, at: u32) -> Id {
        let link = self.member(all.to_link, (StorageClass::Uniform, all.root), 1);
        if !self.sometimes(Motif::KeptAddresses, 1, 3) {
            return self.member(ty, (CLASS, link), at);
        }
        let whole = self.out.load_aligned(all.link, link, Some(ADDRESS_BYTES));
        self.out.value(Op::CompositeExtract, ty, ids_and_words(&[whole], &[at]))
    }

    /// Loads the address of the type `ty` that is the member `at` of `block`.
    fn member(&mut self, ty: Id, (class, block): (StorageClass, Id), at: u32) -> Id {
        let (to_member, at) = (self.out.pointer_type(class, ty), self.out.constant(UINT, at));
        let pointer = self.out.value(Op::AccessChain, to_member, ids(&[block, at]));
        self.out.load_aligned(ty, pointer, (class == CLASS).then_some(ADDRESS_BYTES))
    }

    /// `address`, which has the type `ty`, moved by a signed number of `words` as one integer or as two.
    pub(super) fn moved_as_integer(&mut self, ty: Id, address: Id, words: Id) -> Id {
        let bytes = self.out.op_constant(Op::IMul, Shape::INT, words, 4);
        if self.sometimes(Motif::LongIntegers, 3, 4) {
            self.out.require(Capability::Int64);
            let long = self.out.vector_type(Scalar::Uint(64), 1);
            let old = self.out.value(Op::ConvertPtrToU, long, ids(&[address]));
            let signed = self.out.vector_type(Scalar::Int(64), 1);
            let distance = self.out.value(Op::SConvert, signed, ids(&[bytes]));
            let distance = self.out.value(Op::Bitcast, long, ids(&[distance]));
            let new = self.out.value(Op::IAdd, long, ids(&[old, distance]));
            return self.out.value(Op::ConvertUToPtr, ty, ids(&[new]));
        }
        let pair = Lane::Uint.times(2);
        let old = self.out.op(Op::Bitcast, pair, &[address]);
        let sign = self.out.op_constant(Op::ShiftRightArithmetic, Shape::INT, bytes, 31);
        let distance = self.out.op(Op::CompositeConstruct, Lane::Int.times(2), &[bytes, sign]);
        let distance = self.out.op(Op::Bitcast, pair, &[distance]);
        let sum = self.out.op(Op::IAdd, pair, &[old, distance]);
        let lows = [sum, old].map(|it| self.out.extract(UINT, it, &[0]));
        let has_wrapped = self.out.op(Op::ULessThan, BOOL, &lows);
        let [one, zero] = [1, 0].map(|bits| self.out.constant(UINT, bits));
        let carry = self.out.op(Op::Select, UINT, &[has_wrapped, one, zero]);
        let carry = self.out.op(Op::CompositeConstruct, pair, &[zero, carry]);
        let new = self.out.op(Op::IAdd, pair, &[sum, carry]);
        self.out.value(Op::Bitcast, ty, ids(&[new]))
    }
}
