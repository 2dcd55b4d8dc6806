//! Judging a case for the subgroups that a device forms.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use isoshade_scene::{Scene, Shader, Subgroups};
use isoshade_targets::{Means, Work, subgroups};

use super::Tester;

/// What has been seen on each device, for each size of workgroup. A fresh worker is spared the probe.
static SEEN: Mutex<BTreeMap<(String, [u32; 3]), Subgroups>> = Mutex::new(BTreeMap::new());

impl Tester {
    /// How the device forms subgroups, if there is one and `scene` can tell.
    pub(super) fn subgroups_for(&mut self, scene: &Scene) -> Option<Subgroups> {
        if self.setup.target.executor.work() != Work::Running {
            return None;
        }
        let each =
            scene.subgroup_shaders().map(|it| self.observe(it).unwrap_or(Subgroups::Varying));
        each.reduce(|a, b| if a == b { a } else { Subgroups::Varying })
    }

    fn observe(&mut self, shader: &Shader) -> Option<Subgroups> {
        // Another device may choose the size anew for each shader, which no probe would show.
        let adapter = self.setup.adapter.as_ref().filter(|it| it.has_one_subgroup_size)?;
        let size = shader.interface().ok()?.workgroup_size()?;
        let key = (
            format!(
                "{} {adapter:?} {:?}",
                self.setup.target.executor_name(),
                self.setup.environment
            ),
            size,
        );
        let seen = || SEEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&known) = seen().get(&key) {
            return Some(known);
        }
        let probe = subgroups::probe(size)?;
        let mut outcome = self.runner.compile(&probe, true, Means::Program);
        self.runner.execute(&probe, &mut outcome);
        let found = subgroups::seen_in(&outcome.outputs?);
        seen().insert(key, found);
        Some(found)
    }
}
