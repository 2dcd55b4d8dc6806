//! The way of a shader through a target: its steps, with bridges where languages do not match.
//!
//! Whatever text is written on the way is read back into SPIR-V, so that the judge can say which
//! part changed the shader's meaning, and so that a bridge's mistake is held against nobody.

use std::sync::Arc;

use super::{Hop, Language, Role, Step, Tool};
use crate::{Executor, OwnStep, Phase, Target};

impl Target {
    /// The hops in order, or why there is no way.
    pub fn route(&self) -> Result<Vec<Hop>, String> {
        let mut route = Route { hops: Vec::new(), is_judged: self.executor != Executor::None };
        for (index, step) in self.steps.iter().enumerate() {
            let later = self.steps.get(index + 1).map(|it| it.tool().input());
            route.step(Phase::Step(index), step, later.or(self.executor.input()))?;
        }
        // An executor takes a whole scene of modules, and is its own bridge.
        if let Some(language) = self.executor.input().filter(|&it| it != Language::Spv) {
            route.bridge(Phase::Executor, language)?;
        }
        Ok(route.hops)
    }
}

struct Route {
    hops: Vec<Hop>,
    is_judged: bool,
}

impl Route {
    fn push(&mut self, phase: Phase, role: Role, tool: Tool, own: Option<&Arc<OwnStep>>) {
        self.hops.push(Hop { phase, role, tool, own: own.cloned() });
    }

    fn bridge(&mut self, phase: Phase, to: Language) -> Result<(), String> {
        let writer = match to {
            Language::Glsl | Language::Hlsl => Tool::SpirvCross(to),
            Language::Opaque => {
                return Err("a step that reads `opaque` must follow one that writes it".to_owned());
            }
            _ => Tool::Naga { program: None, from: Language::Spv, to },
        };
        let reader = writer.reader().filter(|_| self.is_judged || to.has_reader());
        if reader.is_none() && self.is_judged {
            return Err(format!("nothing can check a bridge to {to}, so only `none` can follow"));
        }
        self.push(phase, Role::Bridge, writer, None);
        reader.into_iter().for_each(|reader| self.push(phase, Role::Check, reader, None));
        Ok(())
    }

    /// Adds a step, whose successor reads `wanted`.
    fn step(&mut self, phase: Phase, step: &Step, wanted: Option<Language>) -> Result<(), String> {
        let tool = step.tool();
        let (from, to) = (tool.input(), tool.output());
        let last = self.hops.iter().rfind(|hop| hop.role == Role::Step);
        if from != Language::Spv && last.is_none_or(|hop| hop.tool.output() != from) {
            self.bridge(phase, from)?;
        }
        self.push(phase, Role::Step, tool.clone(), step.own());
        if let Some(line) = step.own().and_then(|own| own.validate.clone()) {
            let validator = Tool::Command { line, input: to, output: Language::Opaque };
            self.push(phase, Role::Validate, validator, step.own());
        }
        let is_needed = self.is_judged || wanted.is_some_and(|it| it != to);
        let is_round_trip = !matches!(tool, Tool::Command { .. }) && wanted.is_none();
        match tool.reader().filter(|_| to.has_reader()) {
            Some(reader @ Tool::Naga { .. }) if matches!(tool, Tool::Naga { .. }) => {
                self.push(phase, Role::Reread, reader, step.own());
            }
            Some(reader) if is_needed || is_round_trip => {
                self.push(phase, Role::Return, reader, None)
            }
            None if to != Language::Spv && wanted.is_some_and(|it| it != to) => {
                return Err(format!(
                    "nothing leads back from the {to} of `{step}`; `none` can follow it"
                ));
            }
            _ => {}
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Driver;
    use Language::*;

    fn route(steps: &[(Language, Language)], executor: Executor) -> String {
        let step = |&(from, to)| {
            let tool = Tool::command("cc {in} {out}".parse().unwrap(), from, to);
            Step::Own(Arc::new(OwnStep::new("cc", tool)))
        };
        let hop = |hop: &Hop| format!("{:?}>{}", hop.role, hop.tool.output().key());
        let route = Target::new(steps.iter().map(step).collect(), executor).route();
        route.map_or_else(|why| why, |hops| hops.iter().map(hop).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn bridges_stand_only_where_languages_differ() {
        use Executor::{Interp, None};
        assert_eq!(route(&[(Spv, Spv)], Interp), "Step>spv");
        assert_eq!(route(&[(Wgsl, Msl)], None), "Bridge>wgsl Check>spv Step>msl");
        assert_eq!(route(&[(Spv, Msl), (Msl, Opaque)], None), "Step>msl Step>opaque");
        assert_eq!(route(&[(Spv, Wgsl), (Wgsl, Spv)], Interp), "Step>wgsl Return>spv Step>spv");
        assert_eq!(
            route(&[(Spv, Wgsl), (Glsl, Glsl)], None),
            "Step>wgsl Return>spv Bridge>glsl Check>spv Step>glsl"
        );
        assert_eq!(route(&[(Hlsl, Spv)], Interp), "Bridge>hlsl Check>spv Step>spv");
        assert_eq!(route(&[], Executor::Dawn(Driver::Any)), "Bridge>wgsl Check>spv");
        assert!(route(&[(Spv, Msl)], Interp).starts_with("nothing leads back from the MSL"));
        assert!(route(&[(Msl, Spv)], Interp).starts_with("nothing can check a bridge to MSL"));
        assert!(route(&[(Opaque, Spv)], None).contains("must follow one that writes it"));
    }
}
