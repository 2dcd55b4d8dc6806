//! `isoshade merge`.

use std::path::PathBuf;

use super::status::{Error, Status};
use super::{Output, summary};
use crate::store::{Database, Part, Store, Total};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The folders of campaigns
    #[arg(required = true, value_name = "DIR")]
    campaigns: Vec<PathBuf>,
    /// The folder of the joined campaign. What it has already is kept
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(arguments: &Arguments, output: Output) -> Result<Status, Error> {
    // A wrong argument leaves no folder behind.
    arguments.campaigns.iter().try_for_each(|folder| Database::open(folder).map(drop))?;
    let store = Store::open(&arguments.out)?;
    let parts = store.merge(&arguments.campaigns)?;
    warn_of_missing_shards(&parts);
    let mut seeds: Vec<_> = parts.iter().map(|part| part.identity.seed).collect();
    seeds.dedup();
    let total = Total::of(parts.iter().map(|part| &part.ledger));
    let seed = seeds.pop().filter(|_| seeds.is_empty());
    summary::conclude(&store, &total, seed, &Default::default(), output).map(|_| Status::Fine)
}

fn warn_of_missing_shards(parts: &[Part]) {
    for (at, Part { identity, .. }) in parts.iter().enumerate() {
        let is_related = |it: &&Part| it.identity.is_same_campaign(identity);
        let has = |shard: &_| parts.iter().filter(is_related).any(|it| it.identity.shard == *shard);
        let missing: Vec<_> = identity.shard.siblings().filter(|it| !has(it)).take(10).collect();
        if !missing.is_empty() && !parts[..at].iter().any(|it| is_related(&it)) {
            let missing = Vec::from_iter(missing.iter().map(ToString::to_string)).join(", ");
            isoshade_tools::note(&format!(
                "warning: the campaign with seed {} lacks shard {missing}",
                identity.seed
            ));
        }
    }
}
