//! The hashes by which a rebuilt compiler or driver is noticed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use isoshade_tools::hashes::hash_build;
use isoshade_tools::linked;

use crate::place::Place;
use crate::session::Session;
use crate::{Hop, Setup};

impl Setup {
    /// The hash of each program, script and shared library that does its work, on whichever machine.
    pub fn hashes(&self) -> BTreeMap<PathBuf, String> {
        let mut all = BTreeMap::new();
        // Like devices may hold different builds of one version, so the same one is always asked.
        let target = self.target.on_each_device().into_iter().next().unwrap_or(self.target.clone());
        for place in [Place::Host, Place::Target, Place::Driver] {
            let mut hops = target.route().unwrap_or_default();
            hops.retain(|it| target.place_of(it) == place);
            let has_device = target.place_of_executor() == place;
            let libraries = if has_device { &self.device_libraries[..] } else { &[] };
            if place == Place::Host {
                all.extend(of(&hops, libraries, &target.environment_at(place)));
            } else if target.launcher_at(place).is_some() {
                let asked =
                    Session::start(&target, place).and_then(|mut it| it.hashes(hops, libraries));
                all.extend(asked.unwrap_or_default());
            }
        }
        all
    }
}

/// The hashes of `libraries`, of the files of `hops`, and of what those load under `environment`.
pub fn of(
    hops: &[Hop],
    libraries: &[PathBuf],
    environment: &BTreeMap<String, String>,
) -> BTreeMap<PathBuf, String> {
    let mut all = BTreeSet::from_iter(libraries.iter().cloned());
    for hop in hops {
        let mut environment = environment.clone();
        environment.extend(hop.settings.conditions.environment.clone());
        for file in hop.compiler.files() {
            all.extend(linked::needed_by(&file, &environment));
            all.insert(file);
        }
    }
    all.into_iter().filter_map(|file| hash_build(&file).map(|hash| (file, hash))).collect()
}
