//! As much of SPIR-V as the faults need.

use std::collections::HashMap;

pub const EXT_INST: u32 = 12;
pub const ENTRY_POINT: u32 = 15;
pub const TYPE_VOID: u32 = 19;
pub const TYPE_INT: u32 = 21;
pub const TYPE_VECTOR: u32 = 23;
pub const CONSTANT_TRUE: u32 = 41;
pub const CONSTANT_FALSE: u32 = 42;
pub const CONSTANT: u32 = 43;
pub const SPEC_CONSTANT: u32 = 50;
pub const FUNCTION: u32 = 54;
pub const FUNCTION_END: u32 = 56;
pub const FUNCTION_CALL: u32 = 57;
pub const ACCESS_CHAIN: u32 = 65;
pub const VECTOR_EXTRACT_DYNAMIC: u32 = 77;
pub const VECTOR_SHUFFLE: u32 = 79;
pub const COMPOSITE_EXTRACT: u32 = 81;
pub const COPY_OBJECT: u32 = 83;
pub const I_ADD: u32 = 128;
pub const I_SUB: u32 = 130;
pub const LOGICAL_NOT: u32 = 168;
pub const SELECT: u32 = 169;
pub const U_GREATER_THAN_EQUAL: u32 = 174;
pub const U_LESS_THAN_EQUAL: u32 = 178;
pub const BITWISE_OR: u32 = 197;
pub const BIT_FIELD_INSERT: u32 = 201;
pub const BIT_REVERSE: u32 = 204;
pub const LOOP_MERGE: u32 = 246;
pub const SELECTION_MERGE: u32 = 247;
pub const BRANCH_CONDITIONAL: u32 = 250;

pub const FRAGMENT: u32 = 4;
pub const COMPUTE: u32 = 5;

/// One instruction. `words` begins with the result type and id, if it has them.
#[derive(Clone)]
pub struct Instruction {
    pub op: u32,
    pub words: Vec<u32>,
}

impl Instruction {
    /// The same result, computed by `op` from `operands`.
    pub fn rewritten(&self, op: u32, operands: &[u32]) -> Self {
        Self { op, words: [&self.words[..2], operands].concat() }
    }

    /// The result, if this is one of the values that the faults look at.
    fn result(&self) -> Option<u32> {
        let is_value = matches!(self.op, CONSTANT_TRUE..=SPEC_CONSTANT | VECTOR_EXTRACT_DYNAMIC..=COPY_OBJECT | 109..=205);
        is_value.then(|| self.words[1])
    }
}

pub struct Module {
    pub header: Vec<u32>,
    pub instructions: Vec<Instruction>,
    /// The values as they were read, so that one fault does not set off another.
    values: HashMap<u32, Instruction>,
}

impl Module {
    pub fn decode(words: &[u32]) -> Self {
        let (header, mut rest) = words.split_at(5);
        let mut instructions = Vec::new();
        while let Some(first) = rest.first() {
            let (words, after) = rest.split_at((first >> 16) as usize);
            instructions.push(Instruction { op: first & 0xffff, words: words[1..].to_vec() });
            rest = after;
        }
        let values = instructions.iter().filter_map(|it| Some((it.result()?, it.clone())));
        Self { header: header.to_vec(), values: values.collect(), instructions }
    }

    pub fn encode(&self) -> Vec<u32> {
        let mut words = self.header.clone();
        for inst in &self.instructions {
            words.push((inst.words.len() as u32 + 1) << 16 | inst.op);
            words.extend(&inst.words);
        }
        words
    }

    /// The words of each instruction with the opcode `op`.
    pub fn all(&self, op: u32) -> impl Iterator<Item = &[u32]> {
        self.instructions.iter().filter(move |it| it.op == op).map(|it| &it.words[..])
    }

    /// The words of the value `id`, if `op` computes it.
    pub fn made_by(&self, op: u32, id: u32) -> Option<&[u32]> {
        self.values.get(&id).filter(|it| it.op == op).map(|it| &it.words[..])
    }

    /// The words of the result type of the instruction `at`, if `op` declares that type.
    pub fn type_of(&self, op: u32, at: usize) -> Option<&[u32]> {
        self.all(op).find(|words| words[0] == self.instructions[at].words[0])
    }

    /// The low word of a scalar constant.
    pub fn constant(&self, id: u32) -> Option<u32> {
        self.made_by(CONSTANT, id).map(|words| words[2])
    }

    /// The result of a use of the `GLSL.std.450` instruction `number`, in a shader of `stage`.
    pub fn extended(&self, stage: u32, number: u32) -> Option<u32> {
        self.all(ENTRY_POINT).find(|words| words[0] == stage)?;
        self.all(EXT_INST).find(|words| words[3] == number).map(|words| words[1])
    }

    /// A peephole pass: `rule` may give a replacement for each instruction with the opcode `op`.
    pub fn rewrite(&mut self, op: u32, rule: impl Fn(&Self, usize) -> Option<Instruction>) {
        for at in 0..self.instructions.len() {
            if self.instructions[at].op == op
                && let Some(new) = rule(self, at)
            {
                self.instructions[at] = new;
            }
        }
    }

    /// Declares `void` a second time, which is harmless to run, but not valid.
    pub fn spoil(&mut self) {
        let void = self.instructions.iter().position(|it| it.op == TYPE_VOID).unwrap();
        self.instructions.insert(void, Instruction { op: TYPE_VOID, words: vec![self.header[3]] });
        self.header[3] += 1;
    }
}
