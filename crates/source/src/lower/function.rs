//! Functions and calls.
//!
//! SPIR-V can pass only a whole variable of a function. So a function is written once for each way in
//! which its pointers, textures and samplers are given, and takes the indices of their paths as values.

use isoshade_spirv::{Id, Op, StorageClass, ids};
use rustc_hash::FxHashMap;

use super::Lowerer;
use super::place::{Link, Place};
use super::statement::Jumps;
use crate::types::{Space, Type};
use crate::{Result, Term};

/// What stands for the ids that an instance takes as parameters.
const PASSED: Id = Id(0);

/// A function, and for each parameter that is a place, what is known of that at every call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    function: usize,
    places: Vec<Option<Place>>,
}

/// What a local of the program stands for.
#[derive(Clone, Debug)]
pub enum Local {
    Value(Id),
    Place(Place),
}

/// What is known of the function that is open.
#[derive(Default)]
pub struct Frame {
    pub locals: Vec<Local>,
    /// The block that is being written, unless the last one has ended.
    pub block: Option<Id>,
    pub jumps: Vec<Jumps>,
    /// Whether a continue construct is open, which nothing may leave but by its end.
    pub is_continuing: bool,
    /// The constants that are not exact and have been computed in this block, by their addresses.
    pub computed: FxHashMap<usize, Id>,
}

impl Lowerer<'_> {
    pub(super) fn call(&mut self, function: usize, arguments: &[Term]) -> Result<Id> {
        let (mut instance, mut operands) = (Instance { function, places: Vec::new() }, Vec::new());
        for argument in arguments {
            if argument.ty.view().is_none() && !argument.ty.is_handle() {
                operands.push(self.value(argument)?);
                instance.places.push(None);
                continue;
            }
            let Place { mut variable, whole, space, mut path } = self.place(argument)?;
            if space == Space::Function {
                operands.push(std::mem::replace(&mut variable, PASSED));
            }
            for link in &mut path {
                if let Link::Element { index, .. } = link {
                    operands.push(std::mem::replace(index, PASSED));
                }
            }
            instance.places.push(Some(Place { variable, whole, space, path }));
        }
        Ok(self.call_instance(instance, &operands))
    }

    /// Writes a function that takes only values, and all that it calls.
    pub(super) fn write_callees(&mut self, function: usize) -> Result<()> {
        let count = self.program.functions[function].parameters.len();
        self.instance_id(Instance { function, places: vec![None; count] });
        self.write_pending()
    }

    /// Calls such a function.
    pub(super) fn call_with_values(&mut self, function: usize, values: &[Id]) -> Id {
        self.call_instance(Instance { function, places: vec![None; values.len()] }, values)
    }

    fn call_instance(&mut self, instance: Instance, operands: &[Id]) -> Id {
        let result = &self.program.functions[instance.function].result.ty;
        let id = self.instance_id(instance);
        self.op(Op::FunctionCall, result, &[&[id], operands].concat())
    }

    fn instance_id(&mut self, instance: Instance) -> Id {
        let entry = self.instances.entry(instance);
        *entry.or_insert_with_key(|it| self.pending.push_mut((it.clone(), self.out.fresh_id())).1)
    }

    /// Writes each instance that has been called, and those that they call.
    fn write_pending(&mut self) -> Result<()> {
        while let Some((instance, id)) = self.pending.pop() {
            let function = &self.program.functions[instance.function];
            let mut types = Vec::new();
            for (slot, place) in function.parameters.iter().zip(&instance.places) {
                let Some(Place { whole, space, path, .. }) = place else {
                    types.push(self.ty(&slot.ty));
                    continue;
                };
                types.extend(
                    (*space == Space::Function)
                        .then(|| self.out.pointer_type(StorageClass::Function, *whole)),
                );
                types.extend(path.iter().filter_map(|it| {
                    if let Link::Element { ty, .. } = it { Some(ty) } else { None }
                }));
            }
            let (entry, passed) = self.open_function(id, &function.result.ty, &types);
            let mut passed = passed.into_iter();
            let mut take = |id: &mut Id| *id = passed.next().unwrap_or(PASSED);
            for mut place in instance.places {
                let mut value = PASSED;
                match &mut place {
                    None => take(&mut value),
                    Some(Place { variable, space, path, .. }) => {
                        (*space == Space::Function).then(|| take(variable));
                        path.iter_mut().for_each(|it| {
                            if let Link::Element { index, .. } = it {
                                take(index)
                            }
                        });
                    }
                }
                self.frame.locals.push(place.map_or(Local::Value(value), Local::Place));
            }
            self.frame.locals.resize(function.locals, Local::Value(PASSED));
            // The entry point's own name is that of the function which calls this one.
            let is_entry_point =
                self.program.entry_points.iter().any(|it| it.function == instance.function);
            self.name(
                id,
                None,
                &format!("{}{}", function.name, if is_entry_point { "_body" } else { "" }),
            );
            self.steps(&function.body)?;
            self.end_block(
                if function.result.ty == Type::Void { Op::Return } else { Op::Unreachable },
                ids(&[]),
            );
            self.out.close_function(entry);
            self.check_size(function.handle)?;
        }
        Ok(())
    }

    /// Starts the function `id`, and gives its first block and its parameters.
    pub(super) fn open_function(
        &mut self,
        id: Id,
        result: &Type,
        parameters: &[Id],
    ) -> (Id, Vec<Id>) {
        let result = self.ty(result);
        let (parameters, entry) =
            (self.out.open_function_as(id, result, 0, parameters), self.out.fresh_id());
        self.frame = Frame::default();
        self.start_block(entry);
        (entry, parameters)
    }
}
