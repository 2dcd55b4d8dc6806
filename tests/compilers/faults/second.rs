//! A second set of faults, written without sight of how isoshade tells causes apart.
//!
//! No rule here writes an instruction that completes the pattern of another fault, in either set.

use super::Effect;
use super::module::*;

const UNDEF: u32 = 1;
const TYPE_STRUCT: u32 = 30;
const CONSTANT_NULL: u32 = 46;
const FUNCTION_PARAMETER: u32 = 55;
const VARIABLE: u32 = 59;
const STORE: u32 = 62;
const COMPOSITE_CONSTRUCT: u32 = 80;
const COMPOSITE_INSERT: u32 = 82;
const F_SUB: u32 = 131;
const U_DIV: u32 = 134;
const U_MOD: u32 = 137;
const BITWISE_AND: u32 = 199;
const NOT: u32 = 200;
const PHI: u32 = 245;
const LABEL: u32 = 248;
const SWITCH: u32 = 251;
const UNREACHABLE: u32 = 255;

/// Whether `id` is a null constant, or a scalar constant with no bit set.
fn is_zero(module: &Module, id: u32) -> bool {
    module.made_by(CONSTANT_NULL, id).is_some()
        || module.made_by(CONSTANT, id).is_some_and(|it| it[2..].iter().all(|&word| word == 0))
}

/// The label and the terminator of each block.
fn blocks(module: &Module) -> impl Iterator<Item = (u32, &Instruction)> {
    let chunks = module.instructions.chunk_by(|_, next| !matches!(next.op, LABEL | FUNCTION_END));
    chunks.filter(|it| it[0].op == LABEL).map(|it| (it[0].words[0], &it[it.len() - 1]))
}

pub const SECOND: [(&str, Effect); 12] = [
    ("unreachable-arm", Effect::Crash(unreachable_arm)),
    ("structure-parameter", Effect::Crash(structure_parameter)),
    ("nontemporal-store", Effect::Rejected(nontemporal_store)),
    ("empty-chain", Effect::InvalidOutput(empty_chain)),
    ("constant-remainder", Effect::Mismatch(U_MOD, constant_remainder)),
    ("variable-remainder", Effect::Mismatch(U_MOD, variable_remainder)),
    ("de-morgan", Effect::Mismatch(NOT, de_morgan)),
    ("minus-zero", Effect::Mismatch(F_SUB, minus_zero)),
    ("lone-lane", Effect::Mismatch(COMPOSITE_CONSTRUCT, lone_lane)),
    ("stale-extract", Effect::Mismatch(COMPOSITE_EXTRACT, stale_extract)),
    ("undefined-phi", Effect::Mismatch(PHI, undefined_phi)),
    ("offset-switch", Effect::Mismatch(SWITCH, offset_switch)),
];

/// If-conversion expects a successor of an arm that ends in `OpUnreachable`.
fn unreachable_arm(module: &Module) -> Option<String> {
    let is_arm = |label| module.all(BRANCH_CONDITIONAL).any(|it| it[1..3].contains(&label));
    let (arm, _) = blocks(module).find(|&(label, end)| end.op == UNREACHABLE && is_arm(label))?;
    Some(format!("if_convert.cc:158: Assertion `!successors(%{arm}).empty()' failed."))
}

/// Call lowering dies without a message on a structure that is passed by value.
fn structure_parameter(module: &Module) -> Option<String> {
    let is_structure = |id| module.all(TYPE_STRUCT).any(|it| it[0] == id);
    module.all(FUNCTION_PARAMETER).any(|it| is_structure(it[0])).then(String::new)
}

/// The back end refuses a nontemporal store to a whole variable, which it keeps in registers.
fn nontemporal_store(module: &Module) -> Option<String> {
    const NONTEMPORAL: u32 = 4;
    let is_variable = |id| module.all(VARIABLE).any(|it| it[1] == id);
    let is_nontemporal = |store: &[u32]| store.get(2).is_some_and(|mask| mask & NONTEMPORAL != 0);
    let store = module.all(STORE).find(|it| is_nontemporal(it) && is_variable(it[0]))?;
    Some(format!("error: the streaming store to %{} needs an address", store[0]))
}

/// The pass that joins access chains declares a type again for a chain with no index.
fn empty_chain(module: &Module) -> bool {
    module.all(ACCESS_CHAIN).any(|chain| chain.len() == 3)
}

/// An unsigned `x % 2ⁿ` becomes `x & 2ⁿ`, with no 1 taken from the mask.
fn constant_remainder(module: &Module, at: usize) -> Option<Instruction> {
    let remainder = &module.instructions[at];
    module.constant(remainder.words[3]).filter(|it| it.is_power_of_two())?;
    Some(remainder.rewritten(BITWISE_AND, &remainder.words[2..]))
}

/// An unsigned `x % y` for a variable `y` is fused with an `x / y`, and takes the quotient.
fn variable_remainder(module: &Module, at: usize) -> Option<Instruction> {
    let remainder = &module.instructions[at];
    let operands = &remainder.words[2..];
    let has_quotient = module.all(U_DIV).any(|it| it[2..] == *operands);
    (has_quotient && module.constant(operands[1]).is_none())
        .then(|| remainder.rewritten(U_DIV, operands))
}

/// `~(~a | ~b)` becomes `a | b`.
fn de_morgan(module: &Module, at: usize) -> Option<Instruction> {
    let not = &module.instructions[at];
    let or = module.made_by(BITWISE_OR, not.words[2])?;
    let (a, b) = (module.made_by(NOT, or[2])?, module.made_by(NOT, or[3])?);
    Some(not.rewritten(BITWISE_OR, &[a[2], b[2]]))
}

/// `x - 0.0` becomes `0.0 - x`.
fn minus_zero(module: &Module, at: usize) -> Option<Instruction> {
    let difference = &module.instructions[at];
    let (x, zero) = (difference.words[2], difference.words[3]);
    is_zero(module, zero).then(|| difference.rewritten(F_SUB, &[zero, x]))
}

/// A vector that is zero in all lanes but one gets that lane's value in its first.
fn lone_lane(module: &Module, at: usize) -> Option<Instruction> {
    let vector = &module.instructions[at];
    let mut lanes = vector.words[2..].to_vec();
    module.type_of(TYPE_VECTOR, at).filter(|it| it[2] as usize == lanes.len())?;
    let lane = lanes.iter().position(|&id| !is_zero(module, id))?;
    lanes.swap(0, lane);
    let is_alone = lanes[1..].iter().all(|&id| is_zero(module, id));
    is_alone.then(|| vector.rewritten(COMPOSITE_CONSTRUCT, &lanes))
}

/// An extraction looks past the insertion that wrote its part, and gets the old value.
fn stale_extract(module: &Module, at: usize) -> Option<Instruction> {
    let extract = &module.instructions[at];
    // `dynamic-component` writes extractions, which were not in the module as it was read.
    let path = &module.made_by(COMPOSITE_EXTRACT, extract.words[1])?[3..];
    let insert =
        module.made_by(COMPOSITE_INSERT, extract.words[2]).filter(|it| it[4..] == *path)?;
    Some(extract.rewritten(COMPOSITE_EXTRACT, &[&[insert[3]], path].concat()))
}

/// A phi of a value and an undefined one becomes undefined on both edges.
fn undefined_phi(module: &Module, at: usize) -> Option<Instruction> {
    let phi = &module.instructions[at];
    let &[_, _, a, from_a, b, from_b] = &phi.words[..] else { return None };
    let undefined = module.all(UNDEF).map(|it| it[1]).find(|id| [a, b].contains(id))?;
    Some(phi.rewritten(PHI, &[undefined, from_a, undefined, from_b]))
}

/// `switch (x + k)` for a constant `k` becomes `switch (x)`, and keeps its literals.
fn offset_switch(module: &Module, at: usize) -> Option<Instruction> {
    let mut switch = module.instructions[at].clone();
    let sum = module.made_by(I_ADD, switch.words[0])?;
    module.constant(sum[3])?;
    switch.words[0] = sum[2];
    Some(switch)
}
