//! What `spirv-opt` is told to do.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use isoshade_choices::Choices;
use isoshade_tools::Program;

/// The passes that keep any module's meaning and its interface, in every release since 2022.
const SOUND: [&str; 39] = [
    "ccp",
    "cfg-cleanup",
    "code-sink",
    "combine-access-chains",
    "compact-ids",
    "convert-local-access-chains",
    "copy-propagate-arrays",
    "eliminate-dead-branches",
    "eliminate-dead-code-aggressive",
    "eliminate-dead-const",
    "eliminate-dead-functions",
    "eliminate-dead-inserts",
    "eliminate-dead-members",
    "eliminate-dead-variables",
    "eliminate-local-single-block",
    "eliminate-local-single-store",
    "fold-spec-const-op-composite",
    "freeze-spec-const",
    "if-conversion",
    "inline-entry-points-exhaustive",
    "local-redundancy-elimination",
    "loop-invariant-code-motion",
    "loop-unroll",
    "loop-unroll-partial=2",
    "loop-unswitch",
    "merge-blocks",
    "merge-return",
    "private-to-local",
    "reduce-load-size",
    "redundancy-elimination",
    "remove-duplicates",
    "scalar-replacement=0",
    "scalar-replacement=100",
    "simplify-instructions",
    "ssa-rewrite",
    "strength-reduction",
    "unify-const",
    "vector-dce",
    "wrap-opkill",
];

/// A sound pass that crashes on every other module, and would hide the rest if it came as often.
const FRAIL: &str = "loop-peeling";

/// The passes that apply the folding rules, of which each is wrong or right by itself.
const FOLDING: [&str; 3] = ["ccp", "fold-spec-const-op-composite", "simplify-instructions"];

/// The most passes that are drawn.
const MAX_DRAWN: usize = 30;

/// A list of passes, or what stands for one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Passes {
    /// `-O`.
    Performance,
    /// `-Os`.
    Size,
    /// A list that is drawn for each test.
    Random,
    /// These, without their dashes.
    List(Vec<String>),
}

impl Passes {
    /// A random list.
    pub fn draw(choices: &mut Choices) -> Vec<String> {
        let mut names = Vec::new();
        for _ in 0..choices.between(1, MAX_DRAWN) {
            let name =
                if choices.chance(1, 16 * MAX_DRAWN) { FRAIL } else { choices.one_of(SOUND) };
            // It refuses a module with unreachable blocks.
            names.extend((name == "merge-return").then_some("eliminate-dead-branches"));
            names.push(name);
        }
        names.into_iter().map(str::to_owned).collect()
    }

    /// The pass that is at fault if a failure needs all of `fewest`, unless a folding rule is.
    pub fn at_fault(fewest: &[String]) -> Option<&str> {
        fewest.last()?.split('=').next().filter(|name| !FOLDING.contains(name))
    }

    /// The list that does the same, if the installed version tells.
    pub fn names(&self) -> Option<Vec<String>> {
        static HELP: LazyLock<Option<String>> = LazyLock::new(|| {
            let mut command = Program::SpirvOpt.command().ok()?;
            command.arg("--help");
            Some(isoshade_tools::ask(command).ok()?.log)
        });
        match self {
            Self::Performance => listed_under(HELP.as_ref()?, "-O"),
            Self::Size => listed_under(HELP.as_ref()?, "-Os"),
            // Outside a test, it stands for one list that is always the same.
            Self::Random => Some(Self::draw(&mut Choices::seeded("passes", &[]))),
            Self::List(names) => Some(names.clone()),
        }
    }

    /// The arguments of `spirv-opt`.
    pub(crate) fn flags(&self) -> Vec<String> {
        match self {
            Self::Performance => vec!["-O".to_owned()],
            Self::Size => vec!["-Os".to_owned()],
            _ => self.names().iter().flatten().map(|name| format!("--{name}")).collect(),
        }
    }
}

/// The passes that the help lists for `flag`, each on a line that starts with a tab.
fn listed_under(help: &str, flag: &str) -> Option<Vec<String>> {
    let lines = help.lines().skip_while(|line| line.trim() != flag).skip(1);
    let entry = lines.take_while(|line| !line.starts_with("  -"));
    let names: Vec<_> =
        entry.filter(|line| line.contains('\t')).map(|line| line.trim().to_owned()).collect();
    (!names.is_empty()).then_some(names)
}

/// Reads what follows `spirv-opt:`.
impl FromStr for Passes {
    type Err = String;

    fn from_str(option: &str) -> Result<Self, String> {
        let pass = |name: &str| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "-=.".contains(c);
            (name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(is_plain))
                .then(|| name.to_owned())
                .ok_or(format!(
                    "`{name}` is not the name of a pass, as in spirv-opt:ccp,vector-dce"
                ))
        };
        Ok(match option {
            "size" => Self::Size,
            "random" => Self::Random,
            "none" => Self::List(Vec::new()),
            _ => Self::List(option.split(',').map(pass).collect::<Result<_, _>>()?),
        })
    }
}

/// Writes what follows `spirv-opt`.
impl fmt::Display for Passes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Performance => Ok(()),
            Self::Size => f.write_str(":size"),
            Self::Random => f.write_str(":random"),
            Self::List(names) if names.is_empty() => f.write_str(":none"),
            Self::List(names) => write!(f, ":{}", names.join(",")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::step::{Made, Step};
    use crate::{Executor, Target};
    use isoshade_scene::corpus::corpus;
    use isoshade_scene::load::Input;

    #[test]
    fn the_last_pass_is_at_fault_whatever_its_option_unless_it_folds() {
        let names = ["ccp", "scalar-replacement=100", "simplify-instructions"].map(str::to_owned);
        assert_eq!(Passes::at_fault(&names[..2]), Some("scalar-replacement"));
        assert_eq!(Passes::at_fault(&names), None);
    }

    #[test]
    fn a_preset_and_its_list_give_the_same_module_and_every_drawn_pass_exists() {
        let Some(_) = isoshade_testing::program("spirv-opt") else { return };
        let inputs = corpus().unwrap().into_iter().map(|loaded| loaded.input);
        let mut shaders =
            inputs.filter_map(|it| if let Input::Bare(it) = it { Some(it) } else { None });
        let (shader, scratch) = (shaders.next().unwrap(), tempfile::tempdir().unwrap());
        let route = |passes| Target::new(vec![Step::SpirvOpt(passes)], Executor::None).route();
        let optimised = |passes| match route(passes).unwrap()[0].run(&shader, None, scratch.path())
        {
            Ok(Made::Module(binary)) => binary,
            other => panic!("{other:?}"),
        };
        for preset in [Passes::Performance, Passes::Size] {
            assert!(optimised(Passes::List(preset.names().unwrap())) == optimised(preset));
        }
        optimised(Passes::List(SOUND.map(str::to_owned).into()));
    }
}
