//! `isoshade.toml`. Each section's type lives with the code that uses it.

mod mistake;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

pub use self::mistake::ConfigError;
use crate::investigate::Known;
use crate::logs::Rules;
use isoshade_scene::load;
use isoshade_targets::{Catalogue, DriverSection, StepSection, TargetSection};
use isoshade_tools::Tools;

/// The name of the file that is looked for.
pub const FILE_NAME: &str = "isoshade.toml";

/// The variable that names the file for a fuzz target.
const VARIABLE: &str = "ISOSHADE_CONFIG";

/// The newest version of the format. A new key needs a new one, since an unknown key is an error.
pub const FORMAT_VERSION: u32 = 1;

/// The user's settings. Without a file, all are empty.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The absolute path of the file, if there is one. Paths in it start from its folder.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    /// It is 1 where it is not given.
    format_version: Option<u32>,
    /// Bugs that do not count as failures.
    pub known: Known,
    /// How signatures are made.
    pub signatures: Rules,
    /// Where the programs are that isoshade knows by name.
    pub tools: Tools,
    steps: BTreeMap<String, StepSection>,
    drivers: BTreeMap<String, DriverSection>,
    targets: BTreeMap<String, TargetSection>,
    /// Those three, checked; and the drivers that the set-up script has installed.
    #[serde(skip)]
    pub catalogue: Catalogue,
    #[serde(rename = "front_ends")]
    front_end_sections: Vec<load::FrontEndSection>,
    /// Those, checked.
    #[serde(skip)]
    front_ends: Vec<load::FrontEnd>,
}

impl Config {
    /// Reads `named`; or else the nearest `isoshade.toml`, in this folder or one above it, that is no
    /// stranger's.
    pub fn find(named: Option<&Path>) -> Result<Self, ConfigError> {
        Self::find_or_advise(named, "--config ")
    }

    /// The same for a fuzz target, whose command line is libFuzzer's.
    pub fn of_fuzz_target() -> Result<Self, ConfigError> {
        let named = std::env::var_os(VARIABLE).filter(|it| !it.is_empty()).map(PathBuf::from);
        Self::find_or_advise(named.as_deref(), &format!("{VARIABLE}="))
    }

    fn find_or_advise(named: Option<&Path>, allow: &str) -> Result<Self, ConfigError> {
        let here = std::env::current_dir().unwrap_or_default();
        let is_it = |it: &PathBuf| it.exists() && isoshade_tools::is_trusted(it, None, allow);
        let nearest = || here.ancestors().map(|it| it.join(FILE_NAME)).find(is_it);
        let Some(file) = named.map(Path::to_owned).or_else(nearest) else {
            return Ok(Self::default());
        };
        let bytes =
            load::read(&file).map_err(|it| ConfigError::new(&file, it.problem.to_string()))?;
        Self::parse(&here.join(file), &load::with_line_feeds(load::decode(&bytes)))
    }

    /// Reads the text of the file at the absolute path `file`.
    pub fn parse(file: &Path, text: &str) -> Result<Self, ConfigError> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: Option<u32>,
        }
        let mistake = |error| ConfigError::in_toml(file, text, &error);
        // A later format's keys are no mistakes of its author's.
        let Versioned { format_version } = toml::from_str(text).map_err(mistake)?;
        if let Some(version) = format_version.filter(|it| !(1..=FORMAT_VERSION).contains(it)) {
            let cause =
                format!("its format_version is {version}; this isoshade reads {FORMAT_VERSION}");
            return Err(ConfigError::new(file, cause));
        }
        let config: Self = toml::from_str(text).map_err(mistake)?;
        let mut config = Self { file: Some(file.to_owned()), ..config };
        let Self { steps, drivers, targets, .. } = &config;
        config.catalogue = Catalogue::new(steps, drivers, targets, config.folder())
            .map_err(|cause| ConfigError::new(file, cause))?;
        let front_ends =
            config.front_end_sections.iter().map(|it| load::FrontEnd::new(it, config.folder()));
        config.front_ends =
            front_ends.collect::<Result<_, _>>().map_err(|cause| ConfigError::new(file, cause))?;
        Ok(config)
    }

    /// Adds what the set-up script has installed, and has this process use the tools and front ends.
    pub fn equip(&mut self) {
        self.tools = self.tools.located(self.folder());
        if let Some(kit) = self.tools.kit() {
            self.catalogue.add_drivers(kit);
        }
        self.tools.clone().install();
        load::FrontEnd::install(self.front_ends.clone());
    }

    /// The folder of the witnesses of its known bugs.
    pub fn witnesses(&self) -> PathBuf {
        self.folder().join(crate::investigate::WITNESSES)
    }

    /// The folder from which its relative paths start.
    pub fn folder(&self) -> &Path {
        self.file.as_deref().and_then(Path::parent).unwrap_or(Path::new("."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        Config::parse(Path::new("isoshade.toml"), text).unwrap_err().to_string()
    }

    #[test]
    fn a_wrong_key_is_named_with_the_nearest_right_one() {
        assert_eq!(
            error("\nformat_verison = 1"),
            "isoshade.toml: line 2: there is no key `format_verison`; the nearest is `format_version`"
        );
    }

    #[test]
    fn a_later_format_is_refused_as_such() {
        assert_eq!(
            error("format_version = 2\nnew = true"),
            "isoshade.toml: its format_version is 2; this isoshade reads 1"
        );
    }
}
