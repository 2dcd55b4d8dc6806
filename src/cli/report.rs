//! `isoshade report`.

use std::path::PathBuf;

use serde_json::json;

use super::Output;
use super::status::{Error, Status};
use crate::report::overview::Overview;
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
    let overview = Overview::read(&store, &|it| super::config().known.matching(it).cloned());
    let index = site::write(&store, &overview)?.display().to_string();
    output.result(&index, &json!({ "file": index })).map(|()| Status::Fine)
}
