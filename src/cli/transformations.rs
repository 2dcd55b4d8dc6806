//! `isoshade transformations`.

use serde_json::json;

use super::Output;
use super::status::{Error, Status};
use isoshade_mutate::transform::Kind;

pub fn run(output: Output) -> Result<Status, Error> {
    let width = Kind::all().map(|kind| kind.name().len()).max().unwrap_or(0);
    for kind in Kind::all() {
        let (name, family, summary) = (kind.name(), kind.family().to_string(), kind.summary());
        let json = json!({ "name": name, "language": kind.language(), "family": family, "summary": summary });
        output.result(
            &format!("{:4} {family:13} {name:width$}  {summary}", kind.language().key()),
            &json,
        )?;
    }
    Ok(Status::Fine)
}
