//! The binary form.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::grammar::{Context, Expected, Kind};
use super::{Capability, Id, Instruction, Module, Op, Operand, Version, structure};

const HEADER_WORDS: usize = 5;

/// The words of a module, in the byte order of this machine. Cheap to clone.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Binary(Arc<Words>);

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Words {
    #[serde(with = "in_bulk")]
    all: Vec<u32>,
    #[serde(skip)]
    decoded: OnceLock<Result<Module, BinaryError>>,
}

/// Words go to a worker and back as bytes, which is much quicker than a number at a time.
mod in_bulk {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(words: &[u32], to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() {
            return words.serialize(to);
        }
        to.serialize_bytes(Vec::from_iter(words.iter().map(|it| it.to_le_bytes())).as_flattened())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u32>, D::Error> {
        if from.is_human_readable() {
            return Vec::deserialize(from);
        }
        let (words, _) = <&[u8]>::deserialize(from)?.as_chunks();
        Ok(words.iter().copied().map(u32::from_le_bytes).collect())
    }
}

impl PartialEq for Words {
    fn eq(&self, other: &Self) -> bool {
        self.all == other.all
    }
}

impl Eq for Words {}

impl Hash for Words {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.all.hash(state);
    }
}

/// Why some bytes are not a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("byte {byte}: {cause}")]
pub struct BinaryError {
    /// The offset of the word at fault.
    pub byte: usize,
    /// What is wrong there.
    pub cause: String,
}

fn error<T>(word: usize, cause: impl Into<String>) -> Result<T, BinaryError> {
    Err(BinaryError { byte: word * 4, cause: cause.into() })
}

impl Binary {
    /// Whether `bytes` start with SPIR-V's magic number, in either byte order.
    pub fn has_magic(bytes: &[u8]) -> bool {
        let magic = ::spirv::MAGIC_NUMBER;
        bytes.starts_with(&magic.to_le_bytes()) || bytes.starts_with(&magic.to_be_bytes())
    }

    /// Reads the contents of a `.spv` file of either byte order.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, BinaryError> {
        if !Self::has_magic(bytes) {
            return error(0, "this is not SPIR-V: it does not start with the magic number");
        }
        let (words, rest) = bytes.as_chunks::<4>();
        if !rest.is_empty() {
            return error(words.len(), "the module is cut off in the middle of a word");
        }
        let is_little = words[0] == ::spirv::MAGIC_NUMBER.to_le_bytes();
        let read = if is_little { u32::from_le_bytes } else { u32::from_be_bytes };
        Ok(Vec::from_iter(words.iter().copied().map(read)).into())
    }

    /// The contents of a `.spv` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.words().iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// The words.
    pub fn words(&self) -> &[u32] {
        &self.0.all
    }

    /// The version in the header, if it is one that isoshade knows.
    pub fn version(&self) -> Option<Version> {
        Version::from_word(*self.words().get(1)?)
    }

    /// The `N` of the lowest Vulkan `1.N` that takes it.
    pub fn vulkan_minor(&self) -> u32 {
        self.version().map_or(0, Version::vulkan_minor)
    }

    /// Whether it declares a capability for subgroups. Only its first words are read.
    pub fn has_subgroups(&self) -> bool {
        let pairs = self.words().get(HEADER_WORDS..).unwrap_or_default().as_chunks().0.iter();
        let declared = pairs.take_while(|[first, _]| *first == 2 << 16 | Op::Capability as u32);
        declared.filter_map(|&[_, it]| Capability::from_u32(it)).any(is_of_subgroups)
    }

    /// The number of its instructions, as their lengths tell.
    pub fn instruction_count(&self) -> usize {
        let next = |&at: &usize| Some(at + (*self.words().get(at)? as usize >> 16).max(1));
        std::iter::successors(Some(HEADER_WORDS), next)
            .take_while(|&at| at < self.words().len())
            .count()
    }

    /// The module, which is decoded once and then kept with the words.
    pub fn module(&self) -> Result<&Module, BinaryError> {
        self.0.decoded.get_or_init(|| self.decode()).as_ref().map_err(BinaryError::clone)
    }

    /// Decodes the words into a module that may be changed, and checks their structure.
    pub fn decode(&self) -> Result<Module, BinaryError> {
        let words = self.words();
        let Some(&[magic, version, generator, bound, _schema]) = words.first_chunk() else {
            return error(words.len(), "the module is cut off in its header");
        };
        if magic != ::spirv::MAGIC_NUMBER {
            return error(0, "this is not SPIR-V: it does not start with the magic number");
        }
        let Some(version) = Version::from_word(version) else {
            return error(1, format!("{version:#010x} is not a SPIR-V version from 1.0 to 1.6"));
        };
        let count = self.instruction_count();
        let mut module =
            Module { version, generator, bound, instructions: Vec::with_capacity(count) };
        let mut decoder = Decoder { context: Context::for_about(count), ..Decoder::default() };
        let mut at = HEADER_WORDS;
        while let Some(&first) = words.get(at) {
            let count = first as usize >> 16;
            if count == 0 {
                return error(at, "an instruction has a word count of 0");
            }
            let Some(all) = words.get(at..at + count) else {
                return error(at, "the module is cut off in the middle of an instruction");
            };
            module.instructions.push(decoder.decode(all).or_else(|cause| error(at, cause))?);
            at += count;
        }
        structure::check(&module).or_else(|flaw| {
            let before = module.instructions.iter().take(flaw.instruction);
            error(HEADER_WORDS + before.map(Instruction::word_count).sum::<usize>(), flaw.cause)
        })?;
        Ok(module)
    }
}

impl From<Vec<u32>> for Binary {
    fn from(words: Vec<u32>) -> Self {
        Self(Arc::new(Words { all: words, decoded: OnceLock::new() }))
    }
}

impl fmt::Debug for Binary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Binary({} words)", self.words().len())
    }
}

/// Whether `capability` brings operations on subgroups.
pub fn is_of_subgroups(capability: Capability) -> bool {
    use Capability::*;
    (GroupNonUniform as u32..=GroupNonUniformQuad as u32).contains(&(capability as u32))
        || [SubgroupBallotKHR, SubgroupVoteKHR, GroupNonUniformRotateKHR].contains(&capability)
}

impl Module {
    /// The binary form.
    pub fn encode(&self) -> Binary {
        let mut words = Vec::with_capacity(HEADER_WORDS + self.instructions.len() * 5);
        words.extend([::spirv::MAGIC_NUMBER, self.version.word(), self.generator, self.bound, 0]);
        for inst in &self.instructions {
            inst.encode(&mut words);
        }
        words.into()
    }
}

/// Sorts the words of one instruction after another into operands.
#[derive(Default)]
pub(super) struct Decoder {
    pub expected: Expected,
    pub context: Context,
}

impl Decoder {
    /// Decodes `all` the words of one instruction.
    pub fn decode(&mut self, all: &[u32]) -> Result<Instruction, String> {
        let Some(op) = Op::from_u32(all[0] & 0xffff) else {
            return Ok(Instruction::opaque(all));
        };
        let too_short = || format!("Op{op:?} has too few operands");
        let mut inst = Instruction::new(op, []);
        let mut rest = &all[1..];
        self.expected.start(op);
        for (is_present, id) in
            [(self.expected.has_type, &mut inst.ty), (self.expected.has_result, &mut inst.id)]
        {
            if is_present {
                *id = Some(Id(*rest.split_off_first().ok_or_else(too_short)?));
            }
        }
        while let Some(&word) = rest.first() {
            let kind =
                self.expected.take().ok_or_else(|| format!("Op{op:?} has too many operands"))?;
            let count = match kind {
                Kind::IdRef => {
                    inst.operands.push(Operand::Id(Id(word)));
                    rest = &rest[1..];
                    continue;
                }
                Kind::LiteralString => {
                    let last = rest.iter().position(|word| word.to_le_bytes().contains(&0));
                    1 + last.ok_or_else(|| format!("a string in Op{op:?} does not end"))?
                }
                Kind::LiteralContextDependentNumber => {
                    self.context.number_type(&inst).bits().div_ceil(32) as usize
                }
                Kind::LiteralExtInstInteger if self.has_literals(&inst) => {
                    return Ok(Instruction::opaque(all));
                }
                _ if self.expected.saw(kind, word) => 1,
                _ => return Ok(Instruction::opaque(all)),
            };
            let literal = rest.split_off(..count).ok_or_else(too_short)?;
            inst.operands.extend(literal.iter().copied().map(Operand::Word));
        }
        if self.expected.missing().is_some() {
            return Err(too_short());
        }
        self.context.record(&inst);
        Ok(inst)
    }

    /// Whether `inst` is of one of the few extended sets whose operands are not all ids.
    fn has_literals(&self, inst: &Instruction) -> bool {
        let set = self.context.instruction_set(inst);
        set == "DebugInfo" || set.starts_with("OpenCL.")
    }
}
