//! Arrays of storage buffers and of textures, which mostly have no length, and whose index may differ
//! between invocations.

use ::spirv::ImageOperands;

use super::Synth;
use super::expression::Value;
use super::stage::{LANES, block_of_arrays};
use super::ty::UINT;
use isoshade_scene::reflect::{OPEN_ARRAY, TEXTURE_SIZE};
use isoshade_spirv::{
    Capability, Decoration, Dim, Id, ImageFormat, Lane, Op, Operand, StorageClass, ids,
    ids_and_words,
};

/// The set of the arrays. wgpu takes none in a set that has a uniform buffer.
const SET: u32 = 1;

/// The length of an array that has one.
const SHORT_ARRAY: u32 = 4;

/// The arrays, each declared when it is first used.
#[derive(Default)]
pub struct Arrays {
    /// Each buffer has a word for each invocation.
    buffers: Option<Array>,
    textures: Option<Array>,
}

#[derive(Clone, Copy)]
struct Array {
    variable: Id,
    element: Id,
    /// The number of descriptors that reflection binds.
    length: u32,
}

/// An index into an array of descriptors.
#[derive(Clone, Copy)]
struct Index {
    id: Id,
    is_uniform: bool,
}

impl Synth<'_, '_> {
    /// Folds in a word from a buffer or a texture of an array.
    pub(super) fn through_descriptors(&mut self) {
        let word = if self.choices.chance(1, 2) { self.chosen_texel() } else { self.chosen_word() };
        self.frame.path.values.push(Value { id: word, ty: UINT });
        self.fold(&UINT.into(), word);
    }

    /// Loads a word of a buffer. A compute shader leaves its hash there.
    fn chosen_word(&mut self) -> Id {
        let (class, block) = self.out.version.storage_buffer();
        let array = self.arrays.buffers.unwrap_or_else(|| {
            let element = block_of_arrays(&mut self.out, block, UINT, &[LANES]);
            if !self.is_compute() {
                self.out.decorate_member(element, 0, Decoration::NonWritable, &[]);
            }
            self.declare_array(class, element, 0)
        });
        self.arrays.buffers = Some(array);
        let index = self.descriptor_index(
            array,
            Capability::StorageBufferArrayDynamicIndexing,
            Capability::StorageBufferArrayNonUniformIndexing,
        );
        let word = if self.is_compute() { self.lane() } else { self.masked(LANES) };
        let path = [index.id, self.out.constant(UINT, 0), word];
        let pointer = self.out.chain(class, UINT, array.variable, &path);
        self.mark(pointer, index);
        let old = self.out.op(Op::Load, UINT, &[pointer]);
        if self.is_compute() {
            let hash = self.hash();
            self.out.effect(Op::Store, ids(&[pointer, hash]));
        }
        old
    }

    /// Fetches a texel, and packs its components, which are small.
    fn chosen_texel(&mut self) -> Id {
        let class = StorageClass::UniformConstant;
        let array = self.arrays.textures.unwrap_or_else(|| {
            let word = self.out.ty(UINT);
            let shape = [Dim::Dim2D as u32, 0, 0, 0, 1, ImageFormat::Unknown as u32];
            let element = self.out.declare(Op::TypeImage, None, ids_and_words(&[word], &shape));
            self.declare_array(class, element, 1)
        });
        self.arrays.textures = Some(array);
        let index = self.descriptor_index(
            array,
            Capability::SampledImageArrayDynamicIndexing,
            Capability::SampledImageArrayNonUniformIndexing,
        );
        let lane = self.lane();
        let row = self.out.op_constant(Op::BitwiseAnd, UINT, lane, TEXTURE_SIZE - 1);
        let point = [self.masked(TEXTURE_SIZE), row];
        let point = self.out.op(Op::CompositeConstruct, Lane::Uint.times(2), &point);
        let to_image = self.out.pointer_type(class, array.element);
        let pointer = self.out.value(Op::AccessChain, to_image, ids(&[array.variable, index.id]));
        let image = self.out.value(Op::Load, array.element, ids(&[pointer]));
        self.mark(pointer, index);
        self.mark(image, index);
        let (ty, level) = (self.out.ty(Lane::Uint.times(4)), self.out.constant(UINT, 0));
        let lod = Operand::Word(ImageOperands::LOD.bits());
        let texel =
            self.out.value(Op::ImageFetch, ty, [image.into(), point.into(), lod, level.into()]);
        let [low, high] = [0, 3].map(|at| self.out.extract(UINT, texel, &[at]));
        let high = self.out.op_constant(Op::IMul, UINT, high, 256);
        self.out.op(Op::IAdd, UINT, &[low, high])
    }

    fn declare_array(&mut self, class: StorageClass, element: Id, binding: u32) -> Array {
        let (ty, length) = if self.choices.chance(1, 3) {
            let operands = [element, self.out.constant(UINT, SHORT_ARRAY)];
            (self.out.declare(Op::TypeArray, None, ids(&operands)), SHORT_ARRAY)
        } else {
            self.out.require(Capability::RuntimeDescriptorArray);
            (self.out.declare(Op::TypeRuntimeArray, None, ids(&[element])), OPEN_ARRAY)
        };
        let variable = self.out.variable(class, ty, None);
        self.out.bind(variable, SET, binding);
        Array { variable, element, length }
    }

    /// An index into `array`, whose kind needs `dynamic` for one that all invocations share, and also
    /// `varying` for one that they do not.
    fn descriptor_index(
        &mut self,
        array: Array,
        dynamic: Capability,
        varying: Capability,
    ) -> Index {
        self.out.require(dynamic);
        if self.choices.chance(1, 4) {
            let input = self.read_input(UINT);
            let input = self.convert(input, UINT);
            let id = self.out.op_constant(Op::BitwiseAnd, UINT, input, array.length - 1);
            return Index { id, is_uniform: true };
        }
        self.out.require(Capability::ShaderNonUniform);
        self.out.require(varying);
        let index = Index { id: self.masked(array.length), is_uniform: false };
        self.mark(index.id, index);
        index
    }

    /// Says of `id`, which comes from `index`, whether it differs between invocations.
    fn mark(&mut self, id: Id, index: Index) {
        if !index.is_uniform {
            self.out.decorate(id, Decoration::NonUniform, &[]);
        }
    }
}
