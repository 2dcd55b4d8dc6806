//! Which shader a log tells of, going by their names.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::sources;

/// Shaders, by the names that a log may be named after: `a.b.spv` is under that and under `a.b`.
#[derive(Debug, Default)]
struct Shaders {
    by_name: HashMap<OsString, Vec<PathBuf>>,
    all: BTreeSet<PathBuf>,
}

impl Shaders {
    fn new(paths: impl Iterator<Item = PathBuf>) -> Self {
        let mut this = Self { all: paths.collect(), ..Self::default() };
        for path in &this.all {
            for name in [path.file_name(), path.file_stem()].into_iter().flatten() {
                this.by_name.entry(name.to_owned()).or_default().push(path.clone());
            }
        }
        this
    }

    /// Those that share the most of the log's name, which loses one extension after another.
    fn named_like(&self, log: &Path) -> &[PathBuf] {
        let mut names = std::iter::successors(log.file_stem(), |&name| {
            Path::new(name).extension().and(Path::new(name).file_stem())
        });
        names.find_map(|name| self.by_name.get(name)).map_or(&[], Vec::as_slice)
    }
}

/// The shaders that logs may tell of.
#[derive(Debug)]
pub struct Neighbours<'p> {
    given: Shaders,
    /// The number of logs that searching each folder has turned up.
    logs_in: BTreeMap<&'p Path, usize>,
    /// Those on disk in each folder that has been looked at, whether they were given or not.
    beside: BTreeMap<PathBuf, Shaders>,
}

impl<'p> Neighbours<'p> {
    pub fn new(
        shaders: impl Iterator<Item = &'p Path>,
        logs: impl Iterator<Item = &'p Path>,
    ) -> Self {
        let mut logs_in = BTreeMap::new();
        logs.filter_map(Path::parent).for_each(|it| *logs_in.entry(it).or_default() += 1);
        Self { given: Shaders::new(shaders.map(Path::to_owned)), logs_in, beside: BTreeMap::new() }
    }

    /// The shader beside `log` that it is named after; or the only one of that name anywhere; or,
    /// in a folder that was searched, the only shader where it is the only log.
    pub fn shader_of(&mut self, log: &Path) -> Option<PathBuf> {
        let folder = log.parent()?;
        let beside = self.beside.entry(folder.to_owned()).or_insert_with(|| {
            let entries = folder.join(".").read_dir().into_iter().flatten().flatten();
            let paths = entries.map(|entry| folder.join(entry.file_name()));
            let is_shader = |it: &PathBuf| it.is_file() && sources::is_shader(it).unwrap_or(false);
            Shaders::new(paths.filter(is_shader))
        });
        let are_alone = self.logs_in.get(folder) == Some(&1) && beside.all.len() == 1;
        match (beside.named_like(log), self.given.named_like(log)) {
            ([shader, ..], _) | (_, [shader]) => Some(shader.clone()),
            _ => beside.all.first().filter(|it| are_alone && self.given.all.contains(*it)).cloned(),
        }
    }
}
