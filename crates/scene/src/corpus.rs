//! The built-in references.

use super::load::{self, LoadError, Loaded};

/// Every built-in reference as SPIR-V, by name. Reading them takes no outside tool.
pub fn corpus() -> Result<Vec<Loaded>, LoadError> {
    Ok(with_sources()?.into_iter().map(Loaded::without_sources).collect())
}

/// The same, where those that are written in WGSL have their text.
pub fn with_sources() -> Result<Vec<Loaded>, LoadError> {
    let mut all = Vec::new();
    for (name, contents) in isoshade_corpus::shaders() {
        all.extend(load::contents(format!("corpus/{name}").as_ref(), contents)?);
    }
    Ok(all)
}
