//! Test-case reduction, with no knowledge of what is reduced.
//!
//! [`minimise`] cuts a list whose items depend on each other. [`reduce`] runs the passes of a
//! [`Problem`] to a fixed point, on several threads. Both keep to a [`Budget`], and try no
//! candidate twice.
//!
//! ```
//! use isoshade_reducer::{Budget, minimise};
//!
//! // Ten items, of which 7 needs 2. The failure takes 4 and 7.
//! let mut needs = vec![Vec::new(); 10];
//! needs[7].push(2);
//! let fails = |kept: &[usize]| Ok::<_, ()>(kept.contains(&4) && kept.contains(&7));
//! assert_eq!(minimise(&needs, Budget::of(100), fails).unwrap().best, [2, 4, 7]);
//! ```

#![warn(missing_docs)]

mod budget;
mod list;
mod passes;
mod race;

pub use budget::{Budget, Reduced};
pub use list::minimise;
pub use passes::{Cuts, Problem, reduce};
