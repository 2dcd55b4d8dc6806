//! The unusual ways into and out of a switch's cases.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::spirv::{Block, Function, Instruction, Op};

/// The rarest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Oddity {
    BreakOfLoop,
    DefaultFallsThrough,
    CaseFallsThrough,
    CaseIsDefault,
    Continue,
}

impl Oddity {
    /// How each name starts.
    pub const PREFIX: &str = "a switch ";

    pub fn name(self) -> String {
        let rest = match self {
            Self::BreakOfLoop => "that breaks out of a loop",
            Self::DefaultFallsThrough => "whose default falls through",
            Self::CaseFallsThrough => "with a case that falls through",
            Self::CaseIsDefault => "whose default is also a case",
            Self::Continue => "that continues a loop",
        };
        Self::PREFIX.to_owned() + rest
    }

    /// The rarest that `switch` has, which is an instruction of `function`.
    pub fn of(switch: &Instruction, function: Function) -> Option<Self> {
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
                // A loop inside the case has had its header seen by now.
                let outer = blocks.values().filter(|it| !seen.contains(&it.label));
                let mut outer = outer.filter(|it| it.label != label).filter_map(loop_merge);
                if seen.contains(&label) {
                    continue;
                } else if let Some(it) = outer.find(|it| it.operand_ids().any(|id| id == label)) {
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

fn loop_merge<'m>(block: &Block<'m>) -> Option<&'m Instruction> {
    block.instructions.iter().rev().nth(1).filter(|it| it.op == Op::LoopMerge)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spirv::text::assemble;

    #[test]
    fn each_way_out_of_a_case_is_told_from_the_others() {
        let of = |targets: &str, a: &str, b: &str| {
            let module = assemble(
                &format!(
                    "OpCapability Shader\nOpMemoryModel Logical GLSL450\n%void = OpTypeVoid
                %fn = OpTypeFunction %void\n%int = OpTypeInt 32 1\n%i = OpConstant %int 1
                %main = OpFunction %void None %fn\n%entry = OpLabel\nOpBranch %loop
                %loop = OpLabel\nOpLoopMerge %end %next None\nOpBranch %head
                %head = OpLabel\nOpSelectionMerge %merge None\nOpSwitch %i {targets}
                %a = OpLabel\nOpBranch {a}\n%b = OpLabel\nOpBranch {b}
                %merge = OpLabel\nOpBranch %next\n%next = OpLabel\nOpBranch %loop
                %end = OpLabel\nOpReturn\nOpFunctionEnd"
                ),
                None,
            )
            .unwrap();
            Oddity::of(module.all(Op::Switch).next().unwrap(), module.functions().next().unwrap())
        };
        use Oddity::*;
        assert_eq!(of("%a 1 %b", "%merge", "%merge"), None);
        assert_eq!(of("%merge 1 %merge 2 %a", "%merge", "%merge"), None);
        assert_eq!(of("%a 1 %b", "%b", "%end"), Some(BreakOfLoop));
        assert_eq!(of("%a 1 %b", "%b", "%next"), Some(DefaultFallsThrough));
        assert_eq!(of("%b 1 %a", "%b", "%merge"), Some(CaseFallsThrough));
        assert_eq!(of("%a 1 %a", "%merge", "%merge"), Some(CaseIsDefault));
        assert_eq!(of("%a 1 %b", "%merge", "%next"), Some(Continue));
    }
}
