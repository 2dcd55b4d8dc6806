//! Operations that a compiler tends to treat in one piece of code, so that one bug has them all.

use std::collections::BTreeSet;

use isoshade_spirv::edit::{Arg, Editor, Node};
use isoshade_spirv::{GlslStd450Op as Glsl, Op};

use super::operation::Operation::{self, Core, Extended};
use super::property::Property;

/// Some operations, and their name together.
#[derive(Clone, Copy)]
pub struct Family {
    pub name: &'static str,
    pub members: &'static [Operation],
}

/// The signed ones come first.
const BOUNDS: [Operation; 6] = {
    use Glsl::*;
    [
        Extended(SMin),
        Extended(SMax),
        Extended(SClamp),
        Extended(UMin),
        Extended(UMax),
        Extended(UClamp),
    ]
};

impl Family {
    /// That of `operation`, at a site that needs the properties `with`.
    pub fn of(operation: Operation, with: &BTreeSet<Property>) -> Option<Self> {
        let (signed, unsigned) = BOUNDS.split_at(3);
        let any = with
            .contains(&Property::MixedSigns)
            .then_some(("an integer minimum, maximum or clamp", &BOUNDS[..]));
        let all = any.into_iter().chain([
            ("SMin, SMax or SClamp", signed),
            ("UMin, UMax or UClamp", unsigned),
            ("OpLogicalOr or OpLogicalAnd", &[Core(Op::LogicalOr), Core(Op::LogicalAnd)]),
        ]);
        all.map(|(name, members)| Self { name, members }).find(|it| it.members.contains(&operation))
    }

    /// The members other than `own` that take two operands, and so can stand in for any.
    pub fn stand_ins(self, own: Operation) -> impl Iterator<Item = Operation> {
        self.members
            .iter()
            .copied()
            .filter(move |&it| it != own && !matches!(it, Extended(Glsl::SClamp | Glsl::UClamp)))
    }
}

/// Makes `site` apply `other` to its first operand and to the operand `second`, if it has that one.
pub fn exchange(editor: &mut Editor, site: Node, other: Operation, second: usize) -> Option<()> {
    let args = editor.args(site).to_vec();
    match other {
        Core(op) => editor.rewrite(site, op, &[args[0], *args.get(second)?]),
        Extended(function) => editor.rewrite(
            site,
            Op::ExtInst,
            &[args[0], Arg::from(function as u32), args[2], *args.get(2 + second)?],
        ),
    }
    Some(())
}
