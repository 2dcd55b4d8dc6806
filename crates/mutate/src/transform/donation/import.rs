//! Copying code from one module to another.

use rustc_hash::FxHashMap;

use crate::transform::kit::*;
use isoshade_spirv::edit::Editor;

/// Copies from `source`. Types lose their layout, and every pointer becomes a local one.
pub struct Import<'s> {
    source: &'s Editor,
    /// What stands for each node of the source. One that has a stand-in is not copied.
    pub stand_ins: FxHashMap<Node, Node>,
}

impl<'s> Import<'s> {
    pub fn new(source: &'s Editor) -> Self {
        Self { source, stand_ins: FxHashMap::default() }
    }

    /// The same type, if it is data or points to data.
    pub fn ty(&self, target: &mut Editor, ty: Ty) -> Option<Ty> {
        let source = self.source;
        if let Some(shape) = source.shape(ty) {
            return Some(target.shape_type(shape));
        }
        if let Some((_, pointee)) = source.pointed_to(ty) {
            let pointee = self.ty(target, Some(pointee).filter(|&it| source.is_data(it))?)?;
            return Some(target.pointer_type(StorageClass::Function, pointee));
        }
        let count = source.part_count(ty).filter(|_| source.is_data(ty))?;
        let mut part = |at| self.ty(target, source.part(ty, at)?);
        Some(match source.op(ty.node()) {
            Op::TypeStruct => {
                let members: Args =
                    (0..count).map(|at| part(at).map(Arg::from)).collect::<Option<_>>()?;
                target.declare_type(Op::TypeStruct, &members)
            }
            Op::TypeArray => part(0).map(|element| target.array_type(element, count))?,
            op => part(0).map(|column| target.declare_type(op, &args![column, count]))?,
        })
    }

    /// The stand-in of `node`, which is declared if it is a constant.
    pub fn value(&self, target: &mut Editor, node: Node) -> Option<Node> {
        if let Some(&stand_in) = self.stand_ins.get(&node) {
            return Some(stand_in);
        }
        match self.source.op(node) {
            Op::ExtInstImport => Some(target.glsl()),
            op @ (Op::Constant | Op::ConstantTrue | Op::ConstantFalse)
            | op @ (Op::ConstantComposite | Op::ConstantNull) => {
                let (ty, args) =
                    (self.ty(target, self.source.ty(node)?)?, self.args(target, node)?);
                Some(target.declare(op, Some(ty), &args))
            }
            _ => None,
        }
    }

    fn args(&self, target: &mut Editor, node: Node) -> Option<Args> {
        let each = self.source.args(node).iter().map(|&arg| match arg {
            Arg::Node(node) => self.value(target, node).map(Arg::Node),
            word => Some(word),
        });
        each.collect()
    }

    /// Copies `blocks`, which are in order, to the new block `first` and to more after it. Fails,
    /// half done, if they use what has no stand-in.
    pub fn blocks(&mut self, target: &mut Editor, blocks: &[Block], first: Block) -> Option<()> {
        let source = self.source;
        let mut copies = vec![first];
        for at in 1..blocks.len() {
            copies.push(target.add_block(copies[at - 1]));
        }
        let pairs = blocks.iter().copied().zip(copies);
        self.stand_ins
            .extend(pairs.clone().map(|(old, new)| (source.label(old), target.label(new))));
        let mut phis = Vec::new();
        for (block, copy) in pairs {
            let end = target.terminator(copy);
            for node in source.body(block) {
                let op = source.op(node);
                if node == source.terminator(block) {
                    let args = self.args(target, node)?;
                    target.rewrite(end, op, &args);
                } else if !self.stand_ins.contains_key(&node) {
                    // A phi may use what comes later.
                    let args = if op == Op::Phi { Args::new() } else { self.args(target, node)? };
                    let ty =
                        source.ty(node).map_or(Some(None), |ty| self.ty(target, ty).map(Some))?;
                    self.stand_ins.insert(node, target.insert(end, op, ty, &args));
                    phis.extend((op == Op::Phi).then_some(node));
                }
            }
        }
        phis.into_iter().try_for_each(|phi| {
            self.args(target, phi).map(|args| target.rewrite(self.stand_ins[&phi], Op::Phi, &args))
        })
    }
}
