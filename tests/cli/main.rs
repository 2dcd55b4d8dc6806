//! The `isoshade` program, run as a user runs it, on real drivers.

mod amber;
mod artefacts;
mod bad_input;
mod campaigns;
mod durability;
mod executors;
mod hardware;
mod harness;
mod hunt;
mod inputs;
mod judge;
mod libraries;
mod own_builds;
mod package;
mod recipes;
mod site;
mod suite;
mod triage;
mod triage_loop;
mod workers;
