//! Shaders whose source is WGSL. Their modules say what the text means.

pub use isoshade_source::leave_workgroup_memory_unset;
use isoshade_source::syntax::{Handle, Tree, parse};
use isoshade_source::{EntryPoint, Error, ErrorKind, Options, Program, Result, check, lower};
use isoshade_spirv::text::TextError;

use crate::load::Problem;
use crate::{Language, Override, ResourceId, Scene, Shader, Slot, Stage, Text};

/// What stands for the module of a text that has none.
const EMPTY: &str = "@compute @workgroup_size(1) fn main() {}";

/// The shader of an entry point of `program`, which was read from `text`.
pub fn shader(text: &str, program: &Program, entry: &EntryPoint) -> Result<Shader> {
    let (stage, binary) = (stage(entry), lower(program, entry)?.module.encode());
    let given = |it: &isoshade_source::Override| {
        Some(Override { name: it.name.to_string(), id: it.id, value: it.given? })
    };
    let overrides = program.overrides.iter().filter_map(given).collect();
    let least_sizes = program
        .buffers(entry)
        .map(|((set, binding), bytes)| (Slot { set, binding }, bytes as usize))
        .collect();
    let source = Some(Text {
        overrides,
        least_sizes,
        slots: program.resources(entry).map(|(set, binding)| Slot { set, binding }).collect(),
        ..Text::new(Language::Wgsl, text.into(), &entry.name)
    });
    Ok(Shader {
        name: format!("{stage}_shader"),
        stage,
        entry: entry.name.to_string(),
        binary,
        source,
        is_partner: false,
    })
}

/// The stage of `entry`.
pub fn stage(entry: &EntryPoint) -> Stage {
    match entry.stage {
        isoshade_source::Stage::Vertex => Stage::Vertex,
        isoshade_source::Stage::Fragment => Stage::Fragment,
        isoshade_source::Stage::Compute => Stage::Compute,
    }
}

/// The shader of the first entry point of a text that isoshade has written.
pub fn first_shader(text: &str) -> Result<Shader> {
    let program = check(&parse(text)?, Options::default())?;
    let lacking = || ErrorKind::Invalid.at(Handle::Original(0), "it has no entry point");
    shader(text, &program, program.entry_points.first().ok_or_else(lacking)?)
}

/// The shader that hands `text` to a compiler, which must refuse it; unless it has no such error.
pub fn invalid_shader(text: &str) -> Option<Shader> {
    let error = parse(text).and_then(|it| check(&it, Options::default())).err()?;
    let is_certain =
        matches!(error.kind, ErrorKind::Invalid | ErrorKind::Constant | ErrorKind::Uniformity);
    let empty = first_shader(EMPTY).ok().filter(|_| is_certain)?;
    let source = Some(Text {
        error: Some(error.message),
        ..Text::new(Language::Wgsl, text.into(), &empty.entry)
    });
    Some(Shader { source, ..empty })
}

/// `error` as the problem of `text`.
pub fn problem(text: &str, error: &Error) -> Problem {
    match error.kind {
        ErrorKind::Unsupported => Problem::Unsupported(error.message.clone()),
        _ => TextError::at(text, error.offset(), error.message.clone()).into(),
    }
}

/// Runs the reader on text from outside, which may nest as deeply as its limits allow.
pub fn on_large_stack<T: Send>(read: impl FnOnce() -> T + Send) -> std::result::Result<T, Problem> {
    match isoshade_tools::sheltered(read) {
        Ok(Some(result)) => Ok(result),
        Ok(None) => Err(Problem::Environment("isoshade's reader of WGSL has panicked".to_owned())),
        Err(error) => Err(Problem::Environment(format!("cannot start a thread: {error}"))),
    }
}

impl Text {
    /// The tree of WGSL text.
    pub fn tree(&self) -> Result<Tree> {
        parse(&self.as_str())
    }

    /// The program of `tree`, which is this text's or a form of it, under this text's overrides.
    pub fn program(&self, tree: &Tree) -> Result<Program> {
        check(tree, Options { overrides: &self.override_values(), ..Options::default() })
    }

    /// The value of each override that is given one, by name.
    pub fn override_values(&self) -> Vec<(&str, f64)> {
        self.overrides.iter().map(|it| (&*it.name, it.value)).collect()
    }
}

impl Shader {
    /// This shader with `text` in the place of its source. The entry point, the overrides and the way in which
    /// it is printed stay.
    pub fn with_text(&self, text: &str) -> Result<Self> {
        let overrides = self.source.as_ref().map(Text::override_values).unwrap_or_default();
        let program =
            check(&parse(text)?, Options { overrides: &overrides, ..Options::default() })?;
        let lacking = || ErrorKind::Invalid.at(Handle::Original(0), "its entry point is gone");
        let entry = program
            .entry_points
            .iter()
            .find(|it| *it.name == self.entry && stage(it) == self.stage);
        let mut new = shader(text, &program, entry.ok_or_else(lacking)?)?;
        new.source.iter_mut().zip(&self.source).for_each(|(new, old)| new.printing = old.printing);
        Ok(Self { name: self.name.clone(), ..new })
    }

    /// The fewest bytes that its source lets the buffer at `slot` have. WebGPU counts the padding at a
    /// type's end, of which a module says nothing.
    pub fn least_size(&self, slot: Slot) -> usize {
        let sizes = self.source.iter().flat_map(|it| &it.least_sizes);
        sizes.filter(|it| it.0 == slot).map(|it| it.1).max().unwrap_or(0)
    }

    /// Drops its source, and leaves the module that is best for a compiler of SPIR-V.
    pub(crate) fn drop_source(&mut self) {
        let Some(text) = self.source.take().filter(|it| it.as_str().contains("discard")) else {
            return;
        };
        let lowered = text.tree().and_then(|it| text.program(&it)).ok().and_then(|mut program| {
            program.end_at_discard();
            lower(&program, program.entry_points.iter().find(|it| *it.name == self.entry)?).ok()
        });
        lowered.into_iter().for_each(|it| self.binary = it.module.encode());
    }

    /// The error for which a compiler must refuse its source, if that has one.
    pub fn error(&self) -> Option<&str> {
        self.source.as_ref()?.error.as_deref()
    }
}

impl Scene {
    /// The [form](Text::form) of all the shaders under test, if they have source; or else SPIR-V.
    pub fn language(&self) -> Language {
        let mut each = self
            .shaders
            .iter()
            .filter(|it| !it.is_partner)
            .map(|it| it.source.as_ref().map(Text::form));
        let first = each.next().flatten();
        first.filter(|_| each.all(|it| it == first)).unwrap_or(Language::Spv)
    }

    /// Its shader that a compiler must refuse, if it has one.
    pub fn invalid_shader(&self) -> Option<&Shader> {
        self.shaders.iter().find(|it| it.error().is_some())
    }

    /// The fewest bytes that the source of its shaders lets a buffer have.
    pub fn least_size(&self, buffer: ResourceId) -> usize {
        let each = self.pipelines.iter().flat_map(|pipeline| {
            let slots = pipeline.bindings.iter().filter(|it| it.bound.resource() == Some(buffer));
            slots.flat_map(|it| {
                pipeline.shaders().into_iter().map(|id| self[id].least_size(it.slot))
            })
        });
        each.max().unwrap_or(0)
    }

    /// This scene with nothing but the modules of its shaders.
    pub fn without_sources(mut self) -> Self {
        self.shaders.iter_mut().for_each(|it| it.source = None);
        self
    }
}
