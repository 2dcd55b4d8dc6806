//! Text to module.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{self, Token};
use super::{TextError, number};
use crate::binary::Decoder;
use crate::grammar::{self, Kind, enumerant};
use crate::{Id, Instruction, Module, Operand, Scalar, Version, structure};

/// Assembles `text`.
///
/// The version is `version` if given, else that of the `; Version:` comment, else 1.3: the last
/// under which every valid 1.0 module is valid. Numeric ids keep their numbers.
pub fn assemble(text: &str, version: Option<Version>) -> Result<Module, TextError> {
    let tokens = lexer::tokens(text)?;
    let version = match version {
        Some(version) => version,
        None => commented_version(text)?.unwrap_or(Version::V1_3),
    };
    let mut assembler = Assembler {
        text,
        numbered: tokens.iter().filter_map(|token| numeric_id(token.text)).collect(),
        named: FxHashMap::default(),
        last_named: 0,
        decoder: Decoder::default(),
    };
    let mut module = Module::new(version);
    let mut offsets = Vec::new();
    let mut rest = &tokens[..];
    while let Some(first) = rest.first() {
        let (own, later) = rest.split_at(instruction_length(rest));
        offsets.push(first.offset);
        module.instructions.push(assembler.instruction(own)?);
        rest = later;
    }
    let results = module.instructions.iter().filter_map(|inst| Some(inst.id?.0));
    let largest = results.chain(assembler.numbered).fold(assembler.last_named, u32::max);
    module.bound = largest.saturating_add(1);
    let stated = |key| number::parse(header_comment(text, key)?.0, Scalar::U32).map(|n| n as u32);
    module.generator = stated("Generator:").unwrap_or(0);
    if assembler.named.is_empty() || module.unknown_opcode().is_some() {
        // Raw words may hold ids that are named nowhere else.
        module.bound = module.bound.max(stated("Bound:").unwrap_or(0));
    }
    structure::check(&module).map_err(|flaw| {
        let offset = offsets.get(flaw.instruction).copied().unwrap_or(text.trim_end().len());
        let cause = match assembler.named.iter().find(|&(_, &id)| Some(id) == flaw.id) {
            Some((name, id)) => flaw.cause.replacen(&id.to_string(), name, 1),
            None => flaw.cause,
        };
        TextError::at(text, offset, cause)
    })?;
    Ok(module)
}

/// The value of `; KEY VALUE` among the comments at the top, and its offset.
fn header_comment<'t>(text: &'t str, key: &str) -> Option<(&'t str, usize)> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut comments = lines.map_while(|line| line.strip_prefix(';'));
    let value = comments.find_map(|comment| comment.trim_start().strip_prefix(key))?.trim();
    Some((value, value.as_ptr().addr() - text.as_ptr().addr()))
}

fn commented_version(text: &str) -> Result<Option<Version>, TextError> {
    let parse = |(value, at): (&str, _)| value.parse().map_err(|why| TextError::at(text, at, why));
    header_comment(text, "Version:").map(parse).transpose()
}

fn numeric_id(token: &str) -> Option<u32> {
    token.strip_prefix('%')?.parse().ok().filter(|&id| id != 0)
}

fn raw_word(token: &str) -> Option<u32> {
    number::parse(token.strip_prefix('!')?, Scalar::U32).map(|word| word as u32)
}

fn is_opcode(token: &str) -> bool {
    token.strip_prefix("Op").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

/// The number of tokens in the instruction at the start of `tokens`.
fn instruction_length(tokens: &[Token]) -> usize {
    if let Some(first) = raw_word(tokens[0].text) {
        return (first as usize >> 16).clamp(1, tokens.len());
    }
    let is_assignment = |at: usize| tokens.get(at + 1).is_some_and(|token| token.text == "=");
    let starts_next = |&at: &usize| {
        let text = tokens[at].text;
        is_opcode(text) || is_assignment(at) || raw_word(text).is_some_and(|word| word > 0xffff)
    };
    let first_operand = if is_assignment(0) { 3 } else { 1 };
    (first_operand..tokens.len()).find(starts_next).unwrap_or(tokens.len())
}

struct Assembler<'t> {
    text: &'t str,
    numbered: FxHashSet<u32>,
    named: FxHashMap<&'t str, Id>,
    last_named: u32,
    /// It reads raw words, and its place in the grammar serves for the other instructions too.
    decoder: Decoder,
}

impl<'t> Assembler<'t> {
    fn error(&self, token: Token, cause: impl Into<String>) -> TextError {
        TextError::at(self.text, token.offset, cause)
    }

    fn unexpected(&self, token: Token, wanted: &str) -> TextError {
        let found: String = token.text.chars().take(40).collect();
        self.error(token, format!("expected {wanted}, found `{}`", found.escape_debug()))
    }

    fn id(&mut self, token: Token<'t>) -> Result<Id, TextError> {
        if let Some(id) = numeric_id(token.text) {
            return Ok(Id(id));
        }
        if token.text.len() < 2 || !token.text.starts_with('%') {
            return Err(self.unexpected(token, "an id"));
        }
        Ok(*self.named.entry(token.text).or_insert_with(|| {
            self.last_named += 1;
            while self.numbered.contains(&self.last_named) {
                self.last_named += 1;
            }
            Id(self.last_named)
        }))
    }

    fn instruction(&mut self, tokens: &[Token<'t>]) -> Result<Instruction, TextError> {
        let first = tokens[0];
        if raw_word(first.text).is_some() {
            return self.raw_instruction(tokens);
        }
        let (result, opcode, mut rest) = match *tokens {
            [_, equals] if equals.text == "=" => {
                return Err(self.error(equals, "expected an opcode after `=`"));
            }
            [result, equals, opcode, ref rest @ ..] if equals.text == "=" => {
                (Some(result), opcode, rest)
            }
            _ => (None, first, &tokens[1..]),
        };
        let name = opcode.text;
        let op = (name.strip_prefix("Op").and_then(grammar::op_named))
            .ok_or_else(|| self.unexpected(opcode, "an opcode"))?;
        self.decoder.expected.start(op);
        if self.decoder.expected.has_result != result.is_some() {
            let has = if result.is_some() { "has no" } else { "needs a" };
            return Err(self.error(first, format!("{name} {has} result id")));
        }
        let mut inst = Instruction::new(op, []);
        if self.decoder.expected.has_type {
            let lacking = || self.error(opcode, format!("{name} lacks its result type"));
            let ty = *rest.split_off_first().ok_or_else(lacking)?;
            inst.ty = Some(self.id(ty)?);
        }
        inst.id = result.map(|result| self.id(result)).transpose()?;
        for &token in rest {
            let Some(kind) = self.decoder.expected.take() else {
                return Err(self.unexpected(token, &format!("the end of {name}")));
            };
            self.operand(&mut inst, kind, token)?;
        }
        if let Some(kind) = self.decoder.expected.missing() {
            return Err(self.error(opcode, format!("{name} lacks an operand: {}", describe(kind))));
        }
        if inst.word_count() > usize::from(u16::MAX) {
            return Err(self.error(opcode, format!("{name} is longer than 65,535 words")));
        }
        self.decoder.context.record(&inst);
        Ok(inst)
    }

    fn raw_instruction(&mut self, tokens: &[Token]) -> Result<Instruction, TextError> {
        let word = |&token: &Token| {
            raw_word(token.text).ok_or_else(|| self.unexpected(token, "a raw word, such as `!7`"))
        };
        let words = tokens.iter().map(word).collect::<Result<Vec<_>, _>>()?;
        if words[0] as usize >> 16 != words.len() {
            return Err(self.error(tokens[0], "the word count does not match the raw words"));
        }
        self.decoder.decode(&words).map_err(|cause| self.error(tokens[0], cause))
    }

    fn operand(
        &mut self,
        inst: &mut Instruction,
        kind: Kind,
        token: Token<'t>,
    ) -> Result<(), TextError> {
        let text = token.text;
        let word = |ty| number::parse(text, ty).map(|bits| bits as u32);
        let value = match kind {
            Kind::IdRef => {
                inst.operands.push(self.id(token)?.into());
                return Ok(());
            }
            Kind::LiteralString => {
                let string = token.string().filter(|string| !string.contains('\0'));
                let string = string.ok_or_else(|| self.unexpected(token, "a string"))?;
                inst.operands.extend(Operand::string(&string));
                return Ok(());
            }
            Kind::LiteralContextDependentNumber => {
                let ty = self.decoder.context.number_type(inst);
                let bits = number::parse(text, ty).or(raw_word(text).map(u64::from));
                let bits = bits.ok_or_else(|| self.unexpected(token, &describe_number(ty)))?;
                let words = [bits as u32, (bits >> 32) as u32].map(Operand::Word);
                inst.operands.extend_from_slice(&words[..ty.bits().div_ceil(32) as usize]);
                return Ok(());
            }
            Kind::LiteralInteger => word(Scalar::U32),
            Kind::LiteralFloat => word(Scalar::F32),
            Kind::LiteralSpecConstantOpInteger => grammar::op_named(text).map(|op| op as u32),
            Kind::LiteralExtInstInteger => {
                let mut known =
                    enumerant::extended_instructions(self.decoder.context.instruction_set(inst));
                known.find(|(name, _)| *name == text).map(|(_, n)| n).or(word(Scalar::U32))
            }
            _ => enumerant::value(kind, text),
        };
        match value.or(raw_word(text)) {
            Some(value) if self.decoder.expected.saw(kind, value) => {
                inst.operands.push(Operand::Word(value));
                Ok(())
            }
            _ => Err(self.unexpected(token, &describe(kind))),
        }
    }
}

fn describe(kind: Kind) -> String {
    match kind {
        Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics => "an id".to_owned(),
        Kind::LiteralString => "a string".to_owned(),
        Kind::LiteralInteger => describe_number(Scalar::U32),
        Kind::LiteralFloat | Kind::LiteralContextDependentNumber => "a number".to_owned(),
        Kind::LiteralExtInstInteger => "the name of an extended instruction".to_owned(),
        Kind::LiteralSpecConstantOpInteger => "an opcode without its `Op`".to_owned(),
        _ => format!("a value of {kind:?}"),
    }
}

fn describe_number(ty: Scalar) -> String {
    let kind = match ty {
        Scalar::Float(_) => "float",
        Scalar::Int(_) => "signed integer",
        Scalar::Bool | Scalar::Uint(_) => "unsigned integer",
    };
    let article = if ty.bits() == 8 { "an" } else { "a" };
    format!("{article} {}-bit {kind}", ty.bits())
}
