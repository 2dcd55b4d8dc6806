//! The checks that every module passes on being read, with or without `spirv-val`.
//!
//! They catch what truncation and slips of the pen do, and let the rest of isoshade rely on ids
//! being defined, on types being finite, and on blocks and functions being closed.

use rustc_hash::FxHashMap;

use super::{Id, Instruction, Module, Op};

/// The largest id bound that the specification obliges a consumer to take.
pub const MAX_BOUND: u32 = 4_194_303;

/// The deepest nesting of types, which others walk by recursion. The specification obliges a
/// consumer to take structures 255 deep.
const MAX_NESTING: u16 = 512;

/// What is wrong with a module.
#[derive(Debug)]
pub struct Flaw {
    /// The index of the instruction at fault, or their number if the end is.
    pub instruction: usize,
    /// The id at fault, which `cause` mentions.
    pub id: Option<Id>,
    /// What is wrong.
    pub cause: String,
}

impl Flaw {
    fn new(instruction: usize, cause: impl Into<String>) -> Self {
        Self { instruction, id: None, cause: cause.into() }
    }

    fn of_id(instruction: usize, id: Id, problem: &str) -> Self {
        Self { instruction, id: Some(id), cause: format!("{id} {problem}") }
    }
}

/// Finds the first flaw.
pub fn check(module: &Module) -> Result<(), Flaw> {
    if module.instructions.is_empty() {
        return Err(Flaw::new(0, "the module has no instructions"));
    }
    if module.bound == 0 {
        return Err(Flaw::new(0, "the id bound is 0"));
    }
    if module.bound > MAX_BOUND {
        let cause = format!("the id bound {} is above the limit of {MAX_BOUND}", module.bound);
        return Err(Flaw::new(0, cause));
    }
    // An unknown instruction may define an id or end a block.
    let is_known = module.unknown_opcode().is_none();
    if is_known {
        check_nesting(&module.instructions)?;
    }
    check_ids(module, is_known)?;
    check_type_depth(&module.instructions)?;
    if module.all(Op::MemoryModel).next().is_none() && is_known {
        return Err(Flaw::new(module.instructions.len(), "the module has no OpMemoryModel"));
    }
    Ok(())
}

fn check_nesting(instructions: &[Instruction]) -> Result<(), Flaw> {
    #[derive(Clone, Copy, PartialEq)]
    enum In {
        Module,
        Function,
        Block,
    }
    let mut place = In::Module;
    for (at, inst) in instructions.iter().enumerate() {
        let flaw = |cause: &str| Err(Flaw::new(at, format!("Op{:?} {cause}", inst.op)));
        place = match (place, inst.op) {
            (In::Module, Op::Function) => In::Function,
            (In::Module, Op::Label | Op::FunctionEnd | Op::FunctionParameter) => {
                return flaw("is outside a function");
            }
            (In::Function, Op::Label) => In::Block,
            (In::Function, Op::FunctionEnd) => In::Module,
            (In::Function, Op::FunctionParameter | Op::Line | Op::NoLine | Op::ExtInst) => place,
            (In::Function, _) => return flaw("is outside a block"),
            (In::Block, Op::Label | Op::Function | Op::FunctionEnd | Op::FunctionParameter) => {
                return flaw("comes before the previous block has ended");
            }
            (In::Block, _) if inst.is_terminator() => In::Function,
            (In::Module, _) if inst.is_terminator() => return flaw("is outside a function"),
            _ => place,
        };
    }
    match place {
        In::Module => Ok(()),
        _ => Err(Flaw::new(instructions.len(), "the module ends inside a function")),
    }
}

fn check_ids(module: &Module, is_known: bool) -> Result<(), Flaw> {
    // Counted from 1. Zeroed memory is not touched, so a huge bound in a short module costs little.
    let mut defined_at = vec![0u32; module.bound as usize];
    for (at, inst) in module.instructions.iter().enumerate() {
        for id in inst.ty.into_iter().chain(inst.id).chain(inst.operand_ids()) {
            if id.0 == 0 || id.0 >= module.bound {
                return Err(Flaw::of_id(at, id, "is outside the module's id bound"));
            }
        }
        if let Some(id) = inst.id
            && std::mem::replace(&mut defined_at[id.index()], at as u32 + 1) != 0
        {
            return Err(Flaw::of_id(at, id, "is defined twice"));
        }
    }
    for (at, inst) in module.instructions.iter().enumerate() {
        for id in inst.ty.into_iter().chain(inst.operand_ids()) {
            match (defined_at[id.index()] as usize).checked_sub(1) {
                None if is_known => return Err(Flaw::of_id(at, id, "is never defined")),
                Some(later)
                    if later >= at && !may_refer_ahead(inst, &module.instructions[later]) =>
                {
                    return Err(Flaw::of_id(at, id, "is used before it is defined"));
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn check_type_depth(instructions: &[Instruction]) -> Result<(), Flaw> {
    let mut depths = FxHashMap::default();
    for (at, inst) in instructions.iter().enumerate().filter(|(_, inst)| inst.op.is_type()) {
        let Some(id) = inst.id else { continue };
        let depth = 1 + inst.operand_ids().filter_map(|part| depths.get(&part)).max().unwrap_or(&0);
        if depth > MAX_NESTING {
            let problem = format!("nests types deeper than the limit of {MAX_NESTING}");
            return Err(Flaw::of_id(at, id, &problem));
        }
        depths.insert(id, depth);
    }
    Ok(())
}

/// Types and constants are built from earlier ones, but for a pointer that was declared ahead.
fn may_refer_ahead(user: &Instruction, used: &Instruction) -> bool {
    let is_physical = used.word_at(0) == Some(super::StorageClass::PhysicalStorageBuffer as u32);
    !(user.op.is_type() || user.op.is_constant()) || (used.op == Op::TypePointer && is_physical)
}
