//! One instruction, with its operands sorted into ids and literal words.

use std::fmt;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Op, Opcode};

/// A result id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Id(pub u32);

impl Id {
    /// The id as an index into a table of the size of the module's bound.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

/// One word of an instruction after its result type and result id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A reference to a result.
    Id(Id),
    /// An enumerant, a mask, or one word of a number or a string.
    Word(u32),
}

impl Operand {
    /// The word that stands for this operand in a binary.
    pub fn word(self) -> u32 {
        match self {
            Self::Id(Id(word)) | Self::Word(word) => word,
        }
    }

    /// The id, if this is one.
    pub fn id(self) -> Option<Id> {
        match self {
            Self::Id(id) => Some(id),
            Self::Word(_) => None,
        }
    }

    /// The words of a literal string, with its terminating zero.
    pub fn string(text: &str) -> impl Iterator<Item = Self> {
        let bytes = text.as_bytes();
        (0..=bytes.len() / 4).map(move |word| {
            let byte = |at: usize| bytes.get(word * 4 + at).copied().unwrap_or(0);
            Self::Word(u32::from_le_bytes([0, 1, 2, 3].map(byte)))
        })
    }
}

impl From<Id> for Operand {
    fn from(id: Id) -> Self {
        Self::Id(id)
    }
}

/// An instruction of any kind, modelled or not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// The opcode.
    pub op: Op,
    /// The result type.
    pub ty: Option<Id>,
    /// The result id.
    pub id: Option<Id>,
    /// The remaining words.
    pub operands: SmallVec<[Operand; 4]>,
}

impl Instruction {
    /// An instruction with no result.
    pub fn new(op: Op, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self { op, ty: None, id: None, operands: operands.into_iter().collect() }
    }

    /// An instruction whose result has no type: a type, a label, an import.
    pub fn untyped(op: Op, id: Id, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self { id: Some(id), ..Self::new(op, operands) }
    }

    /// An instruction that yields a value.
    pub fn value(op: Op, ty: Id, id: Id, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self { ty: Some(ty), ..Self::untyped(op, id, operands) }
    }

    /// An instruction outside the grammar, kept as its raw words, the first included.
    ///
    /// It poses as an `OpNop` with operands, which no real instruction is.
    pub fn opaque(words: &[u32]) -> Self {
        Self::new(Op::Nop, words.iter().copied().map(Operand::Word))
    }

    /// Whether this was made by [`Self::opaque`]. Nobody knows which ids it defines or uses.
    pub fn is_opaque(&self) -> bool {
        self.op == Op::Nop && !self.operands.is_empty()
    }

    /// Whether this ends a block.
    pub fn is_terminator(&self) -> bool {
        self.op.is_terminator()
    }

    /// The operand at `at`, if there is one and it is an id.
    pub fn id_at(&self, at: usize) -> Option<Id> {
        self.operands.get(at)?.id()
    }

    /// The word of the operand at `at`.
    pub fn word_at(&self, at: usize) -> Option<u32> {
        self.operands.get(at).map(|operand| operand.word())
    }

    /// The string that starts at `at`, and the index of the operand after it.
    pub fn string_at(&self, at: usize) -> (String, usize) {
        let words = self.operands.iter().skip(at);
        let bytes: Vec<u8> = words
            .flat_map(|operand| operand.word().to_le_bytes())
            .take_while(|&byte| byte != 0)
            .collect();
        (String::from_utf8_lossy(&bytes).into_owned(), at + bytes.len() / 4 + 1)
    }

    /// The ids among the operands, in order. The result type is not one.
    pub fn operand_ids(&self) -> impl Iterator<Item = Id> {
        self.operands.iter().filter_map(|operand| operand.id())
    }

    /// Every id in the instruction: its type, its result and its operands.
    pub fn ids_mut(&mut self) -> impl Iterator<Item = &mut Id> {
        let operands = self.operands.iter_mut().filter_map(|operand| match operand {
            Operand::Id(id) => Some(id),
            Operand::Word(_) => None,
        });
        self.ty.iter_mut().chain(&mut self.id).chain(operands)
    }

    /// Makes `bits` the default, if this is a scalar specialisation constant.
    pub fn specialise(&mut self, bits: u64) {
        match self.op {
            Op::SpecConstantTrue | Op::SpecConstantFalse => {
                self.op = if bits == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
            }
            Op::SpecConstant => {
                for (operand, word) in self.operands.iter_mut().zip([bits, bits >> 32]) {
                    *operand = Operand::Word(word as u32);
                }
            }
            _ => {}
        }
    }

    /// The number of words in the binary form.
    pub fn word_count(&self) -> usize {
        usize::from(!self.is_opaque())
            + usize::from(self.ty.is_some())
            + usize::from(self.id.is_some())
            + self.operands.len()
    }

    /// Appends the binary form to `words`.
    pub fn encode(&self, words: &mut Vec<u32>) {
        if !self.is_opaque() {
            words.push((self.word_count() as u32) << 16 | self.op as u32);
        }
        words.extend(self.ty.iter().chain(&self.id).map(|id| id.0));
        words.extend(self.operands.iter().map(|operand| operand.word()));
    }
}
