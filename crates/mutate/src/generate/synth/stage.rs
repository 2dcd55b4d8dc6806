//! The inputs and outputs of each stage.

use super::Synth;
use super::emitter::Emitter;
use super::expression::Value;
use super::ty::UINT;
use isoshade_choices::Choices;
use isoshade_scene::Stage;
use isoshade_spirv::{
    BuiltIn, Decoration, ExecutionMode, ExecutionModel, Id, Lane, Module, Op, Shape, StorageClass,
    ids,
};

/// The number of invocations in the one workgroup of a compute shader.
pub const LANES: u32 = 16;

const VEC4: Shape = Lane::Float.times(4);

/// The type of the output: the hash of the entry point, and the trace of the other functions.
const OUTPUT: Shape = Lane::Uint.times(2);

/// The number of vectors in the uniform buffer.
const INPUTS: u32 = 2;

/// The variables through which a program meets its scene.
pub struct Ports {
    pub stage: Stage,
    /// The class of storage buffers in this version.
    pub storage: StorageClass,
    /// The number of descriptors.
    bindings: u32,
    /// The built-in that tells invocations apart.
    place: Id,
    /// The uniform buffer, and the type of its vectors.
    inputs: (Id, Shape),
    output: Id,
    /// A private variable that takes the hashes of functions that return something else.
    trace: Option<Id>,
}

impl Ports {
    pub fn declare(stage: Stage, out: &mut Emitter, choices: &mut Choices) -> Self {
        let (built_in, ty) = match stage {
            Stage::Compute => (BuiltIn::LocalInvocationIndex, UINT),
            Stage::Fragment => (BuiltIn::FragCoord, VEC4),
            _ => (BuiltIn::VertexIndex, UINT),
        };
        let place = varying(out, StorageClass::Input, ty, Decoration::BuiltIn, built_in as u32);
        let input = choices.one_of([Lane::Uint, Lane::Int]).times(4);
        let inputs =
            (descriptor(out, StorageClass::Uniform, Decoration::Block, 0, input, &[INPUTS]), input);
        let (output, bindings) = match stage {
            Stage::Compute => (storage_buffer(out, 1, OUTPUT, &[LANES]), 2),
            _ => (varying(out, StorageClass::Output, OUTPUT, Decoration::Location, 0), 1),
        };
        if stage == Stage::Vertex {
            out.decorate(output, Decoration::Flat, &[]);
        }
        Self {
            stage,
            storage: out.version.storage_buffer().0,
            bindings,
            place,
            inputs,
            output,
            trace: None,
        }
    }

    /// Declares a storage buffer of nested arrays of `element`, the innermost length first.
    pub fn buffer(&mut self, out: &mut Emitter, element: Shape, lengths: &[u32]) -> Id {
        let (class, block) = out.version.storage_buffer();
        let ty = block_of_arrays(out, block, element, lengths);
        self.bound(out, class, ty)
    }

    /// Declares a variable of the type `block` at the next binding.
    pub fn bound(&mut self, out: &mut Emitter, class: StorageClass, block: Id) -> Id {
        let variable = out.variable(class, block, None);
        out.bind(variable, 0, self.bindings);
        self.bindings += 1;
        variable
    }

    pub fn finish(&self, out: Emitter, main: Id) -> Module {
        let (model, mode): (_, Option<(_, &[u32])>) = match self.stage {
            Stage::Compute => {
                (ExecutionModel::GLCompute, Some((ExecutionMode::LocalSize, &[LANES, 1, 1])))
            }
            Stage::Fragment => {
                (ExecutionModel::Fragment, Some((ExecutionMode::OriginUpperLeft, &[])))
            }
            _ => (ExecutionModel::Vertex, None),
        };
        out.finish(model, main, mode)
    }
}

fn varying(out: &mut Emitter, class: StorageClass, ty: Shape, mark: Decoration, word: u32) -> Id {
    let pointee = out.ty(ty);
    let variable = out.variable(class, pointee, None);
    out.decorate(variable, mark, &[word]);
    variable
}

fn storage_buffer(out: &mut Emitter, binding: u32, element: Shape, lengths: &[u32]) -> Id {
    let (class, block) = out.version.storage_buffer();
    descriptor(out, class, block, binding, element, lengths)
}

fn descriptor(
    out: &mut Emitter,
    class: StorageClass,
    block: Decoration,
    binding: u32,
    element: Shape,
    lengths: &[u32],
) -> Id {
    let ty = block_of_arrays(out, block, element, lengths);
    let variable = out.variable(class, ty, None);
    out.bind(variable, 0, binding);
    variable
}

/// A block of nested arrays. `element` does not have three components, so nothing is padded.
pub fn block_of_arrays(
    out: &mut Emitter,
    block: Decoration,
    element: Shape,
    lengths: &[u32],
) -> Id {
    let (mut ty, mut stride) = (out.ty(element), 4 * u32::from(element.lanes));
    for &length in lengths {
        let operands = [ty, out.constant(UINT, length)];
        ty = out.declare_apart(Op::TypeArray, None, ids(&operands));
        out.decorate(ty, Decoration::ArrayStride, &[stride]);
        stride *= length;
    }
    out.block_type(block, ty)
}

impl Synth<'_, '_> {
    /// A small number that differs between invocations. In a compute shader, no two have the same.
    pub(super) fn lane(&mut self) -> Id {
        match self.ports.stage {
            Stage::Fragment => {
                let axis = self.choices.one_of([0, 1]);
                self.pixel(axis)
            }
            _ => self.out.op(Op::Load, UINT, &[self.ports.place]),
        }
    }

    fn pixel(&mut self, axis: u32) -> Id {
        let centre = self.out.op(Op::Load, VEC4, &[self.ports.place]);
        let along = self.out.extract(VEC4.component(), centre, &[axis]);
        self.out.op(Op::ConvertFToU, UINT, &[along])
    }

    /// A value that every invocation shares, and that the compiler cannot know.
    pub(super) fn read_input(&mut self, wanted: Shape) -> Value {
        let (variable, mut ty) = self.ports.inputs;
        let mut path = vec![0, self.choices.below(INPUTS as usize)];
        if wanted.lanes == 1 {
            path.push(self.choices.below(4));
            ty = ty.component();
        }
        let indices: Vec<_> = path.iter().map(|&at| self.out.constant(UINT, at as u32)).collect();
        let pointer = self.out.chain(StorageClass::Uniform, ty, variable, &indices);
        Value { id: self.out.op(Op::Load, ty, &[pointer]), ty }
    }

    /// Starts the entry point, and returns its first hash, which depends on the inputs and on the
    /// invocation.
    pub(super) fn start_invocation(&mut self) -> Id {
        if self.ports.stage == Stage::Vertex {
            let (out, position) = (&mut self.out, BuiltIn::Position as u32);
            let from = varying(out, StorageClass::Input, VEC4, Decoration::Location, 0);
            let to = varying(out, StorageClass::Output, VEC4, Decoration::BuiltIn, position);
            let value = out.op(Op::Load, VEC4, &[from]);
            out.effect(Op::Store, ids(&[to, value]));
        }
        let input = self.read_input(UINT);
        let input = self.convert(input, UINT);
        let places = match self.ports.stage {
            Stage::Fragment => vec![self.pixel(0), self.pixel(1)],
            _ => vec![self.lane()],
        };
        places.into_iter().fold(input, |hash, place| self.fold_into(hash, &UINT.into(), place))
    }

    /// Folds the hash of a function that does not return it into the output.
    pub(super) fn leave_trace(&mut self, hash: Id) {
        let trace = *self.ports.trace.get_or_insert_with(|| {
            let (ty, zero) = (self.out.ty(UINT), self.out.constant(UINT, 0));
            self.out.variable(StorageClass::Private, ty, Some(zero))
        });
        let old = self.out.op(Op::Load, UINT, &[trace]);
        let new = self.fold_into(old, &UINT.into(), hash);
        self.out.effect(Op::Store, ids(&[trace, new]));
    }

    pub(super) fn write_output(&mut self, hash: Id) {
        let trace = match self.ports.trace {
            Some(trace) => self.out.op(Op::Load, UINT, &[trace]),
            None => self.out.constant(UINT, 1),
        };
        let value = self.out.op(Op::CompositeConstruct, OUTPUT, &[hash, trace]);
        let indices = match self.ports.stage {
            Stage::Compute => vec![self.out.constant(UINT, 0), self.lane()],
            _ => Vec::new(),
        };
        let pointer = self.out.chain(self.ports.storage, OUTPUT, self.ports.output, &indices);
        self.out.effect(Op::Store, ids(&[pointer, value]));
    }
}
