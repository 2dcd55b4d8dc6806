//! Results on standard output, for people or as JSON Lines.

use std::io::{self, Write};

use isoshade_scene::{Outputs, Resource, Scene};
use isoshade_tools::Unavailable;
use serde_json::Value;

use super::status::Error;

/// The most values of a buffer that a summary shows.
const SHOWN_VALUES: usize = 8;

/// Where results go.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints one result.
    pub fn result(self, text: &str, json: &Value) -> Result<(), Error> {
        let line = if self.json { json.to_string() } else { isoshade_tools::printable(text) };
        match writeln!(io::stdout(), "{line}") {
            // A reader that has seen enough does not change the verdicts.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Unavailable(format!("cannot write the results: {error}")).into())
            }
            _ => Ok(()),
        }
    }
}

/// What a scene has output, in a few words.
pub fn summary(scene: &Scene, outputs: &Outputs) -> String {
    let each = outputs
        .iter()
        .map(|(&id, data)| format!("{} {}", scene[id].name, contents(&scene[id], data)));
    each.collect::<Vec<_>>().join("; ")
}

fn contents(resource: &Resource, data: &[u8]) -> String {
    let format = resource.format;
    let listed = |values: Vec<f64>| {
        let each = values
            .into_iter()
            .map(|it| if it.fract() == 0.0 { it.to_string() } else { (it as f32).to_string() });
        each.collect::<Vec<_>>().join(", ")
    };
    let mut elements: Vec<&[u8]> = data.chunks_exact(format.bytes()).collect();
    if resource.image().is_none() {
        let mut values = elements.into_iter().flat_map(|it| format.read(it));
        let first = listed(values.by_ref().take(SHOWN_VALUES).collect());
        return format!("holds {first}{}", if values.next().is_some() { ", ..." } else { "" });
    }
    elements.sort_unstable();
    elements.dedup();
    match elements[..] {
        [only] => format!("is solid ({})", listed(format.read(only).collect())),
        _ => format!("has {} colours", elements.len()),
    }
}
