//! A differential shader fuzzer that carries its own judge.
//!
//! This crate is mainly the `isoshade` program. As a library it offers the bodies of cargo-fuzz
//! targets, in [`libfuzzer`].
#![cfg_attr(feature = "internals", allow(missing_docs))]

mod campaign;
mod choice;
mod cli;
mod config;
mod generate;
mod interp;
pub mod libfuzzer;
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

/// What the benchmarks need. No part of the API.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::campaign::Prepared;
    pub use crate::choice::Choices;
    pub use crate::config::Config;
    pub use crate::generate::{Avoid, Settings, Variant, synthesise, variant};
    pub use crate::interp::{Options, judge};
    pub use crate::oracle::{Case, Change, Examiner, Halt, Signature, Validation, Verdict};
    pub use crate::reduce::study::Study;
    pub use crate::report::{assembly, instructions, survivor};
    pub use crate::scene::amber::{read as read_amber, write as write_amber};
    pub use crate::scene::corpus::corpus;
    pub use crate::scene::load::fuzzed::{give_inputs, recognise};
    pub use crate::scene::load::{Input, Loaded, contents};
    pub use crate::scene::{
        Command, ImageShape, Program, Resource, Scene, ShaderId, Vertices, reflect,
    };
    pub use crate::spirv::text::{assemble, disassemble, read_listing};
    pub use crate::spirv::{Binary, Module, canonical};
    pub use crate::store::Errand;
    pub use crate::target::gpu::Gpu;
    pub use crate::target::step::naga::round_trip;
    pub use crate::target::worker::SUBCOMMAND as WORKER;
    pub use crate::target::{Backend, Executor, Limits, Setup};
    pub use crate::tool::run_within;
    pub use crate::transform::{Kind, Reference};
    pub use crate::triage::{Essence, Failure, Lab, Machine, passing_over};
}
