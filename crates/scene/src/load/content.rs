//! From the bytes of a file, in any language, to its modules or its script.

use std::path::Path;

use super::compilation::Compiled;
use super::front_end::{self, Options};
use super::language::{self, Language};
use super::{LoadError, Place, Problem, files, glsl, hlsl, pasted, shader_test, wgsl};
use crate::reflect::given::Given;
use crate::{Scene, Shader, amber};
use isoshade_spirv::{Binary, text};

/// What a file holds, as it is.
#[derive(Debug)]
pub struct Content {
    pub form: Form,
    /// Those of its modules that front ends have made, and that its author did not write.
    pub compiled: Vec<Compiled>,
}

#[derive(Debug)]
pub enum Form {
    Script(Scene),
    /// Each has a sound structure.
    Modules(Vec<Binary>),
    /// The entry points of source text that isoshade reads itself.
    Shaders(Vec<Shader>),
}

impl Content {
    fn written(modules: Vec<Binary>) -> Self {
        Self { form: Form::Modules(modules), compiled: Vec::new() }
    }

    fn compiled(compiled: Compiled) -> Self {
        Self { form: Form::Modules(compiled.modules.clone()), compiled: vec![compiled] }
    }

    /// Reads a file, through each front end that is configured for it.
    pub fn of_file(path: &Path, given: &Given) -> Result<Self, LoadError> {
        Self::of_copy(path, path, given)
    }

    /// Reads the file at `copy` as if it were at `path`.
    pub fn of_copy(path: &Path, copy: &Path, given: &Given) -> Result<Self, LoadError> {
        let bytes = files::read(copy)?;
        let (mut modules, mut compiled) = (Vec::new(), Vec::new());
        for front_end in front_end::for_file(path) {
            let made = match front_end.compile(path, copy, &bytes) {
                Some(made) => made.map(Self::compiled),
                None => Self::of_bytes(path, &bytes, front_end.options.clone(), given),
            };
            let made = made.map_err(|problem| problem.of(path))?;
            let Form::Modules(more) = made.form else { return Ok(made) };
            modules.extend(more);
            compiled.extend(made.compiled);
        }
        if modules.is_empty() {
            return Self::of_bytes(path, &bytes, Options::default(), given)
                .map_err(|it| it.of(path));
        }
        // A pattern may take in files on which defines have no effect.
        modules.dedup();
        Ok(Self { form: Form::Modules(modules), compiled })
    }

    /// Reads the contents of a file named `path`.
    pub fn of_bytes(
        path: &Path,
        bytes: &[u8],
        options: Options,
        given: &Given,
    ) -> Result<Self, Problem> {
        if bytes.is_empty() {
            let cause = "the file is empty".to_owned();
            return Err(Problem::Invalid { place: Place::Byte(0), cause });
        }
        if Binary::has_magic(bytes) {
            return binary(bytes).map(Self::written);
        }
        // A compiler gets valid WGSL byte for byte.
        if Language::of_name(path) == Some(Language::Wgsl)
            && let Ok(source) = str::from_utf8(bytes)
            && let Ok(content) = Self::of_text(path, source, &options, given)
        {
            return Ok(content);
        }
        let decoded = pasted::with_line_feeds(files::decode(bytes));
        let read = |text: &str| Self::of_text(path, &pasted::clean(text), &options, given);
        read(&decoded).or_else(|problem| match pasted::plain(&decoded) {
            Some(plain) if is_of_the_text(&problem) => read(&plain),
            _ => Err(problem),
        })
    }

    fn of_text(
        path: &Path,
        source: &str,
        options: &Options,
        given: &Given,
    ) -> Result<Self, Problem> {
        let language = match Language::of_name(path) {
            // The forms of SPIR-V go by each other's names.
            Some(named @ (Language::Binary | Language::Assembly | Language::Listing)) => {
                let is_form = |it: &Language| matches!(it, Language::Assembly | Language::Listing);
                Language::of_text(source).filter(is_form).or(Some(named))
            }
            named => named.or_else(|| Language::of_text(source)),
        };
        let content = match language {
            _ if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("hlsl")) => {
                hlsl::compile(source, path.parent(), options.clone()).map(Self::compiled)
            }
            Some(Language::Amber) => {
                let (scene, compiled) = amber::read_in(source, path.parent())?;
                return Ok(Self { form: Form::Script(scene), compiled });
            }
            Some(Language::Binary) => binary(source.as_bytes()).map(Self::written),
            Some(Language::Assembly) => assembly(source).map(Self::written),
            Some(Language::Listing) => {
                text::read_listing(source).map(|it| Self::written(vec![it])).map_err(Into::into)
            }
            Some(Language::Wgsl) => wgsl::shaders(source, given)
                .map(|all| Self { form: Form::Shaders(all), compiled: Vec::new() }),
            Some(Language::Glsl(stage)) => {
                glsl::compile_any(source, stage, path.parent(), options.clone()).map(Self::compiled)
            }
            Some(Language::ShaderTest) => {
                shader_test::compile(source, path.parent(), options).map(|compiled| Self {
                    form: Form::Modules(
                        compiled.iter().flat_map(|it| it.modules.clone()).collect(),
                    ),
                    compiled,
                })
            }
            None => Err(Problem::invalid(format!(
                "neither its name nor its content shows what it is; {}",
                language::OTHERS
            ))),
        };
        // A log may quote a shader, and Tint saves logs under the names of its outputs.
        content.map_err(|problem| match problem {
            Problem::FrontEnd(_) | Problem::Stopped => problem,
            _ if language::is_log(source) => Problem::invalid(language::LOG),
            _ => problem,
        })
    }
}

fn is_of_the_text(problem: &Problem) -> bool {
    matches!(problem, Problem::Invalid { .. } | Problem::Unsupported(_))
}

fn binary(bytes: &[u8]) -> Result<Vec<Binary>, Problem> {
    let binary = Binary::from_bytes(bytes)?;
    binary.decode()?;
    Ok(vec![binary])
}

fn assembly(source: &str) -> Result<Vec<Binary>, Problem> {
    let assemble = |(part, lines_before)| match text::assemble(part, None) {
        Ok(module) => Ok(module.encode()),
        Err(error) => Err(Problem::from(error).after_lines(lines_before)),
    };
    pasted::modules(source).into_iter().map(assemble).collect()
}
