//! Where the parts of a target run: on the host, or behind a launcher.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::worker::Launcher;
use crate::{Driver, Hop, OwnDriver, Role, Target};

/// The variable that gives the Vulkan loader its drivers.
const DRIVER_FILES: &str = "VK_DRIVER_FILES";

/// A place where a target has a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Host,
    /// Behind the target's launcher.
    Target,
    /// Behind a launcher that serves the executor alone.
    Driver,
}

impl Target {
    /// Bridges and the way back serve the judge, so they stay on the host with it.
    pub(crate) fn place_of(&self, hop: &Hop) -> Place {
        if matches!(hop.role, Role::Step | Role::Validate) {
            self.place_of_steps()
        } else {
            Place::Host
        }
    }

    fn place_of_steps(&self) -> Place {
        if self.launcher.is_some() { Place::Target } else { Place::Host }
    }

    pub(crate) fn place_of_executor(&self) -> Place {
        self.launcher_at(Place::Driver).map_or(self.place_of_steps(), |_| Place::Driver)
    }

    pub(crate) fn launcher_at(&self, place: Place) -> Option<&Launcher> {
        match place {
            Place::Host => None,
            Place::Target => self.launcher.as_ref(),
            Place::Driver => self.driver.launcher().or_else(|| self.launcher_of_executor()),
        }
    }

    /// The launcher that its executor needs on this machine, if that is where the executor runs.
    pub fn launcher_of_executor(&self) -> Option<&Launcher> {
        self.executor.launcher(&self.driver).filter(|_| !self.is_far())
    }

    /// Whether the user has given it or its driver a launcher.
    pub fn is_far(&self) -> bool {
        self.launcher.is_some() || self.driver.launcher().is_some()
    }

    /// This target once for each device that serves it, with that device alone.
    pub(crate) fn on_each_device(&self) -> Vec<Self> {
        let of_steps = self.launcher.iter().flat_map(Launcher::each);
        let of_steps = of_steps.map(|it| Self { launcher: Some(it), ..self.clone() });
        let of_driver = self.driver.own().into_iter().flat_map(|own| {
            own.launcher.iter().flat_map(Launcher::each).map(|it| {
                let own = OwnDriver { launcher: Some(it), ..own.clone() };
                Self { driver: Driver::Own(Arc::new(own)), ..self.clone() }
            })
        });
        of_steps.chain(of_driver).collect()
    }

    /// The variables that its worker at `place` gets, over those of that worker's parent.
    pub(crate) fn environment_at(&self, place: Place) -> BTreeMap<String, String> {
        if place != self.place_of_executor() {
            let of_steps =
                (place == self.place_of_steps()).then(|| self.conditions.environment.clone());
            return of_steps.unwrap_or_default();
        }
        let mut all = self.executor.environment(&self.driver);
        // What the set-up script has installed is on the host.
        all.retain(|name, _| name != DRIVER_FILES || !self.is_far());
        if let Some(path) = self.driver.manifest() {
            let here = std::path::absolute(path).ok().filter(|_| !self.is_far());
            all.insert(
                DRIVER_FILES.to_owned(),
                here.as_ref().unwrap_or(path).display().to_string(),
            );
        }
        let conditions = self.driver.own().map(|own| &own.conditions).into_iter();
        all.extend(conditions.chain([&self.conditions]).flat_map(|it| it.environment.clone()));
        all
    }
}
