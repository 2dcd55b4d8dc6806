//! Operations on composites, matrices and memory, in terms of others.

use isoshade_spirv::edit::{Arg, Args, Node, Shape, Ty};
use isoshade_spirv::{Op, StorageClass, args};

use super::Rewriter;

impl Rewriter {
    pub(super) fn replace_composite(&mut self, node: Node) -> Option<()> {
        let first = self.node_count();
        let mut inputs = Vec::from_iter(self.inputs(node));
        let result = match self.op(node) {
            Op::InBoundsAccessChain => {
                let args = Args::from_slice(self.args(node));
                self.rewrite(node, Op::AccessChain, &args);
                return Some(());
            }
            Op::CopyMemory if inputs.len() == 2 => {
                let value = self.load(inputs[1])?;
                self.rewrite(node, Op::Store, &args![inputs[0], value]);
                return Some(());
            }
            Op::CopyObject => self.hide(inputs[0]).unwrap_or(inputs[0]),
            // A branch on an undefined condition would be undefined behaviour. Either side will do.
            Op::Select if self.op(inputs[0]) == Op::Undef => {
                self.hide(inputs[1]).unwrap_or(inputs[1])
            }
            Op::Select => self.choose([inputs[0], inputs[1], inputs[2]])?,
            op if self.is_pure(node) && has_spelling(op) => {
                for input in &mut inputs {
                    *input = self.hide(*input).unwrap_or(*input);
                }
                let result = self.spell_out(node, self.ty(node)?, &inputs)?;
                self.hide(result).unwrap_or(result)
            }
            _ => return None,
        };
        self.supplant(node, result, first);
        Some(())
    }

    fn spell_out(&mut self, node: Node, ty: Ty, inputs: &[Node]) -> Option<Node> {
        let op = self.op(node);
        let words = Vec::from_iter((0..self.args(node).len()).filter_map(|at| self.word(node, at)));
        let (a, b) = (*inputs.first()?, *inputs.last()?);
        let count = self.part_count(self.ty(a)?).unwrap_or(1);
        let fold = |it: &mut Self, formula, term: &dyn Fn(&mut Self, u32) -> Option<Node>| {
            let first = term(it, 0)?;
            (1..count).try_fold(first, |sum, at| {
                let term = term(it, at)?;
                it.evaluate(formula, &[sum, term])
            })
        };
        let product = |it: &mut Self, left: &[u32], right: &[u32]| {
            let factors = [it.element(a, left)?, it.element(b, right)?];
            it.evaluate("FMul(a, b)", &factors)
        };
        match op {
            Op::Any => fold(self, "LogicalOr(a, b)", &|it, at| it.extract(a, at)),
            Op::All => fold(self, "LogicalAnd(a, b)", &|it, at| it.extract(a, at)),
            Op::CopyLogical => self.by_elements(ty, &[], &|it, at| it.element(a, at)),
            Op::Transpose => self.by_elements(ty, &[], &|it, at| it.element(a, &[at[1], at[0]])),
            Op::MatrixTimesScalar => self.by_elements(ty, &[], &|it, at| product(it, at, &[])),
            Op::OuterProduct => {
                self.by_elements(ty, &[], &|it, at| product(it, &at[1..], &at[..1]))
            }
            Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix => {
                // The result's indices are the column of a right matrix, then the row of a left one.
                let columns =
                    usize::from(matches!(op, Op::VectorTimesMatrix | Op::MatrixTimesMatrix));
                self.by_elements(ty, &[], &|it, at| {
                    let (column, row) = at.split_at(columns);
                    let term = |it: &mut Self, k: u32| {
                        product(it, &[&[k], row].concat(), &[column, &[k]].concat())
                    };
                    fold(it, "FAdd(a, b)", &term)
                })
            }
            Op::VectorShuffle => self.build(ty, |it, at, ty| match words[at as usize] {
                u32::MAX => Some(it.zero(ty)),
                from if from < count => it.extract(a, from),
                from => it.extract(b, from - count),
            }),
            Op::CompositeConstruct => {
                let (variable, mut at) = (self.variable(ty)?, 0);
                for &input in inputs {
                    let is_spread = self.shape(ty).is_some();
                    for lane in
                        0..self.shape_of(input).filter(|_| is_spread).map_or(1, |it| it.lanes)
                    {
                        let part =
                            if is_spread { self.extract(input, lane.into())? } else { input };
                        let index = self.splat(Shape::UINT, at);
                        let pointer = self.chain(variable, self.ty(part)?, &[index])?;
                        self.store(pointer, part);
                        at += 1;
                    }
                }
                self.load(variable)
            }
            _ => {
                let (whole, part) = match op {
                    Op::CompositeInsert => (b, Some(a)),
                    Op::VectorInsertDynamic => (a, Some(inputs[1])),
                    _ => (a, None),
                };
                let mut indices =
                    Vec::from_iter(words.iter().map(|&it| self.splat(Shape::UINT, it)));
                indices.extend(words.is_empty().then_some(b));
                let variable = self.spill(whole)?;
                let pointer = self.chain(variable, self.ty(part.unwrap_or(node))?, &indices)?;
                part.inspect(|&part| self.store(pointer, part));
                self.load(if part.is_some() { variable } else { pointer })
            }
        }
    }

    fn element(&mut self, value: Node, indices: &[u32]) -> Option<Node> {
        indices.iter().try_fold(value, |value, &at| self.extract(value, at))
    }

    /// A value of type `ty`, from what `scalar` gives for the indices of each scalar in it.
    fn by_elements(&mut self, ty: Ty, indices: &[u32], scalar: &Scalar) -> Option<Node> {
        if self.part_count(ty).is_none() {
            return scalar(self, indices);
        }
        self.build(ty, |it, at, ty| it.by_elements(ty, &[indices, &[at]].concat(), scalar))
    }

    /// Makes an access chain start from the base of the chain that is its base.
    pub(super) fn join_chains(&mut self, chain: Node) -> Option<()> {
        while let Some(base) = self.arg(chain, 0)
            && matches!(self.op(base), Op::AccessChain | Op::InBoundsAccessChain)
        {
            let args: Vec<Arg> = [self.args(base), &self.args(chain)[1..]].concat();
            self.rewrite(chain, Op::AccessChain, &args);
        }
        Some(())
    }

    /// Stores a variable's initial value at the start of its function, or of each entry point.
    pub(super) fn store_initialiser(&mut self, variable: Node) -> Option<()> {
        let value = self.arg(variable, 1)?;
        let entries = match self.block(variable) {
            Some(block) => vec![block],
            // Every invocation would store to a variable that they share.
            None if self.pointee(variable)?.0 == StorageClass::Workgroup => return None,
            None => {
                let functions = self.all(Op::EntryPoint).filter_map(|it| self.arg(it, 1));
                functions.filter_map(|it| self.blocks_of(it).next()).collect()
            }
        };
        self.edit_args(variable, |args| args.truncate(1));
        for &entry in &entries {
            self.before = Some(self.start(entry));
            self.store(variable, value);
        }
        if self.block(variable).is_none() {
            let class = self.pointee(variable)?.0;
            let is_output = class == StorageClass::Output;
            // An output is listed under every version, as an input is.
            self.list_in_interfaces(variable, if is_output { StorageClass::Input } else { class });
        }
        Some(())
    }
}

type Scalar<'s> = dyn Fn(&mut Rewriter, &[u32]) -> Option<Node> + 's;

fn has_spelling(op: Op) -> bool {
    (Op::VectorExtractDynamic..=Op::Transpose).contains(&op)
        || (Op::MatrixTimesScalar..=Op::Dot).contains(&op)
        || matches!(op, Op::Any | Op::All | Op::CopyLogical)
}
