//! Finding and running programs, and all that differs between systems.

mod causes;
mod command_line;
mod output;
mod program;
pub mod system;
mod terminal;
mod validate;

pub use causes::causes;
pub use command_line::{CommandLine, quote};
pub use output::{Finished, Log, run};
pub use program::Program;
pub use terminal::{note, printable};
pub use validate::{Validity, validate};
