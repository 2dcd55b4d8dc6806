//! Products of vectors and matrices, and the geometric functions. Matrices are held by column.

use super::builder::{Builder, Regs};
use super::{Invalid, Lowered, Lowerer};
use crate::program::Reg;
use crate::value::{Comparison, Elementary, Function, Integer};
use isoshade_spirv::{GlslStd450Op, Instruction, Op, Scalar, Type};

impl Lowerer<'_, '_> {
    pub(super) fn linear(&mut self, inst: &Instruction) -> Lowered<Option<Regs>> {
        Ok(Some(match inst.op {
            Op::Dot | Op::VectorTimesMatrix => {
                let (vector, matrix) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
                matrix.chunks(vector.len()).map(|column| self.code.dot(&vector, column)).collect()
            }
            Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
                let (left, right) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
                let columns = self.columns(inst, 0)?;
                let rows = transposed(&left, columns);
                let mut product = Regs::new();
                for column in right.chunks(columns) {
                    product.extend(rows.chunks(columns).map(|row| self.code.dot(row, column)));
                }
                product
            }
            Op::OuterProduct => {
                let (column, row) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
                let pairs = row.iter().flat_map(|&b| column.iter().map(move |&a| (a, b)));
                pairs.map(|(a, b)| self.code.mul(a, b)).collect()
            }
            Op::Transpose => transposed(&self.operand(inst, 0)?, self.columns(inst, 0)?),
            Op::SDot | Op::UDot | Op::SUDot => Regs::from_slice(&[self.integer_dot(inst)?]),
            _ => return Ok(None),
        }))
    }

    /// The number of columns of a matrix operand.
    fn columns(&self, inst: &Instruction, at: usize) -> Lowered<usize> {
        match self.definitions.ty(self.type_at(inst, at)?) {
            Some(&Type::Matrix { count: count @ 2..=4, .. }) => Ok(count as usize),
            _ => Err(Invalid),
        }
    }

    fn integer_dot(&mut self, inst: &Instruction) -> Lowered<Reg> {
        let (to, _) = self.result(inst)?;
        let mut widened = |at, is_signed| {
            let mut regs = self.operand(inst, at)?;
            if regs.len() == 1 {
                regs = self.bitcast(&regs, Scalar::Uint(8));
            }
            let widen = Function::Integer(if is_signed {
                Integer::SignExtend
            } else {
                Integer::ZeroExtend
            });
            Ok(regs.iter().map(|&reg| self.code.compute(widen, to, &[reg])).collect::<Regs>())
        };
        let (left, right) = (widened(0, inst.op != Op::UDot)?, widened(1, inst.op == Op::SDot)?);
        let zero = self.code.number(0, to);
        Ok(left.into_iter().zip(right).fold(zero, |sum, (a, b)| {
            let product = self.code.integer(Integer::Mul, a, b);
            self.code.integer(Integer::Add, sum, product)
        }))
    }

    /// The extended instructions that mix the components of their operands.
    pub(super) fn geometric(
        &mut self,
        inst: &Instruction,
        op: GlslStd450Op,
    ) -> Lowered<Option<Regs>> {
        use GlslStd450Op as Glsl;
        Ok(Some(match op {
            Glsl::Length => {
                let vector = self.operand(inst, 2)?;
                Regs::from_slice(&[self.code.length(&vector)])
            }
            Glsl::Distance => {
                let difference = self.map(inst, 2, |code, [a, b]| code.sub(a, b))?;
                Regs::from_slice(&[self.code.length(&difference)])
            }
            Glsl::Normalize => {
                let vector = self.operand(inst, 2)?;
                let length = self.code.length(&vector);
                let inverse =
                    self.code.same(Function::Reciprocal(self.code.precision(length)), &[length]);
                vector.iter().map(|&x| self.code.mul(x, inverse)).collect()
            }
            Glsl::Cross => {
                let (a, b) = (self.operand(inst, 2)?, self.operand(inst, 3)?);
                if a.len() != 3 || b.len() != 3 {
                    return Err(Invalid);
                }
                let minor =
                    |(i, j): (usize, usize)| self.code.determinant(&[a[i], a[j], b[i], b[j]], 2);
                [(1, 2), (2, 0), (0, 1)].map(minor).into_iter().collect()
            }
            Glsl::FaceForward => {
                let (normal, incident, reference) =
                    (self.operand(inst, 2)?, self.operand(inst, 3)?, self.operand(inst, 4)?);
                let code = &mut self.code;
                let (dot, zero) = (code.dot(&reference, &incident), code.float(0.0, normal[0]));
                let faces = code.compare(Comparison::Less, dot, zero);
                let turn = |&x: &Reg| {
                    let opposite = code.same(Function::Negate, &[x]);
                    let turned = code.select(faces, x, opposite);
                    code.flushable(turned)
                };
                normal.iter().map(turn).collect()
            }
            Glsl::Reflect => {
                let (incident, normal) = (self.operand(inst, 2)?, self.operand(inst, 3)?);
                let dot = self.code.dot(&normal, &incident);
                let twice = self.code.scale(dot, 2.0);
                self.map(inst, 2, |code, [incident, normal]| {
                    let along = code.mul(twice, normal);
                    code.sub(incident, along)
                })?
            }
            Glsl::Refract => self.refract(inst)?,
            Glsl::Determinant | Glsl::MatrixInverse => {
                let (matrix, size) = (self.operand(inst, 2)?, self.columns(inst, 2)?);
                if matrix.len() != size * size {
                    return Err(Invalid);
                }
                self.code.cofactors(&matrix, size, op == Glsl::MatrixInverse)
            }
            _ => return Ok(None),
        }))
    }

    fn refract(&mut self, inst: &Instruction) -> Lowered<Regs> {
        let (incident, normal, eta) =
            (self.operand(inst, 2)?, self.operand(inst, 3)?, self.operand(inst, 4)?[0]);
        let code = &mut self.code;
        let eta = code.compute(
            Function::Narrow(code.precision(normal[0])),
            code.type_of(normal[0]),
            &[eta],
        );
        let (zero, one) = (code.float(0.0, eta), code.float(1.0, eta));
        let cosine = code.dot(&normal, &incident);
        let (cosine_squared, eta_squared) = (code.mul(cosine, cosine), code.mul(eta, eta));
        let sine_squared = code.sub(one, cosine_squared);
        let bent = code.mul(eta_squared, sine_squared);
        let k = code.sub(one, bent);
        let (is_reflected, root) = (code.compare(Comparison::Less, k, zero), code.root(k));
        let scaled = code.mul(eta, cosine);
        let factor = code.add(scaled, root);
        self.map(inst, 2, |code, [incident, normal]| {
            let (through, along) = (code.mul(eta, incident), code.mul(factor, normal));
            let refracted = code.sub(through, along);
            code.select(is_reflected, zero, refracted)
        })
    }
}

/// The rows of a matrix of `columns` columns, one after another.
fn transposed(matrix: &[Reg], columns: usize) -> Regs {
    let rows = matrix.len() / columns;
    (0..rows).flat_map(|row| (0..columns).map(move |column| matrix[column * rows + row])).collect()
}

/// A square matrix without one column and one row.
fn minor(matrix: &[Reg], size: usize, column: usize, row: usize) -> Regs {
    let kept = (0..size * size).filter(|at| at / size != column && at % size != row);
    kept.map(|at| matrix[at]).collect()
}

impl Builder<'_> {
    /// The dot product of two vectors that are not empty. `NoContraction` does not fix its order.
    fn dot(&mut self, a: &[Reg], b: &[Reg]) -> Reg {
        let was_precise = std::mem::take(&mut self.is_precise);
        let first = self.mul(a[0], b[0]);
        let sum = a.iter().zip(b).skip(1).fold(first, |sum, (&a, &b)| {
            let product = self.mul(a, b);
            self.add(sum, product)
        });
        self.is_precise = was_precise;
        sum
    }

    /// The square root of what is negative only by the judge's margin, or is then not used.
    pub fn root(&mut self, square: Reg) -> Reg {
        let zero = self.float(0.0, square);
        let square = self.same(Function::Max, &[square, zero]);
        self.elementary(Elementary::Sqrt, &[square])
    }

    fn length(&mut self, vector: &[Reg]) -> Reg {
        let square = self.dot(vector, vector);
        let length = self.root(square);
        let [only] = vector else { return length };
        let plain = self.same(Function::Abs, &[*only]);
        self.same(Function::Either, &[length, plain])
    }

    fn determinant(&mut self, matrix: &[Reg], size: usize) -> Reg {
        if size == 1 {
            return matrix[0];
        }
        let cofactors: Regs = (0..size).map(|row| self.cofactor(matrix, size, 0, row)).collect();
        self.dot(&matrix[..size], &cofactors)
    }

    fn cofactor(&mut self, matrix: &[Reg], size: usize, column: usize, row: usize) -> Reg {
        let minor = self.determinant(&minor(matrix, size, column, row), size - 1);
        if (column + row).is_multiple_of(2) { minor } else { self.same(Function::Negate, &[minor]) }
    }

    /// The determinant, or the inverse. Vulkan gives neither a bound, so the judge takes them to be
    /// some expansion by cofactors, and allows for any by rounding at the size of all the products.
    fn cofactors(&mut self, matrix: &[Reg], size: usize, inverts: bool) -> Regs {
        let whole = self.loose_cofactor(matrix, size, false);
        if !inverts {
            return Regs::from_slice(&[whole]);
        }
        let entry = |at: usize| {
            let (column, row) = (at / size, at % size);
            let cofactor = self.loose_cofactor(
                &minor(matrix, size, row, column),
                size - 1,
                (column + row) % 2 == 1,
            );
            self.div(cofactor, whole)
        };
        (0..size * size).map(entry).collect()
    }

    fn loose_cofactor(&mut self, matrix: &[Reg], size: usize, is_negated: bool) -> Reg {
        let plain = self.determinant(matrix, size);
        let plain = if is_negated { self.same(Function::Negate, &[plain]) } else { plain };
        let magnitudes: Regs = matrix.iter().map(|&x| self.same(Function::Abs, &[x])).collect();
        let products = self.permanent(&magnitudes, size);
        let margin = self.scale(products, 2.0 * size as f64 * self.precision(plain).limits().ulp);
        let ends = [self.sub(plain, margin), self.add(plain, margin)];
        let cofactor = self.same(Function::Either, &ends);
        self.unbounded(cofactor)
    }

    fn permanent(&mut self, matrix: &[Reg], size: usize) -> Reg {
        if size == 1 {
            return matrix[0];
        }
        let minors: Regs =
            (0..size).map(|row| self.permanent(&minor(matrix, size, 0, row), size - 1)).collect();
        self.dot(&matrix[..size], &minors)
    }
}
