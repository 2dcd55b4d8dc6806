//! Finding out where a campaign has stopped.

use super::Plan;
use crate::report;
use crate::store::{Count, Database, Ledger, Notes, OpenError, Part, Store, Total};

/// What to do in a folder whose campaign had other references, settings or tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnChange {
    /// Say what has changed, and stop.
    Refuse,
    /// Keep its reports and counts, and begin a part of its own.
    Accept,
}

/// The part of the campaign in `store` that `plan` is for. It is there once this returns.
pub fn part(
    plan: &Plan,
    store: &Store,
    database: &Database,
    on_change: OnChange,
) -> Result<Part, OpenError> {
    let (identity, mut parts) = (plan.identity(), database.parts()?);
    if let Some(last) = parts.last().filter(|_| parts.iter().all(|it| it.identity != identity)) {
        let changes = last.identity.changes(&identity).join("\n  ");
        let said = format!("the campaign in {} has changed:\n  {changes}", store.root().display());
        match on_change {
            OnChange::Accept => isoshade_tools::note(&said),
            OnChange::Refuse => {
                return Err(OpenError::Refused(format!(
                    "{said}\nGive another --out; or --accept-changes, to keep its reports and test anew."
                )));
            }
        }
    }
    for (file, flight) in store.crashed_flights() {
        let Some(part) = parts.iter_mut().find(|it| it.identity.key() == flight.test.part) else {
            continue;
        };
        let (seed, test) = (part.identity.seed, part.identity.shard.test(flight.test.turn));
        let folder = store.suspect(seed, test);
        store.add_folder(&folder, &report::suspect(&flight, "The machine went down"))?;
        isoshade_tools::note(&format!(
            "the machine went down in test {test}, which is not run again: {}",
            folder.display()
        ));
        if flight.test.is_reference {
            part.ledger.retired.insert((flight.test.reference, flight.target), None);
        }
        // What it had found keeps the report that it has.
        for waiting in part.ledger.queue.clone().iter().filter(|it| it.turn == flight.test.turn) {
            part.ledger.resolve(waiting, None);
        }
        part.ledger.enter(flight.test.turn, [(Count::Suspects, 1)].into());
        database.update(&flight.test.part, &part.ledger, &Notes::new())?;
        let _ = std::fs::remove_file(file);
    }
    let part = parts.into_iter().find(|it| it.identity == identity);
    if let Some(part) = &part {
        let tests = isoshade_tools::counted(Total::of([&part.ledger]).tests, "test");
        isoshade_tools::note(&format!("resuming after {tests}"));
    }
    let part = part.unwrap_or(Part { identity, ledger: Ledger::default() });
    database.put(&part, &Notes::new())?;
    Ok(part)
}
