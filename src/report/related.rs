//! Linking the reports whose buckets look alike.

use isoshade_tools::Unavailable;

use crate::store::{Shelf, Store, StoredReport};

/// Gives each report of a campaign the ids of those that are related to it.
pub fn link(store: &Store) -> Result<(), Unavailable> {
    let read = |folder: std::path::PathBuf| {
        let report = StoredReport::read(&folder).ok()?;
        Some((report.cause()?, report, folder))
    };
    let all = Vec::from_iter(store.folders(Shelf::Reports).into_iter().filter_map(read));
    for (cause, report, folder) in &all {
        let related = all.iter().filter(|(other, ..)| cause.is_related(other));
        let ids = Vec::from_iter(related.map(|(_, other, _)| other.signature.id()));
        if report.json["related"] != serde_json::json!(ids)
            && (!ids.is_empty() || report.json["related"].is_array())
        {
            let mut report = report.clone();
            report.json["related"] = ids.into();
            report.write(folder)?;
        }
    }
    Ok(())
}
