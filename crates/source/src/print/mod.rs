//! From a program to GLSL or HLSL that has its meaning.
//!
//! What WGSL defines and those languages do not is spelt out: the order of evaluation, division by zero,
//! wide shifts, conversions out of range, the zeros in variables, and the layout of buffers. Whatever
//! the text needs is declared at its first use, so nothing that the entry point cannot reach is printed.

mod buffer;
mod builtin;
mod collective;
mod entry;
mod expression;
mod function;
mod looping;
mod operator;
mod place;
mod statement;
mod style;
#[cfg(test)]
mod tests;
mod texture;
mod types;

use rustc_hash::{FxHashMap, FxHashSet};

use self::function::Frame;
pub use self::style::{Idiom, Style};
use crate::{EntryPoint, Feature, Program, Stage};

/// The features of WGSL that are not printed.
pub const LACKS: [Feature; 14] = [
    Feature::DepthTextures,
    Feature::MultisampledTextures,
    Feature::F16,
    Feature::Subgroups,
    Feature::SubgroupId,
    Feature::ClipDistances,
    Feature::DualSourceBlending,
    Feature::LongNumbers,
    Feature::Immediates,
    Feature::BindingArrays,
    Feature::NagaBindingArrays,
    Feature::OpenBindingArrays,
    Feature::FloatAtomics,
    Feature::BufferView,
];

/// The HLSL that declares `isoshade_groups`, the number of workgroups. Direct3D has no such input, so it
/// takes an extension of Slang's or of DXC's.
pub const HLSL_GROUPS: &str = "#ifdef __SLANG__
#define isoshade_groups WorkgroupCount()
#else
[[vk::ext_builtin_input(24)]] static const uint3 isoshade_groups;
#endif
";

/// The deepest nesting of calls, statements and expressions together.
const MAX_DEPTH: usize = 200;

/// The most bytes in one text.
const MAX_BYTES: usize = 4 << 20;

/// A language, for one API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// GLSL 4.50 for Vulkan.
    Vulkan,
    /// GLSL 4.50 for OpenGL.
    OpenGl,
    /// HLSL 2021, with the attributes that place its resources for Vulkan.
    Hlsl,
}

/// The text of one entry point, which is called `main` there.
#[derive(Clone, Debug)]
pub struct Printed {
    pub text: String,
    /// Where OpenGL, which has no groups, finds each resource.
    pub units: Vec<Unit>,
}

/// A binding point of OpenGL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unit {
    pub kind: UnitKind,
    pub index: u32,
    /// The group and the binding of the resource.
    pub resource: (u32, u32),
    /// The same of the sampler that goes with a texture.
    pub sampler: Option<(u32, u32)>,
}

/// The kinds of binding point, each of which OpenGL numbers apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitKind {
    Uniform,
    Storage,
    Texture,
    Image,
}

/// A result, or what the program has that is not printed.
type Result<T> = std::result::Result<T, String>;

/// `entry` in `dialect`, or what it has that is not printed.
pub fn print(
    program: &Program,
    entry: &EntryPoint,
    dialect: Dialect,
    style: Style,
) -> Result<Printed> {
    let mut printer = Printer {
        program,
        dialect,
        style,
        stage: entry.stage,
        directives: Vec::new(),
        declarations: String::new(),
        declared: FxHashMap::default(),
        taken: FxHashSet::default(),
        units: Vec::new(),
        frame: Frame::default(),
        depth: 0,
    };
    printer.entry_point(entry)?;
    let version = (dialect != Dialect::Hlsl).then_some("#version 450\n");
    let directives = printer.directives.iter().map(|it| format!("{}\n", it.trim_end()));
    let text = version.unwrap_or_default().to_owned() + &String::from_iter(directives);
    Ok(Printed { text: text + &printer.declarations, units: printer.units })
}

/// A text being written. Each file of this module adds the methods for one part of it.
struct Printer<'p> {
    program: &'p Program,
    dialect: Dialect,
    style: Style,
    stage: Stage,
    /// The extensions and the macros.
    directives: Vec<String>,
    /// Types, variables and whole functions, each after what it needs.
    declarations: String,
    /// The name of each of those, by a key that starts with its kind.
    declared: FxHashMap<String, String>,
    taken: FxHashSet<String>,
    units: Vec<Unit>,
    frame: Frame,
    depth: usize,
}

impl Printer<'_> {
    fn is_hlsl(&self) -> bool {
        self.dialect == Dialect::Hlsl
    }

    /// The first in GLSL, and the second in HLSL.
    fn either<T>(&self, glsl: T, hlsl: T) -> T {
        if self.is_hlsl() { hlsl } else { glsl }
    }

    fn directive(&mut self, text: &str) {
        if self.directives.iter().all(|it| it != text) {
            // An extension must come before all else.
            let at = if text.starts_with("#extension") { 0 } else { self.directives.len() };
            self.directives.insert(at, text.to_owned());
        }
    }

    /// The name of what `key` stands for. The first time, `declare` gives its declaration under a name
    /// like `stem`.
    fn once(
        &mut self,
        key: String,
        stem: &str,
        declare: impl FnOnce(&mut Self, &str) -> Result<String>,
    ) -> Result<String> {
        if let Some(name) = self.declared.get(&key) {
            return Ok(name.clone());
        }
        let name = self.fresh_name(stem);
        let text = declare(self, &name)?;
        self.declarations += &text;
        self.declarations.push('\n');
        self.declared.insert(key, name.clone());
        Ok(name)
    }

    fn fresh_name(&mut self, stem: &str) -> String {
        let (first, mut number) = (safe_name(stem), 1);
        let mut name = first.clone();
        while !self.taken.insert(name.clone()) {
            number += 1;
            name = format!("{first}{number}");
        }
        name
    }

    /// Runs `inside` one level deeper.
    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(format!("nesting deeper than {MAX_DEPTH}"));
        }
        self.check_size(0)?;
        self.depth += 1;
        inside(self).inspect(|_| self.depth -= 1)
    }

    fn check_size(&self, more: usize) -> Result<()> {
        match self.declarations.len() + self.frame.text.len() + more > MAX_BYTES {
            true => Err(format!("a text of more than {} MiB", MAX_BYTES >> 20)),
            false => Ok(()),
        }
    }
}

/// A name like `stem` that neither language reserves: none of their words has one underscore, at its end.
fn safe_name(stem: &str) -> String {
    let plain = String::from_iter(stem.chars().filter(char::is_ascii_alphanumeric).take(32));
    let is_free = plain.starts_with(char::is_alphabetic) && !plain.eq_ignore_ascii_case("gl");
    format!("{}{plain}_", if is_free { "" } else { "n" })
}

/// `text` without the parentheses around all of it.
fn bare(text: &str) -> &str {
    let Some(inner) = text.strip_prefix('(').and_then(|it| it.strip_suffix(')')) else {
        return text;
    };
    let step = |depth: usize, byte| match byte {
        b'(' => Some(depth + 1),
        b')' => depth.checked_sub(1),
        _ => Some(depth),
    };
    if inner.bytes().try_fold(0, step).is_some() { inner } else { text }
}

/// The call of `function`.
fn call(function: &str, arguments: &[impl AsRef<str>]) -> String {
    let each = Vec::from_iter(arguments.iter().map(|it| bare(it.as_ref())));
    format!("{function}({})", each.join(", "))
}
