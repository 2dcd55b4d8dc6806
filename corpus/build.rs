//! Rebuilds the crate when the shaders that it embeds change.

fn main() {
    println!("cargo::rerun-if-changed=.");
}
