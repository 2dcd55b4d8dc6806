//! Debug information, which has no bearing on what a module does.

use rustc_hash::FxHashSet;

use super::{Id, Instruction, Module, Op, Opcode};

impl Module {
    /// This module without source text, line numbers and non-semantic instructions; `None` if it
    /// has no line numbers and no non-semantic set. Names stay, and so do the ids.
    pub fn without_debug_info(&self) -> Option<Self> {
        let is_non_semantic = |set: &&Instruction| set.string_at(0).0.starts_with("NonSemantic.");
        let sets: FxHashSet<Id> =
            self.all(Op::ExtInstImport).filter(is_non_semantic).filter_map(|it| it.id).collect();
        let has_lines = self.instructions.iter().any(|it| it.op.is_line());
        if sets.is_empty() && !has_lines || self.unknown_opcode().is_some() {
            return None;
        }
        let is_debug = |inst: &Instruction| match inst.op {
            Op::Line | Op::NoLine | Op::String | Op::Source | Op::SourceContinued => true,
            Op::ModuleProcessed => true,
            Op::Extension => {
                let name = inst.string_at(0).0;
                name == "SPV_KHR_non_semantic_info"
                    || name == "SPV_KHR_relaxed_extended_instruction"
            }
            Op::ExtInstImport => inst.id.is_some_and(|id| sets.contains(&id)),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                inst.id_at(0).is_some_and(|set| sets.contains(&set))
            }
            _ => false,
        };
        let gone: FxHashSet<Id> =
            self.instructions.iter().filter(|it| is_debug(it)).filter_map(|it| it.id).collect();
        // In a valid module, only names and decorations can still refer to what is gone.
        let stays = |inst: &&Instruction| {
            !is_debug(inst) && inst.id_at(0).is_none_or(|target| !gone.contains(&target))
        };
        let instructions = self.instructions.iter().filter(stays).cloned().collect();
        Some(Self { instructions, ..*self })
    }
}

#[cfg(test)]
mod tests {
    use crate::text::assemble;

    #[test]
    fn only_what_has_no_meaning_goes() {
        let text = r#"OpCapability Shader
            OpExtension "SPV_KHR_non_semantic_info" ; debug
            %1 = OpExtInstImport "NonSemantic.Shader.DebugInfo.100" ; debug
            OpMemoryModel Logical GLSL450
            %2 = OpString "a.frag" ; debug
            OpName %3 "none" ; debug
            OpName %4 "void"
            OpLine %2 1 1 ; debug
            %4 = OpTypeVoid
            %3 = OpExtInst %4 %1 DebugInfoNone ; debug"#;
        let plain: Vec<_> = text.lines().filter(|line| !line.ends_with("debug")).collect();
        let [full, plain] = [text, &plain.join("\n")].map(|it| assemble(it, None).unwrap());
        assert_eq!(plain.without_debug_info(), None);
        assert_eq!(full.without_debug_info(), Some(plain));
    }
}
