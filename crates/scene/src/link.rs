//! How well a vertex shader's outputs fit the inputs of its fragment shader.

use isoshade_spirv::{Definitions, Id, Scalar, StorageClass, Type};

use crate::{Program, Scene, ShaderId};

/// From the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    /// An input has another type of number than its output, which Vulkan forbids.
    Mistyped,
    /// An input has no output.
    Missing,
    /// A vector has another length than its output, which not every device takes.
    Resized,
    /// Each input has an output of its own type.
    Exact,
}

/// The location of a varying; and its type of number and the length of its vectors, unless it is a structure.
type End = (Option<u32>, Option<(Scalar, u32)>);

impl Scene {
    /// That of the worst input of any pipeline.
    pub fn link(&self) -> Link {
        let of_program = |program: &Program| {
            let &Program::Graphics { vertex, fragment, .. } = program else { return None };
            let outputs = self.ends(vertex, StorageClass::Output);
            match outputs.zip(self.ends(fragment, StorageClass::Input)) {
                Some((outputs, inputs)) => inputs.iter().map(|it| link(it, &outputs)).min(),
                None => Some(Link::Missing),
            }
        };
        self.pipelines.iter().filter_map(|it| of_program(&it.program)).min().unwrap_or(Link::Exact)
    }

    fn ends(&self, id: ShaderId, class: StorageClass) -> Option<Vec<End>> {
        let interface = self[id].interface().ok()?;
        let all = interface.varyings(class).into_iter();
        Some(all.map(|it| (it.location, vectors(&interface.definitions, it.ty))).collect())
    }
}

fn link((location, input): &End, outputs: &[End]) -> Link {
    let fit = |(_, output): &End| match (input, output) {
        (Some(input), Some(output)) if input.0 != output.0 => Link::Mistyped,
        (Some(input), Some(output)) if input.1 != output.1 => Link::Resized,
        _ => Link::Exact,
    };
    outputs.iter().filter(|it| it.0 == *location).map(fit).max().unwrap_or(Link::Missing)
}

fn vectors(definitions: &Definitions, ty: Id) -> Option<(Scalar, u32)> {
    match *definitions.ty(ty)? {
        Type::Array { element: part, .. } | Type::Matrix { column: part, .. } => {
            vectors(definitions, part)
        }
        _ => definitions.components(ty),
    }
}
