//! Unusual shapes of control flow.

use rustc_hash::{FxHashMap, FxHashSet};

use isoshade_spirv::{Block, Function, Id, Instruction, Module, Op};

/// The rarest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Oddity {
    UnnamedBlock,
    BreakOfLoop,
    DefaultFallsThrough,
    CaseFallsThrough,
    CaseIsDefault,
    Continue,
    LongContinue,
    NoContinue,
}

impl Oddity {
    /// In the order of the variants.
    const NAMES: [(Self, &str); 8] = [
        (Self::UnnamedBlock, "an unreachable block"),
        (Self::BreakOfLoop, "a switch that breaks out of a loop"),
        (Self::DefaultFallsThrough, "a switch whose default falls through"),
        (Self::CaseFallsThrough, "a switch with a case that falls through"),
        (Self::CaseIsDefault, "a switch whose default is also a case"),
        (Self::Continue, "a switch that continues a loop"),
        (Self::LongContinue, "a continue construct of several blocks"),
        (Self::NoContinue, "a loop that never continues"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|it| it.1 == name).map(|it| it.0)
    }

    /// The rarest that `inst` has, which is an instruction of `function`.
    pub fn of(inst: &Instruction, function: Function) -> Option<Self> {
        match inst.op {
            Op::Switch => Self::of_switch(inst, function),
            Op::LoopMerge => Self::of_loop(inst, function),
            _ => None,
        }
    }

    fn of_loop(merge: &Instruction, function: Function) -> Option<Self> {
        let header = function
            .blocks()
            .find(|it| loop_merge(it).is_some_and(|it| std::ptr::eq(it, merge)))?;
        let target = function.blocks().find(|it| Some(it.label) == merge.id_at(1))?;
        if !branches_to(&target, header.label) {
            return Some(Self::LongContinue);
        }
        let is_reached = function.blocks().any(|it| branches_to(&it, target.label));
        (!is_reached).then_some(Self::NoContinue)
    }

    fn of_switch(switch: &Instruction, function: Function) -> Option<Self> {
        let blocks = FxHashMap::from_iter(function.blocks().map(|it| (it.label, it)));
        let merge = blocks.values().find_map(|block| match block.instructions {
            [.., merge, last] if std::ptr::eq(last, switch) => merge.id_at(0),
            _ => None,
        })?;
        let targets = Vec::from_iter(switch.operand_ids().skip(1));
        let (&default, cases) = targets.split_first()?;
        let mut found = Vec::new();
        found.extend((default != merge && cases.contains(&default)).then_some(Self::CaseIsDefault));
        for &start in targets.iter().filter(|&&it| it != merge) {
            let (mut seen, mut due) = (FxHashSet::from_iter([merge]), vec![start]);
            while let Some(label) = due.pop() {
                if seen.contains(&label) {
                    continue;
                }
                // A loop inside the case has had its header seen by now.
                let outer = blocks.values().filter(|it| !seen.contains(&it.label));
                let mut outer = outer.filter(|it| it.label != label).filter_map(loop_merge);
                if let Some(it) = outer.find(|it| it.operand_ids().any(|id| id == label)) {
                    let is_merge = it.id_at(0) == Some(label);
                    found.push(if is_merge { Self::BreakOfLoop } else { Self::Continue });
                } else if label != start && targets.contains(&label) {
                    found.push(match start == default {
                        true => Self::DefaultFallsThrough,
                        false => Self::CaseFallsThrough,
                    });
                } else if let Some(last) = blocks.get(&label).and_then(|it| it.instructions.last())
                {
                    seen.insert(label);
                    due.extend(last.operand_ids());
                }
            }
        }
        found.into_iter().min()
    }
}

/// The labels of the blocks that come first in no function, and that no branch or merge names.
pub fn unnamed_blocks(module: &Module) -> FxHashSet<Id> {
    let blocks = module.functions().flat_map(|function| function.blocks().skip(1));
    let mut unnamed = FxHashSet::from_iter(blocks.map(|block| block.label));
    let is_flow = |it: &&Instruction| {
        it.is_terminator() || matches!(it.op, Op::SelectionMerge | Op::LoopMerge)
    };
    for named in module.instructions.iter().filter(is_flow).flat_map(|it| it.operand_ids()) {
        unnamed.remove(&named);
    }
    unnamed
}

fn branches_to(block: &Block, label: Id) -> bool {
    block.instructions.last().is_some_and(|last| last.operand_ids().any(|it| it == label))
}

fn loop_merge<'m>(block: &Block<'m>) -> Option<&'m Instruction> {
    block.instructions.iter().rev().nth(1).filter(|it| it.op == Op::LoopMerge)
}

#[cfg(test)]
mod tests {
    use super::*;
    use isoshade_spirv::text::assemble;

    #[test]
    fn each_shape_is_told_from_the_others() {
        let in_loop = |op, (after, next): (&str, &str), targets: &str, a: &str, b: &str| {
            let module = assemble(
                &format!(
                    "OpCapability Shader\nOpMemoryModel Logical GLSL450\n%void = OpTypeVoid
                %fn = OpTypeFunction %void\n%int = OpTypeInt 32 1\n%i = OpConstant %int 1
                %main = OpFunction %void None %fn\n%entry = OpLabel\nOpBranch %loop
                %loop = OpLabel\nOpLoopMerge %end %next None\nOpBranch %head
                %head = OpLabel\nOpSelectionMerge %merge None\nOpSwitch %i {targets}
                %a = OpLabel\nOpBranch {a}\n%b = OpLabel\nOpBranch {b}
                %merge = OpLabel\nOpBranch {after}\n%next = OpLabel\n{next}OpBranch %loop
                %end = OpLabel\nOpReturn\nOpFunctionEnd"
                ),
                None,
            )
            .unwrap();
            Oddity::of(module.all(op).next().unwrap(), module.functions().next().unwrap())
        };
        let of = |targets, a, b| in_loop(Op::Switch, ("%next", ""), targets, a, b);
        let of_loop = |next| in_loop(Op::LoopMerge, ("%next", next), "%a", "%merge", "%merge");
        use Oddity::*;
        assert_eq!(
            in_loop(Op::LoopMerge, ("%end", ""), "%a", "%merge", "%merge"),
            Some(NoContinue)
        );
        assert!(Oddity::NAMES.iter().all(|&(it, _)| Oddity::named(it.name()) == Some(it)));
        assert_eq!(of_loop(""), None);
        assert_eq!(of_loop("OpBranch %last\n%last = OpLabel\n"), Some(LongContinue));
        assert_eq!(of("%a 1 %b", "%merge", "%merge"), None);
        assert_eq!(of("%merge 1 %merge 2 %a", "%merge", "%merge"), None);
        assert_eq!(of("%a 1 %b", "%b", "%end"), Some(BreakOfLoop));
        assert_eq!(of("%a 1 %b", "%b", "%next"), Some(DefaultFallsThrough));
        assert_eq!(of("%b 1 %a", "%b", "%merge"), Some(CaseFallsThrough));
        assert_eq!(of("%a 1 %a", "%merge", "%merge"), Some(CaseIsDefault));
        assert_eq!(of("%a 1 %b", "%merge", "%next"), Some(Continue));
    }
}
