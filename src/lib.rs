//! A differential shader fuzzer that carries its own judge.
//!
//! This crate is mainly the `isoshade` program. As a library it offers the bodies of cargo-fuzz
//! targets, in [`libfuzzer`].
#![warn(missing_docs)]

mod campaign;
mod cli;
mod config;
#[cfg(test)]
mod corpus_tests;
mod investigate;
mod language;
pub mod libfuzzer;
mod logs;
mod oracle;
mod report;
mod store;

#[doc(hidden)]
pub use cli::main;

/// What the benchmarks need. No part of the API.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::config::Config;
    pub use crate::investigate::{
        Buckets, Conclusion, Failure, Goal, Investigator, Scrutiny, Tester, Testers, passing_over,
    };
    pub use crate::logs::Signature;
    pub use crate::oracle::{Change, NoVerdict, Verdict};
    pub use crate::report::assembly;
    pub use crate::store::{StoredReport, script};
    pub use isoshade_choices::Choices;
    pub use isoshade_judge::{Case, Options, judge};
    pub use isoshade_mutate::generate::{Settings, Variant, variant};
    pub use isoshade_mutate::reduce::study::Study;
    pub use isoshade_mutate::transform::{Kind, Reference};
    pub use isoshade_mutate::{Mutator, Prepared, program};
    pub use isoshade_scene::amber::{read as read_amber, write as write_amber};
    pub use isoshade_scene::corpus::corpus;
    pub use isoshade_scene::load::fuzzed::{give_inputs, recognise};
    pub use isoshade_scene::load::{Input, contents};
    pub use isoshade_scene::wgsl::{first_shader as shader_of_wgsl, on_large_stack};
    pub use isoshade_scene::{
        Bound, Command, ImageShape, Program, Resource, Scene, Shader, ShaderId, Vertices, reflect,
    };
    pub use isoshade_source::syntax::parse as parse_wgsl;
    pub use isoshade_spirv::text::{assemble, disassemble, read_listing};
    pub use isoshade_spirv::{Binary, Module, canonical};
    pub use isoshade_targets::Setup;
    pub use isoshade_targets::compiler::naga::round_trip;
    pub use isoshade_targets::gpu::Gpu;
    pub use isoshade_targets::quirks::avoided_by_naga;
    pub use isoshade_targets::worker::SUBCOMMAND as WORKER;
    pub use isoshade_tools::{Limits, RunError, run_within};
}
