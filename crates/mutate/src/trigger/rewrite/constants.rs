//! Null, undefined and specialisation constants as ordinary ones.

use isoshade_spirv::edit::{Arg, Args, Lane, Node};
use isoshade_spirv::{Decoration, ExecutionMode, Op, args};

use super::Rewriter;
use crate::trigger::of_modules::nodes;
use crate::trigger::operands::{Use, operands};

impl Rewriter {
    pub(super) fn replace_constant(&mut self, node: Node) -> Option<()> {
        let args = Args::from_slice(self.args(node));
        let op = match self.op(node) {
            Op::ConstantNull | Op::Undef => return self.write_zero(node),
            Op::SpecConstantOp | Op::SpecConstantComposite => return self.compute_at_uses(node),
            Op::SpecConstant => Op::Constant,
            Op::SpecConstantTrue => Op::ConstantTrue,
            Op::SpecConstantFalse => Op::ConstantFalse,
            _ => return None,
        };
        if let Some(id) = self.decoration(node, Decoration::SpecId) {
            self.remove(id);
        }
        self.rewrite(node, op, &args);
        Some(())
    }

    fn write_zero(&mut self, node: Node) -> Option<()> {
        let ty = self.ty(node).filter(|&ty| self.is_data(ty))?;
        if self.block(node).is_some() {
            self.make_global(node);
        }
        let Some(count) = self.part_count(ty) else {
            match self.shape(ty)?.lane {
                Lane::Bool => self.rewrite(node, Op::ConstantFalse, &[]),
                _ => self.rewrite(node, Op::Constant, &args![0]),
            }
            return Some(());
        };
        let mut parts = Args::new();
        for at in 0..count {
            let ty = self.part(ty, at);
            let part = self.insert(node, Op::ConstantNull, ty, &[]);
            self.write_zero(part)?;
            parts.push(part.into());
        }
        self.rewrite(node, Op::ConstantComposite, &parts);
        Some(())
    }

    /// Replaces a constant that is computed from others by an instruction before each use.
    fn compute_at_uses(&mut self, node: Node) -> Option<()> {
        let (op, args) = match (self.op(node), self.args(node)) {
            (Op::SpecConstantOp, [Arg::Word(op), rest @ ..]) => (Op::from_u32(*op)?, rest.to_vec()),
            (Op::SpecConstantComposite, parts) => (Op::CompositeConstruct, parts.to_vec()),
            _ => return None,
        };
        if self.decoration(node, Decoration::BuiltIn).is_some() {
            self.move_size_to_mode(node)?;
        }
        let users = |it: &Self| {
            let describes = |op: Op| op == Op::Name || op.is_annotation();
            let is_user =
                |&user: &Node| !describes(it.op(user)) && it.inputs(user).any(|it| it == node);
            Vec::from_iter(nodes(it).filter(is_user))
        };
        for variable in
            Vec::from_iter(users(self).into_iter().filter(|&it| self.op(it) == Op::Variable))
        {
            self.store_initialiser(variable)?;
        }
        while let Some(&user) = users(self).iter().find(|&&it| self.block(it).is_none()) {
            self.compute_at_uses(user)?;
        }
        for user in users(self) {
            for Use { at, .. } in operands(self, user, "").into_iter().filter(|it| it.value == node)
            {
                self.before = self.place_of_use(user, at);
                let value = self.emit(op, self.ty(node)?, &args);
                self.set_arg(user, at, value);
            }
        }
        users(self).is_empty().then(|| self.remove(node))
    }

    /// Gives `LocalSize` the defaults of the constant that is the workgroup's size.
    fn move_size_to_mode(&mut self, size: Node) -> Option<()> {
        let default = |part| match self.op(part) {
            Op::Constant | Op::SpecConstant => self.word(part, 0),
            _ => None,
        };
        let words: Vec<u32> = self.inputs(size).map(default).collect::<Option<_>>()?;
        let is_size = |&it: &Node| self.word(it, 1) == Some(ExecutionMode::LocalSize as u32);
        let modes = Vec::from_iter(self.all(Op::ExecutionMode).filter(is_size));
        for &mode in &modes {
            (2..).zip(&words).for_each(|(at, &word)| self.set_arg(mode, at, word));
        }
        (!modes.is_empty()).then_some(())
    }

    /// Makes `operand` the constant `value`, unless it is that already. This changes the meaning.
    pub fn set_constant(&mut self, operand: &Use, value: i32) -> Option<()> {
        let shape = self.shape_of(operand.value)?;
        let bits = if shape.lane == Lane::Float { (value as f32).to_bits() } else { value as u32 };
        let constant = self.splat(shape, bits);
        (self.literal(constant) != self.literal(operand.value))
            .then(|| self.set_arg(operand.user, operand.at, constant))
    }
}
