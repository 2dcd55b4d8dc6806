//! The seeded values that reflection gives to a shader's inputs.

use crate::layout::Layout;
use crate::{Channel, Format};
use isoshade_choices::Choices;
use isoshade_spirv::Scalar;

/// Draws values that are varied, yet tame enough to index with, divide by and loop up to.
pub struct Values {
    choices: Choices<'static>,
    /// Integers are drawn from this range.
    integers: (usize, usize),
}

impl Values {
    /// The values of a numbered set of inputs. Later sets have smaller integers.
    pub fn new(input_set: u32) -> Self {
        let integers = match input_set % 8 {
            0 | 1 => (1, 15),
            2 | 3 => (1, 7),
            4 => (1, 3),
            5 => (0, 3),
            6 => (1, 1),
            _ => (0, 0),
        };
        Self { choices: Choices::seeded("inputs", &[input_set.into()]), integers }
    }

    /// A multiple of 1/64 strictly between 0 and 1. It is exact in every float format, and so are
    /// short sums and products of such numbers.
    pub fn fraction(&mut self) -> f64 {
        self.choices.between(1, 63) as f64 / 64.0
    }

    /// A value of a scalar type.
    pub fn scalar(&mut self, scalar: Scalar) -> f64 {
        match scalar {
            Scalar::Float(_) => self.fraction(),
            _ => self.choices.between(self.integers.0, self.integers.1) as f64,
        }
    }

    /// The contents of a buffer. A matrix is close to the identity, so that what it transforms
    /// stays in view.
    pub fn buffer(&mut self, layout: &Layout) -> Vec<u8> {
        let mut data = vec![0; layout.size];
        for field in &layout.fields {
            let value = match field.in_matrix {
                Some((column, row)) => f64::from(column == row) + (self.fraction() - 0.5) / 8.0,
                None => self.scalar(field.scalar),
            };
            Channel::of(field.scalar).write(value, &mut data[field.offset..]);
        }
        data
    }

    /// `count` texels or vertices.
    pub fn elements(&mut self, format: Format, count: usize) -> Vec<u8> {
        let mut data = vec![0; count * format.bytes()];
        for component in data.chunks_exact_mut(format.channel.bytes()) {
            let value = match format.channel {
                Channel::Uint(_) | Channel::Sint(_) => self.scalar(Scalar::U32),
                channel => self.fraction() * channel.scale(),
            };
            format.channel.write(value, component);
        }
        data
    }
}
