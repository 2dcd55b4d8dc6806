//! Module to text.

use super::number;
use crate::grammar::{Context, Expected, Kind, enumerant};
use crate::{Instruction, Module, Op, Operand, Scalar};

/// The text of `module`: a header of comments, then one line for each instruction.
///
/// Ids keep their numbers. What the syntax cannot spell is written as raw words: an instruction
/// outside the grammar, a string that is not UTF-8, a literal with stray bits.
pub fn disassemble(module: &Module) -> String {
    let mut text = format!("; SPIR-V\n; Version: {}\n", module.version);
    if module.generator != 0 {
        text += &format!("; Generator: {:#010x}\n", module.generator);
    }
    text += &format!("; Bound: {}\n", module.bound);
    let mut context = Context::default();
    let mut expected = Expected::default();
    for inst in &module.instructions {
        text += &tokens(inst, &context, &mut expected).unwrap_or_else(|| raw(inst)).join(" ");
        text.push('\n');
        context.record(inst);
    }
    text
}

fn raw(inst: &Instruction) -> Vec<String> {
    let mut words = Vec::new();
    inst.encode(&mut words);
    words.iter().map(|word| format!("!{word:#x}")).collect()
}

fn tokens(inst: &Instruction, context: &Context, expected: &mut Expected) -> Option<Vec<String>> {
    if inst.is_opaque() {
        return None;
    }
    let mut tokens: Vec<String> = inst.id.iter().map(|id| format!("{id} =")).collect();
    tokens.push(format!("Op{:?}", inst.op));
    tokens.extend(inst.ty.map(|ty| ty.to_string()));
    expected.start(inst.op);
    let mut at = 0;
    while let Some(word) = inst.word_at(at) {
        let mut next = at + 1;
        let token = match expected.take()? {
            Kind::IdRef => format!("%{word}"),
            Kind::LiteralString => {
                let string;
                (string, next) = inst.string_at(at);
                let is_whole =
                    Operand::string(&string).eq(inst.operands.get(at..next)?.iter().copied());
                is_whole.then(|| quoted(&string))?
            }
            Kind::LiteralContextDependentNumber => {
                let ty = context.number_type(inst);
                let mut bits = u64::from(word);
                if ty.bits() > 32 {
                    bits |= u64::from(inst.word_at(next).unwrap_or(0)) << 32;
                    next += 1;
                }
                let text = number::print(bits, ty);
                let is_whole = ty.bits() >= 32 || number::parse(&text, ty)? as u32 == word;
                is_whole.then_some(text)?
            }
            kind => {
                expected.saw(kind, word);
                literal(kind, word, context.instruction_set(inst))?
            }
        };
        tokens.push(token);
        at = next;
    }
    Some(tokens)
}

/// Two things in a string must not be taken for what they are outside one: a Windows line end, and
/// the comment that starts a module.
fn quoted(string: &str) -> String {
    let escapes =
        [("\\", "\\\\"), ("\"", "\\\""), ("\r\n", "\r\\\n"), ("\n; SPIR-V", "\n\\; SPIR-V")];
    let escaped = escapes.iter().fold(string.to_owned(), |text, (from, to)| text.replace(from, to));
    format!("\"{escaped}\"")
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
