//! An array or a structure in workgroup memory becomes one variable for each scalar, vector or matrix in it.
//! An access at an index that is not constant calls a function that switches among those.

use isoshade_spirv::edit::{Arg, Args, Lane, Node, Shape, Ty};
use isoshade_spirv::{Op, Opcode, StorageClass, args};

use super::Rewriter;

/// The most variables that one becomes.
const MAX_LEAVES: usize = 512;

/// The new variables, in the order of the parts that they stand for.
struct Leaves {
    all: Vec<(Node, Ty)>,
    accessors: Vec<(Access, Node)>,
}

/// What a pointer into the old variable leads to.
#[derive(Clone)]
struct Place {
    ty: Ty,
    /// Its first leaf is this one, plus `shift`.
    first: u32,
    shift: Option<Node>,
    /// Once it is in a leaf: the type of that, and the indices that lead on.
    within: Option<(Ty, Vec<Node>)>,
}

/// What one function does to whichever leaf it is told.
#[derive(Clone, PartialEq)]
struct Access {
    op: Op,
    result: Option<Ty>,
    /// The type of the leaves, and of the part of them that is accessed.
    types: (Ty, Ty),
    /// The scope and the semantics of an atomic.
    constants: Vec<Node>,
    /// The types of the indices within the leaf, and then those of the values.
    parameters: (Vec<Ty>, Vec<Ty>),
}

impl Rewriter {
    pub(super) fn split_shared(&mut self, variable: Node) -> Option<()> {
        let (ty, mut edited) = (self.pointee(variable)?.1, self.clone());
        let mut leaves = Leaves { all: Vec::new(), accessors: Vec::new() };
        for ty in edited.leaf_types(ty)? {
            let leaf = edited.add_global_variable(StorageClass::Workgroup, ty);
            // The one initialiser that such a variable may have is null.
            if edited.arg(variable, 1).is_some() {
                let null = edited.declare(Op::ConstantNull, Some(ty), &[]);
                edited.rewrite(leaf, Op::Variable, &args![StorageClass::Workgroup as u32, null]);
            }
            leaves.all.push((leaf, ty));
        }
        edited.unlist_from_interfaces(variable);
        edited.redirect(
            variable,
            &Place { ty, first: 0, shift: None, within: None },
            &mut leaves,
        )?;
        *self = edited;
        Some(())
    }

    fn is_leaf(&self, ty: Ty) -> bool {
        !matches!(self.op(ty.node()), Op::TypeArray | Op::TypeStruct)
    }

    fn leaf_types(&self, ty: Ty) -> Option<Vec<Ty>> {
        if self.is_leaf(ty) {
            return Some(vec![ty]);
        }
        let mut all = Vec::new();
        for at in 0..self.part_count(ty).filter(|&it| it as usize <= MAX_LEAVES)? {
            all.extend(self.leaf_types(self.part(ty, at)?)?);
            (all.len() <= MAX_LEAVES).then_some(())?;
        }
        Some(all)
    }

    /// Has all that uses `pointer` use the leaves, and removes it.
    fn redirect(&mut self, pointer: Node, place: &Place, leaves: &mut Leaves) -> Option<()> {
        for user in Vec::from_iter(self.users(pointer)) {
            let (op, operands) =
                (self.op(user), Vec::from_iter(self.args(user).iter().filter_map(|it| it.node())));
            let others = operands.strip_prefix(&[pointer]).filter(|it| !it.contains(&pointer))?;
            self.before = Some(user);
            let value = match op {
                Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {
                    let part = others
                        .iter()
                        .try_fold(place.clone(), |it, &index| self.enter(it, index))?;
                    self.redirect(user, &part, leaves)?;
                    continue;
                }
                Op::Load => self.load_from(place, leaves)?,
                Op::Store => self.store_to(place, others[0], leaves)?,
                _ if op.is_atomic() => {
                    let is_comparing =
                        matches!(op, Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak);
                    let operands = others.split_at_checked(2 + usize::from(is_comparing))?;
                    self.access((op, self.ty(user)), place, operands, leaves)?
                }
                _ => return None,
            };
            self.replace_uses(user, value);
            self.remove(user);
        }
        self.remove(pointer);
        Some(())
    }

    /// The part of `place` at `index`.
    fn enter(&mut self, place: Place, index: Node) -> Option<Place> {
        let Some(at) = self.constant_word(index).filter(|_| !self.is_leaf(place.ty)) else {
            let ty = self.part(place.ty, 0)?;
            if self.is_leaf(place.ty) {
                let (leaf, mut indices) = place.within.unwrap_or((place.ty, Vec::new()));
                indices.push(index);
                return Some(Place { ty, within: Some((leaf, indices)), ..place });
            }
            self.shape_of(index)?;
            let stride = self.leaf_types(ty)?.len() as u32;
            let (index, stride) = (self.cast(index, Lane::Uint)?, self.splat(Shape::UINT, stride));
            let step = self.compute(Op::IMul, Shape::UINT, &args![index, stride]);
            let shift = place
                .shift
                .map_or(step, |it| self.compute(Op::IAdd, Shape::UINT, &args![it, step]));
            return Some(Place { ty, shift: Some(shift), ..place });
        };
        self.part_of(&place, at)
    }

    fn part_of(&self, place: &Place, at: u32) -> Option<Place> {
        (at < self.part_count(place.ty)?).then_some(())?;
        let before =
            (0..at).map(|it| Some(self.leaf_types(self.part(place.ty, it)?)?.len() as u32));
        let first = place.first + before.sum::<Option<u32>>()?;
        Some(Place { ty: self.part(place.ty, at)?, first, ..place.clone() })
    }

    fn load_from(&mut self, place: &Place, leaves: &mut Leaves) -> Option<Node> {
        if self.is_leaf(place.ty) {
            return self.access((Op::Load, Some(place.ty)), place, (&[], &[]), leaves);
        }
        self.build(place.ty, |it, at, _| {
            it.part_of(place, at).and_then(|part| it.load_from(&part, leaves))
        })
    }

    /// Gives the last of the stores.
    fn store_to(&mut self, place: &Place, value: Node, leaves: &mut Leaves) -> Option<Node> {
        if self.is_leaf(place.ty) {
            return self.access((Op::Store, None), place, (&[], &[value]), leaves);
        }
        (0..self.part_count(place.ty)?).try_fold(value, |_, at| {
            let (part, own) = (self.part_of(place, at)?, self.extract(value, at)?);
            self.store_to(&part, own, leaves)
        })
    }

    /// Does `op` at `place`, which is a leaf or is in one.
    fn access(
        &mut self,
        (op, result): (Op, Option<Ty>),
        place: &Place,
        (constants, values): (&[Node], &[Node]),
        leaves: &mut Leaves,
    ) -> Option<Node> {
        let (leaf, indices) = place.within.clone().unwrap_or((place.ty, Vec::new()));
        let types_of = |all: &[Node]| all.iter().map(|&it| self.ty(it)).collect::<Option<Vec<_>>>();
        let parameters = (types_of(&indices)?, types_of(values)?);
        let access = Access {
            op,
            result,
            types: (leaf, place.ty),
            constants: constants.to_vec(),
            parameters,
        };
        let operands = [&indices[..], values].concat();
        let Some(shift) = place.shift else {
            return self.access_leaf(&access, leaves.all.get(place.first as usize)?.0, &operands);
        };
        if leaves.accessors.iter().all(|it| it.0 != access) {
            let function = self.add_accessor(&access, &leaves.all)?;
            leaves.accessors.push((access.clone(), function));
        }
        let function = leaves.accessors.iter().find(|it| it.0 == access)?.1;
        let first = self.splat(Shape::UINT, place.first);
        let which = self.compute(Op::IAdd, Shape::UINT, &args![shift, first]);
        let arguments =
            Args::from_iter([function, which].into_iter().chain(operands).map(Arg::from));
        Some(self.emit(Op::FunctionCall, self.ty(function)?, &arguments))
    }

    fn access_leaf(&mut self, access: &Access, leaf: Node, operands: &[Node]) -> Option<Node> {
        let (indices, values) = operands.split_at(access.parameters.0.len());
        let pointer =
            if indices.is_empty() { leaf } else { self.chain(leaf, access.types.1, indices)? };
        let all = [&[pointer][..], &access.constants, values].concat();
        Some(self.add(access.op, access.result, &Args::from_iter(all.into_iter().map(Arg::from))))
    }

    fn add_accessor(&mut self, access: &Access, leaves: &[(Node, Ty)]) -> Option<Node> {
        let (place, selector) = (self.before, self.shape_type(Shape::UINT));
        let result = access.result.unwrap_or_else(|| self.declare_type(Op::TypeVoid, &[]));
        let new = self.add_function(
            result,
            &[&[selector][..], &access.parameters.0, &access.parameters.1].concat(),
        );
        let (merge, mut last) = (self.add_block(new.entry), new.entry);
        let mut cases = Args::from_slice(&args![new.parameters[0], self.label(merge)]);
        for (at, &(leaf, _)) in (0u32..).zip(leaves).filter(|(_, it)| it.1 == access.types.0) {
            last = self.add_block(last);
            let exit = self.terminator(last);
            self.before = Some(exit);
            let value = self.access_leaf(access, leaf, &new.parameters[1..])?;
            match access.result {
                Some(_) => self.rewrite(exit, Op::ReturnValue, &args![value]),
                None => self.rewrite(exit, Op::Return, &[]),
            }
            cases.extend(args![at, self.label(last)]);
        }
        let [start, end] = [new.entry, merge].map(|it| self.terminator(it));
        self.rewrite(start, Op::Switch, &cases);
        self.head_selection(new.entry, merge);
        self.return_zero(end, result);
        self.before = place;
        Some(new.function)
    }
}
