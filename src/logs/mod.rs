//! Reading other tools' output: what a log says of the cause of a failure, and folders of logs.

mod lines;
mod noise;
mod pairing;
mod pile;
mod reader;
mod rules;
mod shapes;
mod signature;
mod sources;
mod stack;
#[cfg(test)]
mod tests;

pub use self::noise::without_ids;
pub use self::pile::{Apart, Member, Pile};
pub use self::reader::Reading;
pub use self::rules::Rules;
pub use self::signature::Signature;
use self::signature::{failure_named, one_line};
