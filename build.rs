//! Rebuilds the library when the corpus that it embeds changes.

fn main() {
    println!("cargo::rerun-if-changed=corpus");
}
