//! Making variants that keep a shader's meaning, synthesising references, and cutting both down.

pub mod generate;
pub mod reduce;
pub mod transform;
pub mod trigger;
