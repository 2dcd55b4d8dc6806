//! A command that the user gave, split into words. No shell ever sees it.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::PathBuf;
use std::process::Command;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A program and its arguments, which may hold placeholders such as `{in}`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommandLine {
    program: String,
    arguments: Vec<String>,
}

impl CommandLine {
    /// Whether an argument holds `placeholder`.
    pub fn mentions(&self, placeholder: &str) -> bool {
        self.arguments.iter().any(|argument| argument.contains(placeholder))
    }

    /// Where the program is.
    pub fn locate(&self) -> Result<PathBuf, String> {
        which::which(&self.program)
            .map_err(|_| format!("`{}` is not a program that can be run", self.program))
    }

    /// This command as it must be typed in another folder.
    pub fn anchored(&self) -> Self {
        let is_path = self.program.contains(std::path::is_separator);
        let absolute = std::path::absolute(&self.program).ok().filter(|_| is_path);
        let program = absolute.map_or_else(|| self.program.clone(), |it| it.display().to_string());
        Self { program, arguments: self.arguments.clone() }
    }

    /// The command, with each placeholder replaced by its value.
    pub fn command(&self, values: &[(&str, &OsStr)]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(self.arguments.iter().map(|argument| fill(argument, values)));
        command
    }
}

/// Replaces in one pass, so that a value is never taken for a placeholder.
fn fill(mut argument: &str, values: &[(&str, &OsStr)]) -> OsString {
    let mut filled = OsString::new();
    let first_in = |text: &str| {
        values.iter().filter_map(|&(name, value)| Some((text.find(name)?, name, value))).min()
    };
    while let Some((at, name, value)) = first_in(argument) {
        filled.push(&argument[..at]);
        filled.push(value);
        argument = &argument[at + name.len()..];
    }
    filled.push(argument);
    filled
}

/// A command as it would be typed into a POSIX shell.
pub fn quote(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    shell_words::join(words.map(OsStr::to_string_lossy))
}

impl FromStr for CommandLine {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let words = super::system::split_words(line).map_err(|error| error.to_string())?;
        let (program, arguments) = words.split_first().ok_or("the command is empty")?;
        Ok(Self { program: program.clone(), arguments: arguments.to_vec() })
    }
}

impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quote(&self.command(&[])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_stay_text() {
        let line: CommandLine = "'my cc' --out={out} {in} '; $HOME'".parse().unwrap();
        let command = line.command(&[("{in}", "a {out}".as_ref()), ("{out}", "b;c".as_ref())]);
        assert_eq!(command.get_program(), "my cc");
        assert!(command.get_args().eq(["--out=b;c", "a {out}", "; $HOME"]));
        assert_eq!(line.to_string().parse(), Ok(line));
    }
}
