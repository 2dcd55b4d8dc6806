//! The file beside a shader that sets its inputs: ours, or the JSON of a GraphicsFuzz shader job.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value as Json};

use super::language::Language;
use super::{LoadError, Place, Problem, files};
use crate::Number;
use crate::reflect::given::{Given, Setting, Value};

/// What follows a shader's whole name in the name of our file.
const SUFFIX: &str = ".inputs.json";

/// The newest version of the format.
const FORMAT_VERSION: u64 = 1;

/// The frame for which GraphicsFuzz's shaders are written.
const JOB_FRAME: [u32; 2] = [256; 2];

const MAX_FRAME: u32 = 4096;
const MAX_GROUPS: u32 = 65_535;
const MAX_NAMES: usize = 65_536;
const MAX_NAME_BYTES: usize = 1024;

/// A file of inputs.
pub struct Beside {
    pub file: PathBuf,
    pub text: String,
    is_job: bool,
}

impl Beside {
    /// The inputs that it gives.
    pub fn given(&self) -> Result<Given, LoadError> {
        parse(&self.text, self.is_job).map_err(|problem| problem.of(&self.file))
    }
}

/// The file that gives `shader` its inputs.
pub fn find(shader: &Path) -> Result<Option<Beside>, LoadError> {
    let mut ours = shader.as_os_str().to_owned();
    ours.push(SUFFIX);
    for (file, is_job) in [(ours.into(), false), (job_of(shader), true)] {
        if !file.is_file() {
            continue;
        }
        let text = files::decode(&files::read(&file)?).into_owned();
        // Engines keep other things in files of this name.
        if !is_job || looks_like_a_job(&text) {
            return Ok(Some(Beside { file, text, is_job }));
        }
    }
    Ok(None)
}

/// The shaders to which `path` belongs, if it is a file of inputs.
pub fn shaders_of(path: &Path) -> Vec<PathBuf> {
    let mut shaders = match path.to_str().and_then(|name| name.strip_suffix(SUFFIX)) {
        Some(shader) => vec![shader.into()],
        None if path.extension().is_some_and(|it| it == "json") => {
            ["vert", "frag", "comp"].map(|stage| path.with_extension(stage)).into()
        }
        None => Vec::new(),
    };
    shaders.retain(|shader| shader.is_file());
    shaders
}

/// `a.json` for `a.frag`, and for what was made of that, such as `a.frag.spv`.
fn job_of(shader: &Path) -> PathBuf {
    let inner = shader.with_extension("");
    let is_derived = matches!(Language::of_name(&inner), Some(Language::Glsl(_)));
    if is_derived { &inner } else { shader }.with_extension("json")
}

fn looks_like_a_job(text: &str) -> bool {
    let marks = ["\"glUniform", "\"func\"", "\"$compute\"", "\"$framebuffer\""];
    marks.iter().any(|mark| text.contains(mark)) || matches!(text.trim(), "" | "{}")
}

/// Reads either kind of file. They differ only in the size of the frame that they imply.
pub fn parse(text: &str, is_job: bool) -> Result<Given, Problem> {
    let entries: Map<String, Json> = serde_json::from_str(text).map_err(|error| {
        let (line, column, message) = (error.line(), error.column(), error.to_string());
        let cause = message.trim_end_matches(&format!(" at line {line} column {column}"));
        Problem::Invalid { place: Place::Line(line, Some(column)), cause: cause.to_owned() }
    })?;
    if let Some(version) = entries.get("format_version").filter(|it| **it != FORMAT_VERSION) {
        let cause =
            format!("its format_version is {version}; this isoshade reads {FORMAT_VERSION}");
        return Err(Problem::invalid(cause));
    }
    let mut given = Given { frame: is_job.then_some(JOB_FRAME), ..Given::default() };
    for (key, json) in &entries {
        match key.as_str() {
            "format_version" | "$schema" | "$comment" | "$grid" => Ok(()),
            "$framebuffer" => framebuffer(&mut given, json),
            "$compute" => compute(&mut given, json),
            _ if !key.starts_with('$') => entry(&mut given, key.clone(), json),
            _ if is_job => Ok(()),
            _ => Err("expected `$framebuffer`, `$compute` or the name of an input".to_owned()),
        }
        .map_err(|cause| Problem::invalid(format!("in `{key}`: {cause}")))?;
    }
    Ok(given)
}

fn typed<'j, T: Deserialize<'j>>(json: &'j Json) -> Result<T, String> {
    T::deserialize(json).map_err(|error| error.to_string())
}

fn within<const N: usize>(sizes: [u32; N], limit: u32) -> Result<[u32; N], String> {
    match sizes.iter().find(|size| !(1..=limit).contains(size)) {
        Some(size) => Err(format!("{size} is not from 1 to the limit of {limit}")),
        None => Ok(sizes),
    }
}

fn framebuffer(given: &mut Given, json: &Json) -> Result<(), String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, expecting = "`width` and `height`")]
    struct Framebuffer {
        width: u32,
        height: u32,
    }
    let Framebuffer { width, height } = typed(json)?;
    given.frame = Some(within([width, height], MAX_FRAME)?);
    Ok(())
}

fn compute(given: &mut Given, json: &Json) -> Result<(), String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, expecting = "`num_groups` and `buffer`")]
    struct Compute {
        num_groups: Option<[u32; 3]>,
        buffer: Option<Buffer>,
    }
    #[derive(Deserialize)]
    struct Buffer {
        binding: u32,
        fields: Vec<Field>,
    }
    /// Its `type` is the shader's to say.
    #[derive(Deserialize)]
    struct Field {
        data: Json,
    }
    let Compute { num_groups, buffer } = typed(json)?;
    given.groups = num_groups.map(|groups| within(groups, MAX_GROUPS)).transpose()?;
    if let Some(Buffer { binding, fields }) = buffer {
        let data = numbers(&fields.into_iter().map(|field| field.data).collect())?;
        given.settings.push(Setting::new(format!("storage_0_{binding}"), Value::Start(data)));
    }
    Ok(())
}

fn entry(given: &mut Given, name: String, json: &Json) -> Result<(), String> {
    if given.settings.len() >= MAX_NAMES {
        return Err(format!("there are more names than the limit of {MAX_NAMES}"));
    }
    if name.len() > MAX_NAME_BYTES {
        return Err(format!("a name is longer than the limit of {MAX_NAME_BYTES} bytes"));
    }
    let setting = match json {
        Json::Object(call) if call.get("func").is_some_and(Json::is_string) => uniform(name, json)?,
        Json::Object(members) => {
            let each = |(member, json)| entry(given, format!("{name}.{member}"), json);
            return members.iter().try_for_each(each);
        }
        Json::Array(elements) if elements.iter().any(Json::is_object) => {
            let each = |(index, json)| entry(given, format!("{name}[{index}]"), json);
            return elements.iter().enumerate().try_for_each(each);
        }
        Json::Array(_) => Setting::new(name, Value::List(numbers(json)?)),
        _ => Setting::new(name, Value::Fill(number(json)?)),
    };
    given.settings.push(setting);
    Ok(())
}

/// An entry as GraphicsFuzz writes it.
fn uniform(name: String, json: &Json) -> Result<Setting, String> {
    #[derive(Deserialize)]
    struct Uniform {
        func: String,
        args: Option<Json>,
        texture: Option<String>,
        binding: Option<u32>,
        push_constant: Option<bool>,
    }
    let Uniform { func, args, texture, binding, push_constant } = typed(json)?;
    let (kind, value) = match (args, texture.as_deref()) {
        (Some(args), _) if func.starts_with("glUniform") => {
            ("uniform", Value::Start(numbers(&args)?))
        }
        (_, Some("DEFAULT")) => ("texture", Value::DefaultTexture),
        _ => return Err("expected a `glUniform` with `args`, or the `texture` DEFAULT".to_owned()),
    };
    let pushed = push_constant.filter(|&it| it).map(|_| "push_constants".to_owned());
    let resource = pushed.or(binding.map(|binding| format!("{kind}_0_{binding}")));
    Ok(Setting { resource, is_optional: true, ..Setting::new(name, value) })
}

/// The numbers in lists of any depth.
fn numbers(json: &Json) -> Result<Vec<Number>, String> {
    let (mut all, mut pending) = (Vec::new(), vec![json]);
    while let Some(json) = pending.pop() {
        match json {
            Json::Array(list) => pending.extend(list.iter().rev()),
            _ => all.push(number(json)?),
        }
    }
    Ok(all)
}

fn number(json: &Json) -> Result<Number, String> {
    let whole = json.as_number().and_then(|it| it.as_i128()).or(json.as_bool().map(i128::from));
    (whole.map(Number::Integer).or(json.as_f64().map(Number::Float)))
        .ok_or_else(|| format!("expected a number, found {:.40}", json.to_string()))
}
