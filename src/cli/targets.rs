//! `isoshade targets`.

use serde_json::json;

use super::Output;
use super::status::{Error, Status};
use isoshade_targets::Availability;

pub fn run(output: Output) -> Result<Status, Error> {
    let all = super::config().catalogue.survey();
    let width = all.iter().map(|it| it.name.len()).max().unwrap_or(0);
    for Availability { name, kind, detail } in all {
        let available = detail.is_ok();
        let (Ok(detail) | Err(detail)) = detail;
        let text = format!(
            "{kind:8}  {name:width$}  {}{detail}",
            if available { "" } else { "missing: " }
        );
        output.result(
            &text,
            &json!({ "name": name, "kind": kind, "available": available, "detail": detail }),
        )?;
    }
    Ok(Status::Fine)
}
