//! Functions and calls. A function calls only those before it, so nothing recurses.

use super::Synth;
use super::cursor::{Cursor, KeptCursor, Rows};
use super::memory::Home;
use super::paths::{Join, Path};
use super::statement::{Ending, Nest};
use super::style::Motif;
use super::ty::{Ty, UINT};
use isoshade_scene::Stage;
use isoshade_spirv::{Decoration, Id, Op, StorageClass, ids};

/// The most instructions that one call site may run in one call of its own function.
const MAX_CALL_COST: usize = 2000;

/// The function being written.
#[derive(Default)]
pub struct Frame {
    pub is_main: bool,
    /// The type of the result, if there is one.
    result: Option<Ty>,
    /// The size of the module at which the function starts no new statement.
    pub size_limit: usize,
    /// Its variables and registers. The first is the hash.
    pub homes: Vec<Home>,
    pub cursors: Vec<KeptCursor>,
    pub register_types: Vec<Ty>,
    pub path: Path,
    pub joins: Vec<Join>,
    /// The counters of the enclosing loops, each with a number that it stays below.
    pub indices: Vec<(Id, u32)>,
    /// Whether the index of an access chain is being written.
    pub is_indexing: bool,
    /// Whether a return has been written, after which control flow is not uniform.
    has_returned: bool,
}

#[derive(Clone)]
enum Parameter {
    Value(Ty),
    /// A pointer to a function variable.
    Pointer(Ty),
}

/// A finished function.
#[derive(Clone)]
pub struct Callee {
    id: Id,
    /// Those after the first, which starts its hash.
    parameters: Vec<Parameter>,
    /// What the cursor points into that it takes after those, if it takes one.
    cursor: Option<Rows>,
    result: Option<Ty>,
    /// The most instructions that a call runs.
    cost: usize,
    is_called: bool,
}

impl Synth<'_, '_> {
    /// Writes a function whose statements take about `size` instructions.
    pub(super) fn write_callee(&mut self, size: usize) {
        let parameters: Vec<_> = (0..self.choices.below(3))
            .map(|_| self.choices.one_of([Parameter::Value, Parameter::Pointer])(self.any_type()))
            .collect();
        let result = match self.choices.below(4) {
            0 | 1 => Some(UINT.into()),
            2 => Some(self.any_type()),
            _ => None,
        };
        let mut types = vec![self.out.ty(UINT)];
        types.extend(parameters.iter().map(|parameter| match parameter {
            Parameter::Value(ty) => self.out.ty(ty),
            Parameter::Pointer(ty) => {
                let pointee = self.out.ty(ty);
                self.out.pointer_type(StorageClass::Function, pointee)
            }
        }));
        let cursor = if self.rows.is_empty() || self.choices.chance(1, 4) {
            None
        } else {
            self.choices.pick(&self.rows).cloned()
        };
        types.extend(cursor.iter().flat_map(Rows::types).map(|ty| self.out.ty(ty)));
        let (result_type, hint) = (self.out.result_type(result.as_ref()), self.hint());
        let (id, arguments) = self.out.open_function(result_type, hint, &types);
        let entry = self.start_frame(Frame { result: result.clone(), ..Frame::default() });
        self.bind(UINT.into(), arguments[0]);
        for (parameter, &argument) in parameters.iter().zip(&arguments[1..]) {
            match parameter.clone() {
                Parameter::Value(ty) => self.bind(ty, argument),
                Parameter::Pointer(ty) => {
                    self.frame.homes.push(Home::local(argument, ty));
                }
            }
        }
        if let (Some(rows), &[.., pointer, position]) = (cursor.clone(), &arguments[..]) {
            self.out.decorate(pointer, Decoration::Aliased, &[]);
            self.keep_cursor(rows, Cursor { pointer, position });
        }
        self.frame.size_limit = self.out.size() + size;
        while !self.is_full() {
            self.statement(Nest::default(), Ending::MustArrive);
        }
        self.fold_cursors();
        self.fold_homes(self.frame.homes[1..].to_vec());
        self.leave_function();
        self.out.close_function(entry);
        self.callees.push(Callee {
            id,
            parameters,
            cursor,
            result,
            cost: self.out.cost(),
            is_called: false,
        });
    }

    /// Writes the entry point, with statements until the module has about `size` instructions.
    pub(super) fn write_main(&mut self, size: usize) -> Id {
        let void = self.out.result_type(None);
        let (id, _) = self.out.open_function(void, 0, &[]);
        let entry = self.start_frame(Frame { is_main: true, ..Frame::default() });
        let seed = self.start_invocation();
        self.bind(UINT.into(), seed);
        self.initialise_globals();
        for _ in 0..self.choices.between(1, 2 + size / 250) {
            self.declare_local();
        }
        for rows in self.rows.clone() {
            let cursor = self.new_cursor(&rows);
            self.keep_cursor(rows, cursor);
        }
        self.frame.size_limit = size.max(self.out.size() + size / 3);
        while !self.is_full() {
            let is_together = self.ports.stage == Stage::Compute && !self.frame.has_returned;
            if is_together && self.sometimes(Motif::Workgroup, 1, 5) {
                self.exchange();
            }
            if is_together && self.sometimes(Motif::Subgroups, 2, 3) {
                self.across_subgroup();
            }
            self.statement(Nest::default(), Ending::MustArrive);
        }
        for at in (0..self.callees.len()).rev() {
            if !self.callees[at].is_called {
                self.call_to(at);
            }
        }
        self.fold_cursors();
        self.fold_homes([&self.frame.homes[1..], &self.globals].concat());
        self.leave_function();
        self.out.close_function(entry);
        id
    }

    /// Starts the first block of a function, and returns its label.
    fn start_frame(&mut self, frame: Frame) -> Id {
        self.frame = frame;
        let entry = self.target();
        self.enter(entry);
        self.label_of(entry)
    }

    /// Returns, and hands the hash on: as the result, the output, or through a global variable.
    pub(super) fn leave_function(&mut self) {
        self.frame.has_returned = true;
        let hash = self.hash();
        let result = match self.frame.result.clone() {
            Some(Ty::Shape(UINT)) => Some(hash),
            _ if self.frame.is_main => {
                self.write_output(hash);
                None
            }
            result => {
                self.leave_trace(hash);
                result.map(|ty| self.any_value(&ty))
            }
        };
        match result {
            Some(value) => self.out.effect(Op::ReturnValue, [value.into()]),
            None => self.out.effect(Op::Return, []),
        }
    }

    pub(super) fn call(&mut self) {
        let at = self.choices.below(self.callees.len());
        if self.callees[at].cost * self.out.repeats() > MAX_CALL_COST {
            return self.observe();
        }
        self.call_to(at);
    }

    fn call_to(&mut self, at: usize) {
        self.callees[at].is_called = true;
        let Callee { id, parameters, cursor, result, cost, .. } = self.callees[at].clone();
        let mut operands = vec![id, self.expression(UINT, 1)];
        let mut temporaries = Vec::new();
        for parameter in parameters {
            let argument = match parameter {
                Parameter::Value(ty) => self.any_value(&ty),
                Parameter::Pointer(ty) => {
                    // A compiler may assume that two pointer parameters do not alias.
                    let mut own = self.frame.homes[1..].iter().filter_map(|it| it.local_of(&ty));
                    own.find(|pointer| !operands.contains(pointer)).unwrap_or_else(|| {
                        let value = self.any_value(&ty);
                        let pointer = self.local_variable(&ty, value);
                        temporaries.push(Home::local(pointer, ty));
                        pointer
                    })
                }
            };
            operands.push(argument);
        }
        if let Some(rows) = cursor {
            let Cursor { pointer, position } = self.any_cursor(&rows);
            operands.extend([pointer, position]);
        }
        let result_type = self.out.result_type(result.as_ref());
        let value = self.out.value(Op::FunctionCall, result_type, ids(&operands));
        self.out.count_call(cost);
        if let Some(ty) = result {
            self.fold(&ty, value);
        }
        self.fold_homes(temporaries);
    }
}
