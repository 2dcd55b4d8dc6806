//! Faults like those of real compilers. Each is set off by a pattern that front ends seldom write.

pub mod module;
pub mod second;

use module::*;

/// What a fault does to a module that has its pattern.
pub enum Effect {
    /// It aborts, with this message.
    Crash(fn(&Module) -> Option<String>),
    /// It refuses the module, with this message.
    Rejected(fn(&Module) -> Option<String>),
    /// It writes a module that is not valid.
    InvalidOutput(fn(&Module) -> bool),
    /// A wrong peephole rule for an opcode.
    Mismatch(u32, fn(&Module, usize) -> Option<Instruction>),
    /// The compiler spins for ever.
    Hang(fn(&Module) -> bool),
}

impl Effect {
    /// The verdict that it earns.
    pub fn verdict(&self) -> &'static str {
        match self {
            Self::Crash(_) => "crash",
            Self::Rejected(_) => "rejected",
            Self::InvalidOutput(_) => "invalid-output",
            Self::Mismatch(..) => "mismatch",
            Self::Hang(_) => "hang",
        }
    }

    /// Compiles `module` in place, or gives the message that the compiler stops with.
    pub fn apply(&self, module: &mut Module) -> Result<(), String> {
        match *self {
            Self::Crash(check) | Self::Rejected(check) => return check(module).map_or(Ok(()), Err),
            Self::InvalidOutput(is_hit) if is_hit(module) => module.spoil(),
            Self::Hang(is_hit) if is_hit(module) => loop {
                std::hint::spin_loop();
            },
            Self::InvalidOutput(_) | Self::Hang(_) => {}
            Self::Mismatch(op, rule) => module.rewrite(op, rule),
        }
        Ok(())
    }
}

pub const FAULTS: [(&str, Effect); 14] = [
    ("fract-in-compute", Effect::Crash(fract_in_compute)),
    ("fma-in-fragment", Effect::Rejected(fma_in_fragment)),
    ("loop-not-inlined", Effect::Crash(loop_not_inlined)),
    ("empty-bit-field", Effect::Crash(empty_bit_field)),
    ("false-continue", Effect::Crash(false_continue)),
    ("specialised-index", Effect::Rejected(specialised_index)),
    ("copy-of-copy", Effect::InvalidOutput(copy_of_copy)),
    ("negated-comparison", Effect::Mismatch(LOGICAL_NOT, negated_comparison)),
    ("cancelled-sum", Effect::Mismatch(I_SUB, cancelled_sum)),
    ("constant-select", Effect::Mismatch(SELECT, constant_select)),
    ("dynamic-component", Effect::Mismatch(VECTOR_EXTRACT_DYNAMIC, dynamic_component)),
    ("double-reverse", Effect::Mismatch(BIT_REVERSE, double_reverse)),
    ("likely-arm-first", Effect::Mismatch(BRANCH_CONDITIONAL, likely_arm_first)),
    ("shuffle-of-shuffle", Effect::Mismatch(VECTOR_SHUFFLE, shuffle_of_shuffle)),
];

/// Pairs of faults that only their triggers tell apart.
pub const TWINS: [(&str, Effect); 4] = [
    ("add-vectors", Effect::Mismatch(I_ADD, add_vectors)),
    ("add-signed", Effect::Mismatch(I_ADD, add_signed)),
    ("hang-on-reverse", Effect::Hang(hang_on_reverse)),
    ("hang-on-weights", Effect::Hang(hang_on_weights)),
];

/// No compute shader of the corpus has `fract` and no rewrite makes it, so it takes donated code.
fn fract_in_compute(module: &Module) -> Option<String> {
    let id = module.extended(COMPUTE, 10)?;
    Some(format!("isel.cc:212: Assertion `unit.can_select(%{id}: fract)' failed."))
}

/// Likewise for `fma` in a fragment shader.
fn fma_in_fragment(module: &Module) -> Option<String> {
    let id = module.extended(FRAGMENT, 50)?;
    Some(format!("error: %{id}: no register class for a fused operation"))
}

/// Loop analysis assumes that every function with a loop has been inlined.
fn loop_not_inlined(module: &Module) -> Option<String> {
    const DONT_INLINE: u32 = 2;
    let mut functions = module.instructions.split(|it| it.op == FUNCTION_END);
    functions.find_map(|function| {
        let head =
            function.iter().find(|it| it.op == FUNCTION && it.words[2] & DONT_INLINE != 0)?;
        module.all(FUNCTION_CALL).find(|call| call[2] == head.words[1])?;
        let merge = function.iter().find(|it| it.op == LOOP_MERGE)?.words[0];
        Some(format!("loops.cc:87: Assertion `owner(%{merge}) == entry' failed."))
    })
}

/// A field of no bits at the bottom of a word is not foreseen. It dies without a message.
fn empty_bit_field(module: &Module) -> Option<String> {
    let is_empty = |insert: &[u32]| insert[4..].iter().all(|&id| module.constant(id) == Some(0));
    module.all(BIT_FIELD_INSERT).any(is_empty).then(String::new)
}

/// Folding `if (false) continue;` leaves the continue block with a stale predecessor.
fn false_continue(module: &Module) -> Option<String> {
    let is_false = |id| module.made_by(CONSTANT_FALSE, id).is_some();
    let is_continue = |label| module.all(LOOP_MERGE).any(|merge| merge[1] == label);
    let branch = module.all(BRANCH_CONDITIONAL).find(|it| is_false(it[0]) && is_continue(it[1]))?;
    Some(format!("cfg.cc:340: Assertion `is_consistent(predecessors(%{}))' failed.", branch[1]))
}

/// An index is taken for a constant, and its value is then not found.
fn specialised_index(module: &Module) -> Option<String> {
    let mut indices = module.all(ACCESS_CHAIN).flat_map(|chain| &chain[3..]);
    let index = indices.find(|&&id| module.made_by(SPEC_CONSTANT, id).is_some())?;
    Some(format!("error: the constant index %{index} has no value"))
}

/// Copy propagation takes one step only.
fn copy_of_copy(module: &Module) -> bool {
    module.all(COPY_OBJECT).any(|copy| module.made_by(COPY_OBJECT, copy[2]).is_some())
}

/// `!(a >= b)` becomes `a <= b`.
fn negated_comparison(module: &Module, at: usize) -> Option<Instruction> {
    let not = &module.instructions[at];
    let comparison = module.made_by(U_GREATER_THAN_EQUAL, not.words[2])?;
    Some(not.rewritten(U_LESS_THAN_EQUAL, &comparison[2..]))
}

/// `(x + y) - y` becomes `y`.
fn cancelled_sum(module: &Module, at: usize) -> Option<Instruction> {
    let difference = &module.instructions[at];
    let y = difference.words[3];
    module.made_by(I_ADD, difference.words[2]).filter(|sum| sum[3] == y)?;
    Some(difference.rewritten(BITWISE_OR, &[y, y]))
}

/// `false ? a : b` becomes `a`.
fn constant_select(module: &Module, at: usize) -> Option<Instruction> {
    let select = &module.instructions[at];
    module.made_by(CONSTANT_FALSE, select.words[2])?;
    Some(select.rewritten(COPY_OBJECT, &[select.words[3]]))
}

/// `v[k]` for a constant `k` becomes `v.x`.
fn dynamic_component(module: &Module, at: usize) -> Option<Instruction> {
    let extract = &module.instructions[at];
    module.constant(extract.words[3])?;
    Some(extract.rewritten(COMPOSITE_EXTRACT, &[extract.words[2], 0]))
}

/// Of two reversals, only one is dropped.
fn double_reverse(module: &Module, at: usize) -> Option<Instruction> {
    let outer = &module.instructions[at];
    module.made_by(BIT_REVERSE, outer.words[2])?;
    Some(outer.rewritten(COPY_OBJECT, &[outer.words[2]]))
}

/// The likelier arm of a selection is put first, and the condition is not negated.
fn likely_arm_first(module: &Module, at: usize) -> Option<Instruction> {
    let &[condition, then, otherwise, rare, often] = &module.instructions[at].words[..] else {
        return None;
    };
    let words = vec![condition, otherwise, then, often, rare];
    (module.instructions[at - 1].op == SELECTION_MERGE && rare < often)
        .then_some(Instruction { op: BRANCH_CONDITIONAL, words })
}

/// A shuffle of a shuffle takes the inner one's operands, but keeps its own components.
fn shuffle_of_shuffle(module: &Module, at: usize) -> Option<Instruction> {
    let outer = &module.instructions[at];
    let inner = module.made_by(VECTOR_SHUFFLE, outer.words[2])?;
    // Any two vectors have four components between them.
    let components: Vec<_> = outer.words[4..].iter().map(|it| it % 4).collect();
    Some(outer.rewritten(VECTOR_SHUFFLE, &[&inner[2..4], &components].concat()))
}

/// `(x | y) + z` becomes `x | y | z`, as if no bit could carry.
fn add_as_or(module: &Module, at: usize) -> Option<Instruction> {
    let sum = &module.instructions[at];
    sum.words[2..].iter().find_map(|&id| module.made_by(BITWISE_OR, id))?;
    Some(sum.rewritten(BITWISE_OR, &sum.words[2..]))
}

/// The rule for vectors has the mistake of [`add_as_or`].
fn add_vectors(module: &Module, at: usize) -> Option<Instruction> {
    module.type_of(TYPE_VECTOR, at)?;
    add_as_or(module, at)
}

/// The rule for signed scalars has the mistake of [`add_as_or`].
fn add_signed(module: &Module, at: usize) -> Option<Instruction> {
    module.type_of(TYPE_INT, at).filter(|int| int[2] == 1)?;
    add_as_or(module, at)
}

/// Two rules for a reversal of bits undo each other.
fn hang_on_reverse(module: &Module) -> bool {
    module.all(BIT_REVERSE).next().is_some()
}

/// The frequencies of blocks never converge once a branch has weights.
fn hang_on_weights(module: &Module) -> bool {
    module.all(BRANCH_CONDITIONAL).any(|branch| branch.len() > 3)
}
