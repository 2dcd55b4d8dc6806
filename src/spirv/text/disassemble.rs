//! Module to text.

use super::number;
use crate::spirv::grammar::{Context, Expected, Kind, enumerant};
use crate::spirv::{Instruction, Module, Op, Scalar};

/// The text of `module`: a header of comments, then one line for each instruction.
///
/// Ids keep their numbers. An instruction outside the grammar is written as raw words.
pub fn disassemble(module: &Module) -> String {
    let mut text = format!("; SPIR-V\n; Version: {}\n", module.version);
    if module.generator != 0 {
        text += &format!("; Generator: {:#010x}\n", module.generator);
    }
    text += &format!("; Bound: {}\n", module.bound);
    let mut context = Context::default();
    let mut expected = Expected::default();
    for inst in &module.instructions {
        text += &tokens(inst, &context, &mut expected).join(" ");
        text.push('\n');
        context.record(inst);
    }
    text
}

fn tokens(inst: &Instruction, context: &Context, expected: &mut Expected) -> Vec<String> {
    let raw = |word: u32| format!("!{word:#x}");
    if inst.is_opaque() {
        return inst.operands.iter().map(|operand| raw(operand.word())).collect();
    }
    let mut tokens: Vec<String> = inst.id.iter().map(|id| format!("{id} =")).collect();
    tokens.push(format!("Op{:?}", inst.op));
    tokens.extend(inst.ty.map(|ty| ty.to_string()));
    expected.start(inst.op);
    let mut at = 0;
    while let Some(word) = inst.word_at(at) {
        let mut next = at + 1;
        let token = match expected.take() {
            None => None,
            Some(Kind::IdRef) => Some(format!("%{word}")),
            Some(Kind::LiteralString) => {
                let string;
                (string, next) = inst.string_at(at);
                Some(format!("\"{}\"", string.replace('\\', "\\\\").replace('"', "\\\"")))
            }
            Some(Kind::LiteralContextDependentNumber) => {
                let ty = context.number_type(inst);
                let mut bits = u64::from(word);
                if ty.bits() > 32 {
                    bits |= u64::from(inst.word_at(next).unwrap_or(0)) << 32;
                    next += 1;
                }
                Some(number::print(bits, ty))
            }
            Some(kind) => {
                expected.saw(kind, word);
                literal(kind, word, context.instruction_set(inst))
            }
        };
        tokens.push(token.unwrap_or_else(|| raw(word)));
        at = next;
    }
    tokens
}

fn literal(kind: Kind, word: u32, instruction_set: &str) -> Option<String> {
    match kind {
        Kind::LiteralInteger => Some(word.to_string()),
        Kind::LiteralFloat => Some(number::print(word.into(), Scalar::F32)),
        Kind::LiteralSpecConstantOpInteger => Some(format!("{:?}", Op::from_u32(word)?)),
        Kind::LiteralExtInstInteger => {
            let known = enumerant::extended_instructions(instruction_set).find(|&(_, n)| n == word);
            Some(known.map_or_else(|| word.to_string(), |(name, _)| name.to_owned()))
        }
        _ => enumerant::name(kind, word),
    }
}
