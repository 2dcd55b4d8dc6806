//! `SHADER`, `VIRTUAL_FILE` and `ATTACH`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::words::Position;
use super::{Named, Reader};
use crate::amber::keywords::STAGES;
use crate::load::compilation::Compiled;
use crate::load::{self, Problem};
use crate::reflect::partner;
use crate::{Shader, ShaderId, Stage, wgsl};
use isoshade_source::syntax::parse_large;
use isoshade_source::{Options, check};
use isoshade_spirv::{Binary, Decoration, Definitions, Op, Version, text};

/// The most shaders in a script. Each may take a run of glslang.
const MAX_SHADERS: usize = 1024;

/// A module takes about this many times the memory of its text while it is read.
const MODULE_COST: usize = 4;

/// One way in which a shader is attached.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Use<'t> {
    shader: usize,
    stage: Stage,
    entry: &'t str,
    /// The bits of each specialisation constant, by its `SpecId`.
    constants: BTreeMap<u32, u32>,
}

/// What a script has said of its shaders.
#[derive(Default)]
pub struct Shaders<'t> {
    /// The text of each virtual file, and where it starts.
    files: Vec<(&'t str, Position)>,
    /// The shaders that have been attached, as they were declared.
    originals: FxHashMap<usize, Shader>,
    /// Those of the type `multi`.
    stageless: FxHashSet<usize>,
    uses: FxHashMap<Use<'t>, ShaderId>,
}

#[derive(Clone, Copy)]
enum Language {
    Glsl,
    Assembly,
    Hex,
    Binary,
}

impl Reader<'_> {
    pub(super) fn virtual_file(&mut self) -> Result<(), Problem> {
        self.new_name(Named::File, self.shaders.files.len())?;
        self.shaders.files.push(self.words.body()?);
        Ok(())
    }

    pub(super) fn shader(&mut self) -> Result<(), Problem> {
        let (index, is_multi) = (self.scene.shaders.len(), self.words.accept("multi"));
        let stage = if is_multi { Stage::Vertex } else { self.words.keyword(STAGES)? };
        self.shaders.stageless.extend(is_multi.then_some(index));
        let name = self.new_name(Named::Shader, index)?;
        if stage == Stage::Vertex && self.words.accept("PASSTHROUGH") {
            return self.add_shader(Shader { name, ..partner::passthrough() }).map(drop);
        }
        if self.words.accept("WGSL") {
            let shader = self.wgsl(stage)?;
            return self.add_shader(Shader { name, ..shader }).map(drop);
        }
        let language = self.words.keyword(&[
            ("GLSL", Language::Glsl),
            ("SPIRV-ASM", Language::Assembly),
            ("SPIRV-HEX", Language::Hex),
            ("SPIRV-BIN", Language::Binary),
        ])?;
        let version = self.target_version()?;
        let (source, start) = if self.words.accept("FILE") {
            (Cow::Owned(self.file()?), None)
        } else {
            let (source, start) = match self.words.accept("VIRTUAL_FILE") {
                true => self.known_name(Named::File).map(|file| self.shaders.files[file])?,
                false => self.words.body()?,
            };
            (Cow::Borrowed(source.as_bytes()), Some(start))
        };
        self.spend(source.len() * MODULE_COST)?;
        let binary = compile(language, &source, stage, version, &mut self.compiled);
        let binary = binary.map_err(|problem| match (start, problem) {
            (Some(start), problem) => problem.after_lines(self.words.lines_before(start)),
            (None, problem @ Problem::Invalid { .. }) => {
                self.words.error(format!("in this file, {problem}"))
            }
            (None, problem) => problem,
        })?;
        let is_partner = name.starts_with(partner::NAME_PREFIX);
        self.add_shader(Shader {
            name,
            stage,
            entry: "main".to_owned(),
            binary,
            source: None,
            is_partner,
        })
        .map(drop)
    }

    /// What follows `WGSL`, which is isoshade's own.
    fn wgsl(&mut self, stage: Stage) -> Result<Shader, Problem> {
        let is_invalid = self.words.accept("INVALID");
        let entry = if self.words.accept("ENTRY_POINT") { self.words.name()? } else { "main" };
        let mut overrides = Vec::new();
        while self.words.accept("OVERRIDE") {
            overrides.push((self.words.name()?, self.words.number::<f64>()?));
        }
        let printing = self.words.accept("PRINTED").then(|| self.printing()).transpose()?;
        let is_quoted = self.words.accept("QUOTED");
        let (body, start) = self.words.body()?;
        self.spend(body.len() * MODULE_COST)?;
        let unquoted = is_quoted.then(|| {
            serde_json::Deserializer::from_str(body)
                .into_iter::<String>()
                .collect::<Result<String, _>>()
        });
        let unquoted = unquoted.transpose().map_err(|it| {
            self.words.error(format!("this shader is not made of JSON strings: {it}"))
        })?;
        let text = unquoted.as_deref().unwrap_or(body);
        let read = || {
            if is_invalid {
                return wgsl::invalid_shader(text)
                    .ok_or(Problem::invalid("this INVALID shader has no error"));
            }
            let problem = |error: Box<_>| wgsl::problem(text, &error);
            let options =
                Options { overrides: &overrides, has_large_stack: true, ..Options::default() };
            let program =
                parse_large(text).and_then(|tree| check(&tree, options)).map_err(problem)?;
            let found = program
                .entry_points
                .iter()
                .find(|it| *it.name == *entry && wgsl::stage(it) == stage);
            let lacking = || Problem::invalid(format!("there is no {stage} entry point `{entry}`"));
            wgsl::shader(text, &program, found.ok_or_else(lacking)?).map_err(problem)
        };
        let mut shader = wgsl::on_large_stack(read)?
            .map_err(|it| it.after_lines(self.words.lines_before(start)))?;
        shader.source.iter_mut().for_each(|it| it.printing = printing);
        Ok(shader)
    }

    /// What follows `PRINTED`.
    fn printing(&mut self) -> Result<crate::Printing, Problem> {
        let language = self
            .words
            .keyword(&[("GLSL", crate::Language::Glsl), ("HLSL", crate::Language::Hlsl)])?;
        self.words.expect("STYLE")?;
        Ok(crate::Printing { language, style: crate::Style(self.words.number::<u32>()? as u16) })
    }

    pub(super) fn add_shader(&mut self, shader: Shader) -> Result<ShaderId, Problem> {
        if self.scene.shaders.len() == MAX_SHADERS {
            return Err(self
                .words
                .error(format!("the script has more than the limit of {MAX_SHADERS} shaders")));
        }
        self.scene.shaders.push(shader);
        Ok(ShaderId(self.scene.shaders.len() - 1))
    }

    fn target_version(&mut self) -> Result<Option<Version>, Problem> {
        if !self.words.accept("TARGET_ENV") {
            return Ok(None);
        }
        Ok(Some(match self.words.string()? {
            "vulkan1.0" => Version::V1_0,
            "vulkan1.1" => Version::V1_3,
            "vulkan1.1spv1.4" => Version::V1_4,
            "vulkan1.2" => Version::V1_5,
            "vulkan1.3" | "vulkan1.4" => Version::V1_6,
            word => (word.strip_prefix("spv").and_then(|version| version.parse().ok()))
                .ok_or_else(|| self.words.unexpected(word, "an environment such as spv1.3"))?,
        }))
    }

    /// A scene's shader is one entry point with its constants. The first use of a script's shader
    /// keeps its place and its name, and any other is a copy.
    pub(super) fn attach(&mut self) -> Result<ShaderId, Problem> {
        let shader = self.known_name(Named::Shader)?;
        let stage = match self.words.accept("TYPE") {
            true => self.words.keyword(STAGES)?,
            false if self.shaders.stageless.contains(&shader) => {
                return Err(self.words.error("a `multi` shader needs a TYPE"));
            }
            false => self.scene.shaders[shader].stage,
        };
        let entry = if self.words.accept("ENTRY_POINT") { self.words.name()? } else { "main" };
        let mut used = Use { shader, stage, entry, constants: BTreeMap::new() };
        while let Some(id) = self.words.optional("SPECIALIZE")? {
            self.words.expect("AS")?;
            let bits = match self.words.keyword(&[
                ("int32", false),
                ("uint32", false),
                ("float", true),
            ])? {
                true => (self.words.number::<f64>()? as f32).to_bits(),
                false => self.words.number::<i128>()? as u32,
            };
            used.constants.insert(id, bits);
        }
        if let Some(&id) = self.shaders.uses.get(&used) {
            return Ok(id);
        }
        let is_first = !self.shaders.originals.contains_key(&shader);
        let original = self
            .shaders
            .originals
            .entry(shader)
            .or_insert_with(|| self.scene.shaders[shader].clone());
        let mut copy = Shader { stage, entry: entry.to_owned(), ..original.clone() };
        self.spend(size_of_val(copy.binary.words()) * MODULE_COST)?;
        if !used.constants.is_empty() {
            copy.binary = self.specialised(&copy.binary, &used.constants)?;
        }
        let id = if is_first {
            self.scene.shaders[shader] = copy;
            ShaderId(shader)
        } else {
            // `finish` gives it a name of its own.
            self.add_shader(copy)?
        };
        self.shaders.uses.insert(used, id);
        Ok(id)
    }

    /// `binary` with `constants` as its defaults, which every executor obeys.
    fn specialised(
        &self,
        binary: &Binary,
        constants: &BTreeMap<u32, u32>,
    ) -> Result<Binary, Problem> {
        let original = binary.decode()?;
        let (defs, mut module) = (Definitions::of(&original), original.clone());
        for inst in &mut module.instructions {
            let spec_id = inst.id.and_then(|id| defs.decoration(id, Decoration::SpecId));
            let Some(&bits) = spec_id.and_then(|id| constants.get(&id)) else { continue };
            let width = inst.ty.and_then(|ty| defs.components(ty)).map(|(scalar, _)| scalar.bits());
            let is_boolean = matches!(inst.op, Op::SpecConstantTrue | Op::SpecConstantFalse);
            if !is_boolean && (inst.op, width) != (Op::SpecConstant, Some(32)) {
                return Err(self.words.error("Amber can specialise only constants of 32 bits"));
            }
            inst.specialise(bits.into());
        }
        Ok(module.encode())
    }
}

/// Amber's default version is 1.0. The CTS chooses one outside the script, so a shader that does not
/// state it gets what it asks for.
fn compile(
    language: Language,
    source: &[u8],
    stage: Stage,
    version: Option<Version>,
    compiled: &mut Vec<Compiled>,
) -> Result<Binary, Problem> {
    let text = || load::with_line_feeds(load::decode(source));
    match language {
        Language::Glsl => {
            let text = text();
            let usual =
                if text.contains("GL_KHR_shader_subgroup") { Version::V1_3 } else { Version::V1_0 };
            let made = load::glsl::compile(&text, stage, version.unwrap_or(usual))?;
            let binary = made.modules[0].clone();
            compiled.push(made);
            Ok(binary)
        }
        Language::Assembly => {
            let text = text();
            let usual = (!text.contains("; Version:")).then_some(Version::V1_0);
            Ok(text::assemble(&text, version.or(usual))?.encode())
        }
        Language::Hex => {
            let byte = |word: &str| u8::from_str_radix(word.trim_start_matches("0x"), 16);
            let bytes: Result<Vec<_>, _> = text().split_whitespace().map(byte).collect();
            Ok(Binary::from_bytes(
                &bytes.map_err(|_| Problem::invalid("expected bytes in hexadecimal"))?,
            )?)
        }
        Language::Binary => Ok(Binary::from_bytes(source)?),
    }
}
