//! A command that the user gave, split into words. No shell ever sees it.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

use serde::de::{self, value::SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A program and its arguments, which may hold placeholders such as `{in}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandLine {
    program: String,
    arguments: Vec<String>,
}

impl CommandLine {
    /// Whether an argument holds `placeholder`.
    pub fn mentions(&self, placeholder: &str) -> bool {
        self.arguments.iter().any(|argument| argument.contains(placeholder))
    }

    /// The program, and its first argument if that is a file, as an interpreter's script is.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let script = self.arguments.first().map(PathBuf::from).filter(|it| it.is_file());
        self.locate().ok().into_iter().chain(script)
    }

    /// Where the program is.
    pub fn locate(&self) -> Result<PathBuf, String> {
        which::which(&self.program)
            .map_err(|_| format!("`{}` is not a program that can be run", self.program))
    }

    /// This command as it must be typed in another folder.
    pub fn anchored(&self) -> Self {
        self.anchored_in(Path::new("."))
    }

    /// This command, written for `folder`, as it must be typed in another. An argument is taken for
    /// a path if it looks like one and names a file.
    pub fn anchored_in(&self, folder: &Path) -> Self {
        let anchor = |word: &String, is_path: bool| {
            let absolute = std::path::absolute(folder.join(word)).ok().filter(|_| is_path);
            absolute.map_or_else(|| word.clone(), |it| it.display().to_string())
        };
        let has_folder = |word: &str| word.contains(std::path::is_separator);
        let is_file = |it: &str| (has_folder(it) || it.contains('.')) && folder.join(it).is_file();
        Self {
            program: anchor(&self.program, has_folder(&self.program)),
            arguments: self.arguments.iter().map(|word| anchor(word, is_file(word))).collect(),
        }
    }

    /// The same for the program alone, since the arguments may be meant for another machine.
    pub fn with_program_in(&self, folder: &Path) -> Self {
        Self { arguments: self.arguments.clone(), ..self.anchored_in(folder) }
    }

    /// The program that is the first of `words`, with the rest as its arguments.
    pub fn of_words(words: &[String]) -> Result<Self, String> {
        let (program, arguments) = words.split_first().ok_or("the command is empty")?;
        Ok(Self { program: program.clone(), arguments: arguments.to_vec() })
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
        Self::of_words(&super::system::split_words(line).map_err(|error| error.to_string())?)
    }
}

/// It is written as its words.
impl Serialize for CommandLine {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [std::slice::from_ref(&self.program), &self.arguments].concat().serialize(serializer)
    }
}

/// It is read from its words, or from one string.
impl<'de> Deserialize<'de> for CommandLine {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> de::Visitor<'de> for Either {
            type Value = CommandLine;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a command, as a string or an array of strings")
            }

            fn visit_str<E: de::Error>(self, line: &str) -> Result<CommandLine, E> {
                line.parse().map_err(E::custom)
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, words: A) -> Result<CommandLine, A::Error> {
                let words = Vec::deserialize(SeqAccessDeserializer::new(words))?;
                CommandLine::of_words(&words).map_err(de::Error::custom)
            }
        }
        match deserializer.is_human_readable() {
            true => deserializer.deserialize_any(Either),
            false => deserializer.deserialize_seq(Either),
        }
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
