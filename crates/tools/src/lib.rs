//! Finding and running programs, and all that differs between systems.

mod causes;
mod command_line;
pub mod debugger;
pub mod hashes;
mod kit;
mod last_words;
mod library;
mod limits;
pub mod linked;
mod output;
mod pattern;
mod program;
mod quietly;
pub mod stop;
pub mod system;
mod terminal;
mod trust;
mod unavailable;
mod validate;
mod watch;

pub use causes::causes;
pub use command_line::{CommandLine, quote};
pub use kit::Kit;
pub use last_words::{gist, tells_of_crash};
pub use library::{GlslStage, Library, Loader};
pub use limits::{GivenLimits, Limits};
pub use output::{Finished, Log, PATIENCE, RunError, ask, run, run_within};
pub use pattern::pattern;
pub use program::{Program, Tools, first_line, is_older, tint_formats};
pub use quietly::{Panic, catch, quietly, sheltered};
pub use terminal::{counted, note, printable};
pub use trust::is_trusted;
pub use unavailable::Unavailable;
pub use validate::{Validity, validate, validate_with};
pub use watch::{Excess, Watch};
