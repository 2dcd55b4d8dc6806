//! A differential shader fuzzer that carries its own judge.
#![allow(dead_code, unused_imports)] // TEMPORARY

mod choice;
mod generate;
mod interp;
mod scene;
mod spirv;
mod target;
#[cfg(test)]
mod testing;
mod tool;
mod transform;
