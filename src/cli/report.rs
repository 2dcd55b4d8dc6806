//! `isoshade report`.

use std::path::PathBuf;

use serde_json::json;

use super::Output;
use super::status::{Error, Status};
use crate::report::site;
use crate::store::{Shelf, Store};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A campaign's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(Arguments { folder }: &Arguments, output: Output) -> Result<Status, Error> {
    let store = Store::at(folder);
    if !store.shelf(Shelf::Reports).is_dir() {
        let folder = folder.display();
        return Err(Error::Usage(format!(
            "{folder}: it is no campaign: it has no folder `reports`"
        )));
    }
    let index = site::write(&store, &super::config().known)?.display().to_string();
    output.result(&index, &json!({ "file": index })).map(|()| Status::Fine)
}

/// Writes the pages at the end of a campaign, whose outcome does not depend on them.
pub fn write_pages(store: &Store) {
    isoshade_tools::note(&match site::write(store, &super::config().known) {
        Ok(index) => format!("the campaign's pages: {}", index.display()),
        Err(error) => format!("warning: {error}"),
    });
}
