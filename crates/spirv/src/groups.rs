//! Decoration groups, which are deprecated, and which hide what an edit must see.

use rustc_hash::FxHashMap;

use super::{Id, Instruction, Module, Op, Operand};

/// The most words of decorations that groups may stand for. A few words can stand for billions.
const MAX_WORDS: usize = 4 << 20;

impl Module {
    /// Replaces each use of a decoration group by the decorations that it stands for.
    pub fn flatten_decoration_groups(&mut self) -> Result<(), String> {
        let ids = self.all(Op::DecorationGroup).filter_map(|inst| inst.id);
        let mut groups: FxHashMap<Id, Vec<Instruction>> = ids.map(|id| (id, Vec::new())).collect();
        if groups.is_empty() {
            return Ok(());
        }
        let (mut flat, mut words) = (Vec::new(), 0);
        for inst in std::mem::take(&mut self.instructions) {
            match (inst.op, inst.id_at(0).and_then(|id| groups.get_mut(&id))) {
                (Op::DecorationGroup, _) | (Op::Name, Some(_)) => {}
                (Op::Decorate | Op::DecorateId | Op::DecorateString, Some(group)) => {
                    group.push(inst);
                }
                (Op::GroupDecorate | Op::GroupMemberDecorate, Some(group)) => {
                    let width = if inst.op == Op::GroupDecorate { 1 } else { 2 };
                    for target in inst.operands[1..].chunks_exact(width) {
                        words += group.iter().map(Instruction::word_count).sum::<usize>();
                        if words > MAX_WORDS {
                            let limit = MAX_WORDS >> 18;
                            return Err(format!(
                                "its decoration groups stand for more than the limit of {limit} MiB"
                            ));
                        }
                        flat.extend(group.iter().map(|decoration| applied(decoration, target)));
                    }
                }
                _ => flat.push(inst),
            }
        }
        self.instructions = flat;
        Ok(())
    }
}

/// A group's `decoration` on `target`: an id, or a structure and a member.
fn applied(decoration: &Instruction, target: &[Operand]) -> Instruction {
    let op = match (decoration.op, target) {
        (op, [_]) => op,
        (Op::DecorateString, _) => Op::MemberDecorateString,
        _ => Op::MemberDecorate,
    };
    Instruction::new(op, target.iter().chain(&decoration.operands[1..]).copied())
}

#[cfg(test)]
mod tests {
    use crate::text::{assemble, disassemble};

    fn flattened(annotations: &str) -> Result<String, String> {
        let types = "%2 = OpTypeFloat 32\n%3 = OpTypeStruct %2 %2\n%4 = OpTypeStruct %2";
        let text = format!("OpMemoryModel Logical GLSL450\n{annotations}\n{types}");
        let mut module = assemble(&text, None).unwrap();
        module.flatten_decoration_groups().map(|()| disassemble(&module))
    }

    #[test]
    fn each_target_gets_each_decoration() {
        let grouped = "OpName %1 \"g\" OpDecorate %1 Offset 4 OpDecorate %1 Flat
            %1 = OpDecorationGroup OpGroupDecorate %1 %4 OpGroupMemberDecorate %1 %3 1 %4 0";
        let plain = "OpDecorate %4 Offset 4 OpDecorate %4 Flat
            OpMemberDecorate %3 1 Offset 4 OpMemberDecorate %3 1 Flat
            OpMemberDecorate %4 0 Offset 4 OpMemberDecorate %4 0 Flat";
        assert_eq!(flattened(grouped), flattened(plain));
    }

    #[test]
    fn a_flood_is_refused() {
        let (decorations, targets) = ("OpDecorate %1 Flat ".repeat(1500), " %3".repeat(1500));
        let text = format!("{decorations} %1 = OpDecorationGroup OpGroupDecorate %1{targets}");
        assert!(flattened(&text).unwrap_err().ends_with("the limit of 16 MiB"));
    }
}
