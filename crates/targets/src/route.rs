//! The way of a shader through a target: its steps, with bridges where languages do not match.
//!
//! Whatever text is written on the way is read back into SPIR-V, so that the judge can say which
//! compiler changed the shader's meaning.

use std::sync::Arc;

use isoshade_scene::{Api, Language, Scene, Shader, Text};

use crate::compiler::{self, UserCommand};
use crate::{Compiler, Hop, Part, Role, Step, StepSettings, Target, Work};

impl Target {
    /// The compilers of its hops, and those inside its executor, each with the name that it is blamed as.
    pub fn compilers(&self) -> impl Iterator<Item = (String, Arc<dyn Compiler>)> {
        let hops = self.route().unwrap_or_default().into_iter().map(|it| (it.name, it.compiler));
        hops.chain(self.executor.inner_steps().into_iter().map(|it| (it.name, it.compiler)))
    }

    /// The hops of a shader in order, or why there is no way.
    pub fn route(&self) -> Result<Vec<Hop>, String> {
        let is_judged = self.executor.work() != Work::Nothing;
        let mut route = Route { hops: Vec::new(), language: self.language, is_judged };
        for (index, step) in self.steps.iter().enumerate() {
            let later = self.steps.get(index + 1).map(|it| it.compiler.input());
            let reader = step.compiler.reading(self.language).filter(|_| index == 0);
            let step = reader.map_or_else(|| step.clone(), |it| step.with(it));
            route.step(Part::Step(index), &step, later.or(self.executor.input()))?;
        }
        // An executor takes a whole scene of modules, and is its own bridge.
        if let Some(language) =
            self.executor.input().filter(|&it| it != Language::Spv && !self.hands_text_on())
        {
            route.bridge(Part::Executor, language, self.executor.is_reference())?;
        }
        Ok(route.hops)
    }

    /// Whether `scene` is of a kind that each part takes at all.
    pub fn suits(&self, scene: &Scene) -> bool {
        self.executor.suits(scene) && self.steps.iter().all(|it| it.compiler.suits(scene))
    }

    /// Whether the executor gets text: the shader's own, or what the last step has written of that.
    /// One that is the reference for its language gets whatever the last step has written in it.
    pub fn hands_text_on(&self) -> bool {
        let Some(last) = self.steps.last().map(|it| it.compiler.output()) else {
            return self.language != Language::Spv;
        };
        let is_own = self.language != Language::Spv && last == self.language;
        Some(last) == self.executor.input() && (is_own || self.executor.is_reference())
    }

    /// The text of `shader` that the first part gets, if it gets any; or what is not printed.
    pub fn delivered(&self, shader: &Shader) -> Option<Result<Text, String>> {
        let mut source = shader.source.clone().filter(|_| self.language != Language::Spv)?;
        if source.has_external_texture() {
            // A compiler binds it as several planes and a buffer, which no scene has.
            return Some(Err("an external texture".to_owned()));
        }
        let Some(Step { compiler, .. }) = self.steps.first() else {
            return Some(source.delivered(self.executor.api()));
        };
        source
            .printing
            .iter_mut()
            .for_each(|it| it.style = it.style.without(compiler.lacked_idioms()));
        Some(source.delivered(Api::Vulkan))
    }
}

/// Whether `reader` is one of HLSL that is not installed. That language can be written with no tool at all, so
/// it is read back only where something is there to do so, or needs the result.
fn is_optional_and_missing(reader: &dyn Compiler) -> bool {
    reader.input() == Language::Hlsl && reader.files().is_empty()
}

struct Route {
    hops: Vec<Hop>,
    /// What the last step has written.
    language: Language,
    is_judged: bool,
}

impl Route {
    fn push_bridge(&mut self, part: Part, role: Role, compiler: Arc<dyn Compiler>) {
        let name = compiler.name().to_owned();
        self.hops.push(Hop { part, role, name, compiler, settings: Arc::default() });
    }

    /// Adds the bridge to a part. It needs no check if that part `is_reference`.
    fn bridge(&mut self, part: Part, to: Language, is_reference: bool) -> Result<(), String> {
        let writer = compiler::writer_of(to)
            .ok_or("a step that reads `opaque` must follow one that writes it")?;
        let reader = match writer.reader() {
            Some(reader) if is_optional_and_missing(&*reader) => {
                compiler::spare_reader_of(to).filter(|_| self.is_judged)
            }
            reader => reader,
        };
        if reader.is_none() && self.is_judged && !is_reference {
            return Err(format!("nothing can check a bridge to {to}, so only `none` can follow"));
        }
        self.push_bridge(part, Role::Bridge, writer);
        reader.into_iter().for_each(|reader| self.push_bridge(part, Role::Check, reader));
        Ok(())
    }

    /// Adds a step, whose successor reads `wanted`.
    fn step(&mut self, part: Part, step: &Step, wanted: Option<Language>) -> Result<(), String> {
        let Step { name, compiler, settings, .. } = step;
        let (from, to) = (compiler.input(), compiler.output());
        if ![Language::Spv, self.language].contains(&from) {
            self.bridge(part, from, false)?;
        }
        self.language = to;
        let writes = |it: &Hop| it.compiler.output() == from && it.compiler.input() != from;
        let adapted = compiler.after_writer().filter(|_| self.hops.iter().any(writes));
        let (name, settings) = (name.clone(), settings.clone());
        let compiler = adapted.unwrap_or_else(|| compiler.clone());
        let own = Hop { part, role: Role::Step, name, compiler, settings };
        self.hops.push(own);
        if let Some(line) = step.settings.validate.clone() {
            let conditions = step.settings.conditions.clone();
            self.hops.push(Hop {
                part,
                role: Role::Validate,
                name: format!("{}'s validator", step.name),
                compiler: Arc::new(UserCommand::new(line, to, Language::Opaque)),
                settings: Arc::new(StepSettings { conditions, ..Default::default() }),
            });
        }

        let role = if wanted == Some(to) { Role::Check } else { Role::Return };
        // The text of a user's command that nothing runs is left to the user's validator.
        let is_needed = self.is_judged
            || wanted.map_or(step.compiler.command_line().is_none(), |wanted| wanted != to);
        let is_passed_on = wanted.is_some_and(|it| it != to);
        match step.compiler.reader() {
            Some(reader) if !is_passed_on && is_optional_and_missing(&*reader) => {}
            Some(reader) if is_needed => self.push_bridge(part, role, reader),
            None if to != Language::Spv && is_passed_on => {
                return Err(format!(
                    "nothing leads back from the {to} of `{step}`; {} can follow it",
                    if to == Language::Msl { "`metal-cpu` or `none`" } else { "`none`" }
                ));
            }
            _ => {}
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use Language::*;

    use super::*;
    use crate::Catalogue;

    fn route(source: Language, steps: &[(Language, Language)], executor: &str) -> String {
        let line = || "cc {in} {out}".parse().unwrap();
        let step = |&(from, to)| Step::new(Arc::new(UserCommand::new(line(), from, to)));
        let hop = |hop: &Hop| format!("{:?}>{}", hop.role, hop.compiler.output().key());
        let mut target = Catalogue::default().target(executor, None).unwrap();
        target.steps = steps.iter().map(step).collect();
        let route = Target { language: source, ..target }.route();
        route.map_or_else(|why| why, |hops| hops.iter().map(hop).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn bridges_stand_only_where_languages_differ() {
        for (steps, executor, expected) in [
            (&[(Spv, Spv)][..], "interp", "Step>spv"),
            (&[(Wgsl, Msl)], "none", "Bridge>wgsl Check>spv Step>msl"),
            (&[(Spv, Msl), (Msl, Opaque)], "none", "Step>msl Step>opaque"),
            (&[(Spv, Wgsl), (Wgsl, Spv)], "interp", "Step>wgsl Check>spv Step>spv"),
            (
                &[(Spv, Wgsl), (Glsl, Glsl)],
                "none",
                "Step>wgsl Return>spv Bridge>glsl Check>spv Step>glsl",
            ),
            (&[(Hlsl, Spv)], "interp", "Bridge>hlsl Check>spv Step>spv"),
            (&[(Spv, Hlsl)], "interp", "Step>hlsl Return>spv"),
            (&[(Spv, Msl)], "metal-cpu", "Step>msl"),
            (&[(Spv, Spv)], "metal-cpu", "Step>spv Bridge>msl"),
            (&[], "dawn", "Bridge>wgsl Check>spv"),
        ] {
            assert_eq!(route(Spv, steps, executor), expected);
        }
        assert!(route(Spv, &[(Spv, Msl)], "interp").starts_with("nothing leads back from the MSL"));
        assert!(
            route(Spv, &[(Msl, Spv)], "interp").starts_with("nothing can check a bridge to MSL")
        );
        assert!(route(Spv, &[(Opaque, Spv)], "none").contains("must follow one that writes it"));
    }

    #[test]
    fn source_text_needs_no_bridge_to_a_step_that_reads_it() {
        assert_eq!(route(Wgsl, &[(Wgsl, Spv)], "interp"), "Step>spv");
        assert_eq!(route(Wgsl, &[(Glsl, Spv)], "interp"), "Bridge>glsl Check>spv Step>spv");
    }
}
