//! Pointers as values: variable pointers and device addresses.
//!
//! A *cursor* is a pointer to one word of a row, with that word's position, so that it can be moved
//! without leaving the row. In a compute shader the row is the invocation's own. Other stages only read.
//! A function keeps its cursors as it keeps any state, so they meet in phis, or lie in variables.

use std::rc::Rc;

use ::spirv::Scope;

use super::Synth;
use super::addresses::Addresses;
use super::expression::Value;
use super::memory::Home;
use super::stage::LANES;
use super::style::Motif;
use super::ty::{BOOL, Ty, UINT};
use isoshade_spirv::{Capability, Decoration, Id, Op, Shape, StorageClass, Version, ids};

/// The number of words in a row.
pub const ROW: u32 = 4;

/// The rows that pointers of one type point into.
#[derive(Clone)]
pub struct Rows {
    /// The type of those pointers.
    pub pointer: Id,
    pub memory: Memory,
}

/// Where rows are.
#[derive(Clone)]
pub enum Memory {
    /// In these storage buffers.
    Buffers(Vec<Id>),
    /// In these workgroup variables.
    Workgroup(Vec<Id>),
    Addressed(Addresses),
}

/// The value of a cursor.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub pointer: Id,
    pub position: Id,
}

/// A cursor of the open function.
#[derive(Clone)]
pub struct KeptCursor {
    rows: Rows,
    homes: Homes,
}

#[derive(Clone)]
enum Homes {
    Apart([Home; 2]),
    /// In one struct, which only an address may be in.
    Together(Home),
    /// Nowhere: each statement starts from this value.
    Unchanged(Cursor),
}

impl Rows {
    /// The types of a cursor's pointer and position.
    pub fn types(&self) -> [Ty; 2] {
        [Ty::Pointer(self.pointer), UINT.into()]
    }

    fn is_addressed(&self) -> bool {
        matches!(self.memory, Memory::Addressed(_))
    }

    fn pair(&self) -> Ty {
        Ty::Struct(self.types().into())
    }
}

impl Synth<'_, '_> {
    /// Declares the rows of each kind of pointer that the style has.
    pub(super) fn declare_rows(&mut self) {
        if self.style.has(Motif::DeviceAddresses) {
            let rows = self.declare_addresses();
            self.rows.push(rows);
        }
        if !self.style.has(Motif::VariablePointers) {
            return;
        }
        // The lesser capability keeps a pointer within one buffer.
        let (capability, count) = self.choices.one_of([
            (Capability::VariablePointersStorageBuffer, 1),
            (Capability::VariablePointers, 2),
        ]);
        self.out.require(capability);
        let (row, is_compute) = (Ty::Array(Rc::new(UINT.into()), ROW), self.is_compute());
        let is_shared = count > 1 && is_compute && self.sometimes(Motif::Workgroup, 2, 3);
        let mut variables = Vec::new();
        for _ in 0..count {
            let variable = if is_shared {
                self.declare_shared(row.clone())
            } else if is_compute {
                self.declare_buffer(UINT, ROW)
            } else {
                let buffer = self.ports.buffer(&mut self.out, UINT, &[ROW, LANES]);
                self.out.decorate(buffer, Decoration::NonWritable, &[]);
                buffer
            };
            if self.style.has(Motif::Calls) {
                // A parameter may point into it.
                self.out.decorate(variable, Decoration::Aliased, &[]);
            }
            variables.push(variable);
        }
        let rows = if is_shared {
            let word = self.out.ty(UINT);
            let pointer = self.out.pointer_type(StorageClass::Workgroup, word);
            Rows { pointer, memory: Memory::Workgroup(variables) }
        } else {
            let pointer = self.out.word_pointer(StorageClass::StorageBuffer);
            Rows { pointer, memory: Memory::Buffers(variables) }
        };
        self.rows.push(rows);
    }

    /// A cursor that comes from no other.
    pub(super) fn new_cursor(&mut self, rows: &Rows) -> Cursor {
        let position = self.position();
        let row = if self.is_compute() { self.lane() } else { self.masked(LANES) };
        let (variables, mut path) = match &rows.memory {
            Memory::Addressed(addresses) => {
                return Cursor { pointer: self.address_of(addresses, row, position), position };
            }
            Memory::Buffers(all) => (all, vec![self.out.constant(UINT, 0), row, position]),
            Memory::Workgroup(all) => (all, vec![row, position]),
        };
        path.insert(0, variables[self.choices.below(variables.len())]);
        Cursor { pointer: self.out.value(Op::AccessChain, rows.pointer, ids(&path)), position }
    }

    /// Makes homes for `cursor`, outside every construct.
    pub(super) fn keep_cursor(&mut self, rows: Rows, Cursor { pointer, position }: Cursor) {
        let homes = if rows.is_addressed() && !self.style.has(Motif::KeptAddresses) {
            Homes::Unchanged(Cursor { pointer, position })
        } else if rows.is_addressed() && self.choices.chance(1, 2) {
            let pair = self.out.op(Op::CompositeConstruct, rows.pair(), &[pointer, position]);
            Homes::Together(self.new_home(rows.pair(), pair))
        } else {
            let ty = Ty::Pointer(rows.pointer);
            let home = self.new_home(ty.clone(), pointer);
            match home.local_of(&ty) {
                Some(variable) if rows.is_addressed() => {
                    self.out.decorate(variable, Decoration::AliasedPointer, &[]);
                }
                // `spirv-val` takes what is stored through such a pointer for one more that the variable may hold, and
                // with the lesser capability refuses a word from other memory.
                Some(_) => self.out.require(Capability::VariablePointers),
                None => {}
            }
            Homes::Apart([home, self.new_home(UINT.into(), position)])
        };
        self.frame.cursors.push(KeptCursor { rows, homes });
    }

    /// A cursor of the open function into `rows`, or a new one.
    pub(super) fn any_cursor(&mut self, rows: &Rows) -> Cursor {
        let own = self.frame.cursors.iter().find(|it| it.rows.pointer == rows.pointer).cloned();
        match own {
            Some(kept) => self.read_cursor(&kept),
            None => self.new_cursor(rows),
        }
    }

    /// Moves or replaces a cursor of the open function, and then uses it.
    pub(super) fn through_cursor(&mut self) {
        let Some(kept) = self.choices.pick(&self.frame.cursors).cloned() else {
            return self.observe();
        };
        let (rows, old) = (&kept.rows, self.read_cursor(&kept));
        let new = match self.choices.below(6) {
            0 => return self.access(rows, old.pointer),
            1 => self.new_cursor(rows),
            2 | 3 => self.moved(rows, old),
            _ => {
                let (other, condition) = (self.new_cursor(rows), self.condition());
                let [pointer, position] = rows.types();
                let select = |synth: &mut Self, ty, [yes, no]: [Id; 2]| {
                    synth.out.op(Op::Select, ty, &[condition, yes, no])
                };
                Cursor {
                    pointer: select(self, pointer, [old.pointer, other.pointer]),
                    position: select(self, position, [old.position, other.position]),
                }
            }
        };
        self.write_cursor(&kept, new);
        // The two may be the same word, so a compiler must keep the order of their accesses.
        self.access(rows, new.pointer);
        if self.choices.chance(1, 2) {
            self.access(rows, old.pointer);
        }
    }

    /// Folds in the word that each cursor of the open function has come to.
    pub(super) fn fold_cursors(&mut self) {
        for kept in self.frame.cursors.clone() {
            let Cursor { pointer, position } = self.read_cursor(&kept);
            let word = self.load_word(&kept.rows, pointer);
            let both = self.out.op(Op::IAdd, UINT, &[word, position]);
            self.fold(&UINT.into(), both);
        }
    }

    /// `from` at another position of its row.
    fn moved(&mut self, rows: &Rows, from: Cursor) -> Cursor {
        let position = if self.choices.chance(1, 2) {
            let next = self.out.op_constant(Op::IAdd, UINT, from.position, 1);
            self.out.op_constant(Op::BitwiseAnd, UINT, next, ROW - 1)
        } else {
            self.position()
        };
        let words = self.out.op(Op::ISub, UINT, &[position, from.position]);
        let words = self.out.op(Op::Bitcast, Shape::INT, &[words]);
        if rows.is_addressed() && self.choices.chance(1, 2) {
            let pointer = self.moved_as_integer(rows.pointer, from.pointer, words);
            return Cursor { pointer, position };
        }
        let pointer = self.out.value(Op::PtrAccessChain, rows.pointer, ids(&[from.pointer, words]));
        if !rows.is_addressed() && self.out.version >= Version::V1_4 && self.choices.chance(1, 2) {
            let op = self.choices.one_of([Op::PtrEqual, Op::PtrNotEqual]);
            let result = self.out.op(op, BOOL, &[from.pointer, pointer]);
            self.fold(&BOOL.into(), result);
        }
        Cursor { pointer, position }
    }

    /// Folds in the word at `pointer`. A compute shader mostly changes it too.
    fn access(&mut self, rows: &Rows, pointer: Id) {
        let old = if self.is_compute() && self.sometimes(Motif::Atomics, 1, 3) {
            let is_shared = matches!(rows.memory, Memory::Workgroup(_));
            let scope = if is_shared { Scope::Workgroup } else { Scope::Device };
            let [scope, relaxed] = [scope as u32, 0].map(|bits| self.out.constant(UINT, bits));
            let op = self.choices.one_of([Op::AtomicIAdd, Op::AtomicXor, Op::AtomicExchange]);
            let hash = self.hash();
            self.out.op(op, UINT, &[pointer, scope, relaxed, hash])
        } else {
            let old = self.load_word(rows, pointer);
            if self.is_compute() && self.choices.chance(3, 4) {
                let (hash, value) = (self.hash(), self.expression(UINT, 1));
                let new = self.out.op(Op::IAdd, UINT, &[hash, value]);
                let alignment = rows.is_addressed().then_some(4);
                self.out.store_aligned(pointer, new, alignment);
            }
            old
        };
        self.frame.path.values.push(Value { id: old, ty: UINT });
        self.fold(&UINT.into(), old);
    }

    fn load_word(&mut self, rows: &Rows, pointer: Id) -> Id {
        let word = self.out.ty(UINT);
        self.out.load_aligned(word, pointer, rows.is_addressed().then_some(4))
    }

    fn position(&mut self) -> Id {
        if self.choices.chance(1, 2) {
            return self.masked(ROW);
        }
        self.out.constant(UINT, self.choices.below(ROW as usize) as u32)
    }

    /// An unsigned number below `bound`, which is a power of two. As a rule it differs between invocations.
    pub(super) fn masked(&mut self, bound: u32) -> Id {
        let any = if self.choices.chance(1, 3) { self.expression(UINT, 1) } else { self.hash() };
        self.out.op_constant(Op::BitwiseAnd, UINT, any, bound - 1)
    }

    fn read_cursor(&mut self, kept: &KeptCursor) -> Cursor {
        let [pointer, position] = match &kept.homes {
            Homes::Unchanged(cursor) => return *cursor,
            Homes::Apart(homes) => homes.clone().map(|home| self.read_whole(home)),
            Homes::Together(home) => {
                let (pair, types) = (self.read_whole(home.clone()), kept.rows.types());
                [0, 1].map(|at| self.out.extract(&types[at], pair, &[at as u32]))
            }
        };
        Cursor { pointer, position }
    }

    fn write_cursor(&mut self, kept: &KeptCursor, Cursor { pointer, position }: Cursor) {
        match kept.homes.clone() {
            Homes::Unchanged(_) => {}
            Homes::Apart([first, second]) => {
                self.write_whole(first, pointer);
                self.write_whole(second, position);
            }
            Homes::Together(home) => {
                let ty = kept.rows.pair();
                let pair = self.out.op(Op::CompositeConstruct, ty, &[pointer, position]);
                self.write_whole(home, pair);
            }
        }
    }
}
