//! A differential shader fuzzer that carries its own judge.
//!
//! This crate is mainly the `isoshade` program. As a library it offers the bodies of cargo-fuzz
//! targets.

mod campaign;
mod choice;
mod cli;
mod generate;
mod interp;
mod libfuzzer;
mod oracle;
mod reduce;
mod report;
mod scene;
mod spirv;
mod store;
mod target;
#[cfg(test)]
mod testing;
mod tool;
mod transform;
mod triage;

#[doc(hidden)]
pub use cli::main;
pub use libfuzzer::fuzz_naga;
