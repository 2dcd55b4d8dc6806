//! `isoshade diff`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::status::{Error, Status};
use super::{Output, inputs};
use isoshade_scene::load::Problem;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A shader, or FILE#NAME for one of several. The diff has its ids
    a: PathBuf,
    /// Another
    b: PathBuf,
    /// Exit with 1 if they differ
    #[arg(long)]
    exit_code: bool,
}

pub fn run(Arguments { a, b, exit_code }: &Arguments, output: Output) -> Result<Status, Error> {
    let read = |path: &Path| {
        inputs::module(path)?.decode().map_err(|error| Error::from(Problem::from(error).of(path)))
    };
    let names = [a, b].map(|path| path.display().to_string());
    let diff = isoshade_spirv::diff(&read(a)?, &read(b)?, [&names[0], &names[1]]);
    if output.json || !diff.is_empty() {
        let json = json!({ "a": names[0], "b": names[1], "equal": diff.is_empty(), "diff": diff });
        output.result(diff.strip_suffix('\n').unwrap_or(&diff), &json)?;
    }
    Ok(Status::failed_if(*exit_code && !diff.is_empty()))
}
