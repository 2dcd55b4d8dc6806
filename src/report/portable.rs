//! Keeping this machine's paths out of a report, which is pasted into other people's trackers.

use std::borrow::Cow;

use crate::store::{Files, REPORT_JSON};
use isoshade_tools::{Kit, Tools};

/// Writes the set-up script's folder as its variable, and isoshade's own path as its name.
pub fn make(files: &mut Files) {
    let kit = kit_folder();
    let program = isoshade_tools::system::own_path().map(|it| it.display().to_string());
    let texts =
        files.iter_mut().filter(|it| ["README.md", "log.txt", REPORT_JSON].contains(&&*it.0));
    for (_, bytes) in texts {
        let mut text = String::from_utf8_lossy(bytes).into_owned();
        if let Some(folder) = &kit {
            text = with_variable(&text, folder);
        }
        if let Ok(program) = &program {
            // As glibc prints a frame.
            text = text.replace(&format!("{program}("), "isoshade(");
        }
        *bytes = text.into();
    }
}

/// What the reader must be told, if [`make`] will put the variable into one of `paragraphs`.
pub fn advice(paragraphs: &[String]) -> Option<String> {
    let (start, variable) = (kit_folder()? + "/", Kit::VARIABLE);
    paragraphs.iter().any(|it| it.contains(&start)).then(|| {
        format!(
            "Set `{variable}` to the folder that isoshade's `scripts/setup` fills, or put your own \
             build in its place."
        )
    })
}

/// A stored report's `text`, with the folder back in the place of its variable. `spell` writes the
/// folder as the text needs it.
pub fn restore(text: &str, spell: impl FnOnce(&str) -> Cow<str>) -> String {
    match kit_folder() {
        Some(folder) => text.replace(&format!("${}", Kit::VARIABLE), &spell(&folder)),
        None => text.to_owned(),
    }
}

/// The set-up script's folder, with no slash at its end.
fn kit_folder() -> Option<String> {
    let folder = Tools::installed().kit()?.folder().display().to_string();
    Some(folder.trim_end_matches('/').to_owned()).filter(|it| !it.is_empty())
}

fn with_variable(text: &str, folder: &str) -> String {
    let variable = Kit::VARIABLE;
    // A shell expands nothing between single quotes.
    let text = text.replace(&format!("'{folder}/"), &format!("${variable}'/"));
    text.replace(&format!("{folder}/"), &format!("${variable}/"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_folder_becomes_its_variable_also_between_quotes() {
        let text = "/k/tools/opt -O; A='/k/a b.json' amber /kit";
        let expected = "$ISOSHADE_DRIVERS/tools/opt -O; A=$ISOSHADE_DRIVERS'/a b.json' amber /kit";
        assert_eq!(super::with_variable(text, "/k"), expected);
    }
}
