//! From the bytes of a file, in any language, to its modules or its script.

use std::path::Path;

use super::front_end::{self, Options};
use super::language::{self, Language};
use super::{LoadError, Place, Problem, files, glsl, pasted, wgsl};
use crate::reflect::given::Given;
use crate::{Scene, amber};
use isoshade_spirv::{Binary, text};

/// What a file holds, as it is.
#[derive(Debug)]
pub enum Content {
    Script(Scene),
    /// Each has a sound structure.
    Modules(Vec<Binary>),
}

impl Content {
    /// Reads a file, through each front end that is configured for it.
    pub fn of_file(path: &Path, given: &Given) -> Result<Self, LoadError> {
        let bytes = files::read(path)?;
        let mut modules = Vec::new();
        for front_end in front_end::for_file(path) {
            let made = match front_end.compile(path) {
                Some(binary) => binary.map(|binary| Self::Modules(vec![binary])),
                None => Self::of_bytes(path, &bytes, front_end.options.clone(), given),
            };
            match made.map_err(|problem| problem.of(path))? {
                Self::Modules(more) => modules.extend(more),
                script => return Ok(script),
            }
        }
        if modules.is_empty() {
            return Self::of_bytes(path, &bytes, Options::default(), given)
                .map_err(|it| it.of(path));
        }
        // A pattern may take in files on which defines have no effect.
        modules.dedup();
        Ok(Self::Modules(modules))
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
            return binary(bytes).map(Self::Modules);
        }
        let decoded = files::decode(bytes);
        let read = |text: &str| Self::of_text(path, &pasted::clean(text), &options, given);
        read(&decoded)
            .or_else(|problem| pasted::plain(&decoded).map_or(Err(problem), |it| read(&it)))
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
        let modules = match language {
            Some(Language::Amber) => {
                return amber::read_in(source, path.parent()).map(Self::Script);
            }
            Some(Language::Binary) => binary(source.as_bytes()),
            Some(Language::Assembly) => assembly(source),
            Some(Language::Listing) => {
                text::read_listing(source).map(|it| vec![it]).map_err(Into::into)
            }
            Some(Language::Wgsl) => wgsl::compile(source, given),
            Some(Language::Glsl(stage)) => {
                glsl::compile_any(source, stage, path.parent(), options.clone()).map(|it| vec![it])
            }
            Some(Language::OtherStage(it)) => Err(Problem::Unsupported(format!("a .{it} shader"))),
            None => Err(Problem::invalid(format!(
                "neither its name nor its content shows what it is; {}",
                language::OTHERS
            ))),
        };
        // A log may quote a shader, and Tint saves logs under the names of its outputs.
        let explain = |problem| {
            if language::is_log(source) { Problem::invalid(language::LOG) } else { problem }
        };
        modules.map(Self::Modules).map_err(explain)
    }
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
