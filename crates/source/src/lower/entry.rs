//! The entry point, which fills in variables, passes the inputs to the program's function, and hands on
//! its outputs.

use isoshade_spirv::{
    Builder, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Id, Instruction,
    Module, Op, Section, StorageClass, Version, ids, ids_and_words,
};
use rustc_hash::FxHashMap;
use spirv::MemorySemantics;

use super::Lowerer;
use super::place::Link;
use crate::program::{BuiltInValue, Port};
use crate::syntax::Binary;
use crate::types::{Length, Scalar, Space, Type};
use crate::{EntryPoint, ErrorKind, Result, Stage};

/// What is known of the inputs and outputs so far.
struct Interface {
    stage: Stage,
    workgroup_size: [u32; 3],
    /// The value of each built-in input that has been read.
    inputs: FxHashMap<BuiltIn, Id>,
    writes_depth: bool,
}

/// The type of the variable for a port of the type `ty`. Every device passes halves as singles.
fn carried(port: Port, ty: &Type) -> Type {
    match port {
        Port::BuiltIn { value: BuiltInValue::Plain(BuiltIn::SampleMask), .. } => {
            Type::Array(ty.clone().into(), Length::Fixed(1))
        }
        _ if ty.scalar() == Some(Scalar::F16) => ty.with_scalar(Scalar::F32),
        _ => ty.clone(),
    }
}

fn plain(value: BuiltIn) -> Port {
    Port::BuiltIn { value: BuiltInValue::Plain(value), is_invariant: false }
}

impl Lowerer<'_> {
    pub(super) fn entry_point(&mut self, entry: &EntryPoint) -> Result<Module> {
        let function = &self.program.functions[entry.function];
        let mut interface = Interface {
            stage: entry.stage,
            workgroup_size: [1; 3],
            inputs: FxHashMap::default(),
            writes_depth: false,
        };
        for (size, term) in interface.workgroup_size.iter_mut().zip(&entry.workgroup_size) {
            let value = term
                .value
                .as_ref()
                .and_then(|it| u32::try_from(it.int()).ok())
                .filter(|&it| it > 0);
            *size = value.ok_or_else(|| {
                ErrorKind::Override.at(term.handle, "a workgroup's size must be above 0")
            })?;
        }
        // The callees come first, since only then is it known which variables they mention.
        let main = self.out.fresh_id();
        self.name(main, None, &entry.name);
        self.write_callees(entry.function)?;
        let (first, _) = self.open_function(main, &Type::Void, &[]);
        self.fill_variables(entry, &mut interface)?;
        let mut arguments = Vec::new();
        for slot in &function.parameters {
            let each = slot
                .ports()
                .into_iter()
                .filter_map(|(name, ty, port)| Some(self.input(&mut interface, name, ty, port?)));
            let parts = Vec::from_iter(each);
            arguments.push(if slot.port.is_some() {
                parts[0]
            } else {
                self.op(Op::CompositeConstruct, &slot.ty, &parts)
            });
        }
        let result = self.call_with_values(entry.function, &arguments);
        for (at, (name, ty, port)) in (0..).zip(function.result.ports()) {
            let value =
                if function.result.port.is_some() { result } else { self.extract(ty, result, at) };
            port.into_iter().for_each(|port| self.output(&mut interface, name, (ty, value), port));
        }
        self.end_block(Op::Return, ids(&[]));
        self.out.close_function(first);
        Ok(self.finish(entry, main, &interface))
    }

    /// Gives private and workgroup variables their first values, and mentions each resource that only
    /// code which was left out does.
    fn fill_variables(&mut self, entry: &EntryPoint, interface: &mut Interface) -> Result<()> {
        let (function, mut shared) = (&self.program.functions[entry.function], Vec::new());
        let is_mentioned = self.out.mentioned();
        for &index in &function.globals {
            let global = &self.program.globals[index];
            let (store, mut place) = (&global.view.store, self.global(index));
            match (global.view.space, &global.initial) {
                (Space::Workgroup, _) => shared.push((place.variable, self.ty_with(store, false))),
                (_, Some(term)) if !term.is_exact() => {
                    self.value(term).map(|it| self.store(&place, store, it))?
                }
                (Space::Private, _) => {}
                _ if is_mentioned.get(place.variable.index()) == Some(&true) => {}
                _ if place.path.is_empty()
                    && let Some(first) =
                        store.part(0).filter(|_| place.space == Space::Storage) =>
                {
                    place.path.push(Link::Member(0));
                    self.pointer(&place, &first);
                }
                (Space::Handle, _) => _ = self.load(&place, store),
                _ => _ = self.pointer(&place, store),
            }
        }
        if !shared.is_empty() {
            let index = self.input(interface, "", &Type::U32, plain(BuiltIn::LocalInvocationIndex));
            let is_first = self.with_number(Binary::Equal, &Type::U32, index, 0);
            self.selection(is_first, [true, false], |this, _| {
                for &(variable, ty) in &shared {
                    let zero = this.null(ty);
                    this.out.effect(Op::Store, ids(&[variable, zero]));
                }
                Ok(())
            })?;
            self.barrier(MemorySemantics::WORKGROUP_MEMORY);
        }
        Ok(())
    }

    fn input(&mut self, interface: &mut Interface, name: &str, ty: &Type, port: Port) -> Id {
        let built_in = match port {
            Port::BuiltIn { value: BuiltInValue::Plain(it), .. } => Some(it),
            Port::BuiltIn { value, .. } => return self.linear_index(interface, value),
            Port::Location { .. } => None,
        };
        if let Some(&value) = built_in.and_then(|it| interface.inputs.get(&it)) {
            return value;
        }
        let (stored, variable) =
            (carried(port, ty), self.port_variable(interface, name, ty, port, StorageClass::Input));
        let id = self.ty_with(&stored, false);
        let loaded = self.out.value(Op::Load, id, ids(&[variable]));
        let value = if stored.lanes().is_some() {
            self.convert(loaded, &stored, ty)
        } else {
            self.extract(ty, loaded, 0)
        };
        interface.inputs.extend(built_in.map(|it| (it, value)));
        value
    }

    /// The index of the invocation or of the workgroup among all, with `x` running fastest.
    fn linear_index(&mut self, interface: &mut Interface, value: BuiltInValue) -> Id {
        let triple = Scalar::U32.times(3);
        let mut counts = self.input(interface, "", &triple, plain(BuiltIn::NumWorkgroups));
        let mut source = BuiltIn::WorkgroupId;
        if value == BuiltInValue::GlobalInvocationIndex {
            let size = interface.workgroup_size.map(|it| crate::Value::Int(it.into()));
            let size = self.constant(&triple, &size.into_iter().collect());
            (counts, source) =
                (self.plain(Binary::Multiply, &triple, counts, size), BuiltIn::GlobalInvocationId);
        }
        let place = self.input(interface, "", &triple, plain(source));
        [1, 0].into_iter().fold(self.extract(&Type::U32, place, 2), |outer, axis| {
            let [count, own] = [counts, place].map(|it| self.extract(&Type::U32, it, axis));
            let start = self.plain(Binary::Multiply, &Type::U32, outer, count);
            self.plain(Binary::Add, &Type::U32, start, own)
        })
    }

    fn output(
        &mut self,
        interface: &mut Interface,
        name: &str,
        (ty, value): (&Type, Id),
        port: Port,
    ) {
        let (stored, variable) = (
            carried(port, ty),
            self.port_variable(interface, name, ty, port, StorageClass::Output),
        );
        let value = match ty {
            Type::Array(..) => self.relaid(value, ty, false),
            _ if stored.lanes().is_some() => self.convert(value, ty, &stored),
            _ => {
                let array = self.ty_with(&stored, false);
                self.out.value(Op::CompositeConstruct, array, ids(&[value]))
            }
        };
        self.out.effect(Op::Store, ids(&[variable, value]));
    }

    fn port_variable(
        &mut self,
        interface: &mut Interface,
        name: &str,
        ty: &Type,
        port: Port,
        class: StorageClass,
    ) -> Id {
        let pointee = self.ty_with(&carried(port, ty), false);
        let variable = self.out.variable(class, pointee, None);
        if !name.is_empty() {
            self.name(variable, None, name);
        }
        let is_interpolated = (interface.stage, class) == (Stage::Fragment, StorageClass::Input);
        let mut decorate = |is_due: bool, kind, words: &[u32]| {
            is_due.then(|| self.decorate(variable, None, kind, words))
        };
        let capability = match port {
            Port::Location { location, interpolation, blend_source } => {
                let it = interpolation
                    .filter(|_| {
                        is_interpolated
                            || (interface.stage, class) == (Stage::Vertex, StorageClass::Output)
                    })
                    .unwrap_or_default();
                decorate(true, Decoration::Location, &[location]);
                decorate(blend_source.is_some(), Decoration::Index, blend_source.as_slice());
                decorate(it.is_flat, Decoration::Flat, &[]);
                decorate(it.is_linear, Decoration::NoPerspective, &[]);
                decorate(it.is_at_centroid, Decoration::Centroid, &[]);
                decorate(it.is_per_sample, Decoration::Sample, &[])
                    .map(|()| Capability::SampleRateShading)
            }
            Port::BuiltIn { value: BuiltInValue::Plain(value), is_invariant } => {
                let value = if value == BuiltIn::Position && is_interpolated {
                    BuiltIn::FragCoord
                } else {
                    value
                };
                decorate(true, Decoration::BuiltIn, &[value as u32]);
                decorate(is_invariant && !is_interpolated, Decoration::Invariant, &[]);
                decorate(
                    is_interpolated && *ty == Type::U32 && value != BuiltIn::SampleMask,
                    Decoration::Flat,
                    &[],
                );
                interface.writes_depth |= value == BuiltIn::FragDepth;
                match value {
                    BuiltIn::ClipDistance => Some(Capability::ClipDistance),
                    BuiltIn::PrimitiveId => Some(Capability::Geometry),
                    BuiltIn::SampleId => Some(Capability::SampleRateShading),
                    BuiltIn::SubgroupSize
                    | BuiltIn::SubgroupLocalInvocationId
                    | BuiltIn::SubgroupId
                    | BuiltIn::NumSubgroups => Some(Capability::GroupNonUniform),
                    _ => None,
                }
            }
            Port::BuiltIn { .. } => None,
        };
        self.capabilities.extend(capability);
        variable
    }

    fn finish(&mut self, entry: &EntryPoint, main: Id, interface: &Interface) -> Module {
        let (model, mode) = match entry.stage {
            Stage::Vertex => (ExecutionModel::Vertex, None),
            Stage::Fragment => {
                (ExecutionModel::Fragment, Some((ExecutionMode::OriginUpperLeft, &[][..])))
            }
            Stage::Compute => (
                ExecutionModel::GLCompute,
                Some((ExecutionMode::LocalSize, &interface.workgroup_size[..])),
            ),
        };
        let mut out = std::mem::replace(&mut self.out, Builder::new(Version::V1_3));
        self.capabilities.iter().for_each(|&it| out.require(it));
        let mut module = out.finish_as(&entry.name, model, main, mode);
        if interface.writes_depth {
            let mode =
                ids_and_words(&[main], &[ExecutionMode::DepthReplacing as u32]).collect::<Vec<_>>();
            module.append(Section::Modes, Instruction::new(Op::ExecutionMode, mode));
        }
        let end = module.section_end(Section::Modes);
        module
            .instructions
            .splice(end..end, self.names.drain(..).chain(self.decorations.drain(..)));
        if self.program.has_collectives {
            module.make_buffers_coherent();
        }
        module
    }
}
