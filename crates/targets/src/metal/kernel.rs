//! What each parameter of a kernel stands for. Metal numbers buffers in its own way, so each is found
//! by its name, or else by its place among the others.

use std::sync::LazyLock;

use isoshade_scene::interface::DescriptorKind;
use isoshade_tools::pattern;
use regex::Regex;

use crate::declared::{Declared, only};

/// The attributes that `Invocation` of `runtime.cpp` has.
const INPUTS: [&str; 6] = [
    "thread_position_in_threadgroup",
    "thread_index_in_threadgroup",
    "thread_position_in_grid",
    "threadgroup_position_in_grid",
    "threadgroups_per_grid",
    "threads_per_threadgroup",
];

/// The parameters in which naga, SPIRV-Cross and Tint take the sizes of buffers.
const SIZE_TABLES: [&str; 3] =
    ["_buffer_sizes", "spvBufferSizeConstants", "tint_storage_buffer_sizes"];

/// What a parameter is given.
#[derive(Debug, PartialEq)]
pub enum Argument {
    Input(&'static str),
    Shared,
    /// The resource with this index.
    Buffer(usize),
    /// Words, of which each is the size of the resource with that index, or unused.
    Sizes(Vec<Option<usize>>),
}

/// A parameter of a kernel.
#[derive(Debug)]
pub struct Parameter<'t> {
    ty: &'t str,
    name: &'t str,
    attribute: &'t str,
}

impl Parameter<'_> {
    pub fn is_pointer(&self) -> bool {
        self.ty.contains('*')
    }

    fn is_in(&self, space: &str) -> bool {
        self.ty.split(' ').any(|it| it == space)
    }

    fn is_buffer(&self) -> bool {
        (self.is_in("device") || self.is_in("constant")) && !SIZE_TABLES.contains(&self.name)
    }

    fn index(&self) -> Option<usize> {
        self.attribute.strip_prefix("buffer(")?.strip_suffix(')')?.parse().ok()
    }

    fn fits(&self, resource: &Declared) -> bool {
        resource.kind
            == if self.is_in("device") { DescriptorKind::Storage } else { DescriptorKind::Uniform }
    }

    /// Writers add an underscore to a name, before it or after it, and perhaps a number.
    fn is_named_after(&self, resource: &Declared) -> bool {
        static ADDED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^_|\B(?:_\d*)+$"));
        match &resource.name {
            Some(name) => ADDED.replace_all(name, "") == ADDED.replace_all(self.name, ""),
            None => self.name.trim_start_matches('v') == resource.spelling(),
        }
    }
}

/// The parameters of the kernel `entry`, each with its argument; or what cannot be given.
pub fn parameters<'t>(
    msl: &'t str,
    entry: &str,
    resources: &[Declared],
) -> Result<Vec<(Parameter<'t>, Argument)>, String> {
    static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"((?:[^,<\[]|<[^\[]*?>+)*?[\s*&>])(\w+)\s*(?:\[\[([^\]]*)\]\])?\s*(?:,|$)")
    });
    let signature =
        pattern(&format!(r"(?s)\bkernel\s+void\s+{}\s*\((.*?)\)\s*\{{", regex::escape(entry)));
    let list = signature.captures(msl).and_then(|it| it.get(1)).ok_or("MSL with no kernel")?;
    let all = Vec::from_iter(PARAMETER.captures_iter(list.as_str()).map(|found| {
        let [ty, name, attribute] =
            [1, 2, 3].map(|at| found.get(at).map_or("", |it| it.as_str().trim()));
        Parameter { ty, name, attribute }
    }));
    let buffers = Vec::from_iter(all.iter().filter(|it| it.is_buffer()));
    // SPIRV-Cross has them in the order of their first uses.
    let is_in_order = entry != "main0" && !msl.contains("#pragma clang diagnostic");
    let found = by_names(&buffers, resources)
        .or_else(|| by_order(&buffers, resources).filter(|_| is_in_order));
    let found = found.ok_or("a buffer that the MSL does not identify")?;
    let numbered =
        Vec::from_iter(buffers.iter().zip(&found).filter_map(|(it, &at)| Some((it.index()?, at))));
    let mut next = found.iter();
    let argument = |it: &Parameter| match INPUTS.into_iter().find(|input| *input == it.attribute) {
        Some(input) => Ok(Argument::Input(input)),
        None if it.is_in("threadgroup") => Ok(Argument::Shared),
        None if it.is_buffer() => Ok(Argument::Buffer(next.next().copied().unwrap_or_default())),
        None if SIZE_TABLES.contains(&it.name) => sizes(msl, it.name, resources, &numbered)
            .map(Argument::Sizes)
            .ok_or("sizes that the MSL does not identify".to_owned()),
        None => Err(format!("a parameter of the type {}", it.ty)),
    };
    let arguments = all.iter().map(argument).collect::<Result<Vec<_>, _>>()?;
    Ok(all.into_iter().zip(arguments).collect())
}

fn by_names(buffers: &[&Parameter], resources: &[Declared]) -> Option<Vec<usize>> {
    let find = |it: &&Parameter| {
        only(
            (0..resources.len())
                .filter(|&at| it.fits(&resources[at]) && it.is_named_after(&resources[at])),
        )
    };
    let all: Vec<usize> = buffers.iter().map(find).collect::<Option<_>>()?;
    (1..all.len()).all(|at| !all[..at].contains(&all[at])).then_some(all)
}

fn by_order(buffers: &[&Parameter], resources: &[Declared]) -> Option<Vec<usize>> {
    let is_buffer = |&at: &usize| {
        matches!(resources[at].kind, DescriptorKind::Storage | DescriptorKind::Uniform)
    };
    let all = Vec::from_iter((0..resources.len()).filter(is_buffer));
    let fits = all.len() == buffers.len()
        && all.iter().zip(buffers).all(|(&at, it)| it.fits(&resources[at]));
    fits.then_some(all)
}

/// The resource whose size each word of the table `name` is. `numbered` has Metal's index of each resource.
fn sizes(
    msl: &str,
    name: &str,
    resources: &[Declared],
    numbered: &[(usize, usize)],
) -> Option<Vec<Option<usize>>> {
    static NAGA: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^    uint size\d+;$"));
    static TINT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\.tint_array_length_\d+_(\d+)=[^,]*?\[(\d+)u\]\.([xyzw])"));
    let resource = |index: usize| numbered.iter().find(|it| it.0 == index).map(|it| it.1);
    if name == SIZE_TABLES[0] {
        let open =
            Vec::from_iter((0..resources.len()).filter(|&at| resources[at].is_open).map(Some));
        let table = msl.split_once("struct _mslBufferSizes {")?.1.split_once("};")?.0;
        return (NAGA.find_iter(table).count() == open.len()).then_some(open);
    }
    let mut words = vec![None; 32];
    if name == SIZE_TABLES[1] {
        words.iter_mut().enumerate().for_each(|(index, it)| *it = resource(index));
        return Some(words);
    }
    for found in TINT.captures_iter(msl) {
        let at = found[2].parse::<usize>().ok()? * 4 + "xyzw".find(&found[3])?;
        *words.get_mut(at)? = Some(resource(found[1].parse().ok()?)?);
    }
    words.iter().any(Option::is_some).then_some(words)
}
