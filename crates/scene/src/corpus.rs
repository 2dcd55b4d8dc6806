//! The built-in references.

use super::load::{self, LoadError, Loaded};

/// Every built-in reference, by name. Reading them takes no outside tool.
pub fn corpus() -> Result<Vec<Loaded>, LoadError> {
    let mut all = Vec::new();
    for (name, contents) in isoshade_corpus::shaders() {
        all.extend(load::contents(format!("corpus/{name}").as_ref(), contents)?);
    }
    Ok(all)
}
