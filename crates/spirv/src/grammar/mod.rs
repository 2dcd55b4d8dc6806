//! Which operand comes next: the walk over the grammar that the decoder, the assembler and the
//! disassembler share.

pub mod enumerant;

use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandQuantifier};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use rspirv::grammar::OperandKind as Kind;

use super::{Id, Instruction, Op, Scalar, Type};

/// The operands of an opcode, as the decoder needs them for each instruction.
#[derive(Clone, Copy, Default)]
struct Form {
    has_type: bool,
    has_result: bool,
    /// Those after the result.
    operands: &'static [LogicalOperand],
}

static BY_OPCODE: LazyLock<FxHashMap<Op, Form>> = LazyLock::new(|| {
    let form = |all: &'static [LogicalOperand]| {
        let has = |kind| all.iter().any(|operand| operand.kind == kind);
        let (has_type, has_result) = (has(Kind::IdResultType), has(Kind::IdResult));
        let operands = &all[usize::from(has_type) + usize::from(has_result)..];
        Form { has_type, has_result, operands }
    };
    INSTRUCTION_TABLE.iter().map(|entry| (entry.opcode, form(entry.operands))).collect()
});

static BY_NAME: LazyLock<FxHashMap<&'static str, Op>> = LazyLock::new(|| {
    let aliases = [
        ("DemoteToHelperInvocationEXT", Op::DemoteToHelperInvocation),
        ("DecorateStringGOOGLE", Op::DecorateString),
        ("MemberDecorateStringGOOGLE", Op::MemberDecorateString),
        ("SDotKHR", Op::SDot),
        ("UDotKHR", Op::UDot),
        ("SUDotKHR", Op::SUDot),
        ("SDotAccSatKHR", Op::SDotAccSat),
        ("UDotAccSatKHR", Op::UDotAccSat),
        ("SUDotAccSatKHR", Op::SUDotAccSat),
    ];
    INSTRUCTION_TABLE.iter().map(|entry| (entry.opname, entry.opcode)).chain(aliases).collect()
});

/// The opcode with this name, given without its `Op`.
pub fn op_named(name: &str) -> Option<Op> {
    BY_NAME.get(name).copied()
}

/// The operands that an instruction has yet to supply.
#[derive(Debug, Default)]
pub struct Expected {
    /// The next operand is last.
    pending: Vec<LogicalOperand>,
    /// Whether the instruction has a result type.
    pub has_type: bool,
    /// Whether the instruction has a result id.
    pub has_result: bool,
}

impl Expected {
    /// Starts on an instruction, keeping the allocation of the one before.
    pub fn start(&mut self, op: Op) {
        let Form { has_type, has_result, .. } = self.start_operands_of(op);
        (self.has_type, self.has_result) = (has_type, has_result);
    }

    fn start_operands_of(&mut self, op: Op) -> Form {
        let form = BY_OPCODE.get(&op).copied().unwrap_or_default();
        self.pending.clear();
        self.pending.extend(form.operands.iter().rev().cloned());
        form
    }

    fn push(&mut self, kind: Kind) {
        self.pending.push(LogicalOperand { kind, quantifier: OperandQuantifier::One });
    }

    /// The kind of the next operand, given that there is one; `None` if no more are allowed.
    pub fn take(&mut self) -> Option<Kind> {
        let next = self.pending.last()?.clone();
        if next.quantifier != OperandQuantifier::ZeroOrMore {
            self.pending.pop();
        }
        let (first, second) = match next.kind {
            Kind::PairLiteralIntegerIdRef => (Kind::LiteralContextDependentNumber, Kind::IdRef),
            Kind::PairIdRefLiteralInteger => (Kind::IdRef, Kind::LiteralInteger),
            Kind::PairIdRefIdRef => (Kind::IdRef, Kind::IdRef),
            Kind::IdScope | Kind::IdMemorySemantics => return Some(Kind::IdRef),
            kind => return Some(kind),
        };
        self.push(second);
        Some(first)
    }

    /// Notes a one-word literal, which may bring parameters. False if the grammar lacks it.
    pub fn saw(&mut self, kind: Kind, word: u32) -> bool {
        match kind {
            Kind::LiteralInteger | Kind::LiteralFloat | Kind::LiteralExtInstInteger => true,
            Kind::LiteralSpecConstantOpInteger => {
                Op::from_u32(word).map(|op| self.start_operands_of(op)).is_some()
            }
            _ => enumerant::parameters(kind, word)
                .map(|parameters| self.pending.extend(parameters.into_iter().rev()))
                .is_some(),
        }
    }

    /// A required operand that has not been supplied.
    pub fn missing(&self) -> Option<Kind> {
        let required = |operand: &&LogicalOperand| operand.quantifier == OperandQuantifier::One;
        self.pending.iter().rev().find(required).map(|operand| operand.kind)
    }
}

/// What earlier instructions say about how later literals are read.
#[derive(Debug, Default)]
pub struct Context {
    /// Scalar types, and the values that have them.
    scalars: FxHashMap<Id, Scalar>,
    imports: FxHashMap<Id, String>,
}

impl Context {
    /// One with room for a module of so many `instructions`.
    pub fn for_about(instructions: usize) -> Self {
        let scalars = FxHashMap::with_capacity_and_hasher(instructions / 2, FxBuildHasher);
        Self { scalars, ..Self::default() }
    }

    /// Learns from a complete instruction.
    pub fn record(&mut self, inst: &Instruction) {
        let Some(id) = inst.id else { return };
        if let Some(&scalar) = inst.ty.and_then(|ty| self.scalars.get(&ty)) {
            self.scalars.insert(id, scalar);
        } else if inst.op == Op::ExtInstImport {
            self.imports.insert(id, inst.string_at(0).0);
        } else if let Some(Type::Scalar(scalar)) = Type::declared_by(inst) {
            self.scalars.insert(id, scalar);
        }
    }

    /// The type of the numbers in a constant or a switch, of which `inst` holds the start.
    pub fn number_type(&self, inst: &Instruction) -> Scalar {
        let known = inst.ty.or(inst.id_at(0)).and_then(|id| self.scalars.get(&id));
        known.copied().unwrap_or(Scalar::U32)
    }

    /// The name of the set that an `OpExtInst` uses, of which `inst` holds the start.
    pub fn instruction_set(&self, inst: &Instruction) -> &str {
        inst.id_at(0).and_then(|set| self.imports.get(&set)).map_or("", String::as_str)
    }
}
