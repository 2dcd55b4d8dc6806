//! Controls and decorations that steer a compiler and change no result.

pub mod no_contraction;
