//! Bugs that a tracker has already: the list `known` of `isoshade.toml`.

use serde::Deserialize;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, TomlError};

use crate::logs::Signature;

/// The known bugs.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Known(Vec<KnownBug>);

/// A bug that no longer counts as a failure.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownBug {
    signature: Signature,
    #[serde(default)]
    link: String,
}

impl KnownBug {
    /// Where its tracker has it, once somebody has said.
    pub fn link(&self) -> Option<&str> {
        Some(self.link.trim()).filter(|link| !link.is_empty())
    }
}

impl Known {
    /// The known bug that `signature` stands for. A weak one stands for none, since it would hide
    /// every later bug that says as little.
    pub fn matching(&self, signature: &Signature) -> Option<&KnownBug> {
        let exact = self.0.iter().filter(|bug| bug.signature == *signature);
        exact.chain(&self.0).find(|bug| bug.signature.is_same_bug(signature))
    }

    /// The signature of each.
    pub fn signatures(&self) -> impl Iterator<Item = &Signature> {
        self.0.iter().map(|bug| &bug.signature)
    }

    /// The text of a configuration, with `signatures` added to its known bugs. All else stays as
    /// its author wrote it.
    pub fn added_to(
        config: &str,
        signatures: &[&Signature],
        link: &str,
    ) -> Result<String, TomlError> {
        let entries = signatures.iter().map(|signature| {
            InlineTable::from_iter([("signature", &*signature.to_string()), ("link", link)])
        });
        let with_its_line_ends = |text: String| {
            let has_returns = config.contains("\r\n");
            if has_returns { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
        };
        let mut document: DocumentMut = config.parse()?;
        if let Some(list) = document.get_mut("known").and_then(Item::as_array_mut) {
            for entry in entries {
                list.push_formatted(toml_edit::Value::from(entry).decorated("\n  ", ""));
            }
            return Ok(with_its_line_ends(document.to_string()));
        }
        // Appended as text, since toml_edit would move a comment at the end below the new tables.
        let mut addition = DocumentMut::new();
        addition["known"] = entries.map(InlineTable::into_table).collect::<ArrayOfTables>().into();
        let gap = match config.chars().last() {
            None => "",
            Some('\n') => "\n",
            Some(_) => "\n\n",
        };
        Ok(config.to_owned() + &with_its_line_ends(format!("{gap}{addition}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn known(config: &str) -> Known {
        let mut table: toml::Table = config.parse().unwrap();
        table.remove("known").unwrap().try_into().unwrap()
    }

    #[test]
    fn a_bug_is_known_by_its_cause_unless_that_is_weak_or_another_parts() {
        let known = known(
            r#"known = [
                { signature = "crash: bad phi", link = "any" },
                { signature = "crash in naga: bad phi", link = "naga's" },
                { signature = "rejected in naga: no loops" },
                { signature = "crash in naga: SIGSEGV", link = "weak" },
                { signature = "hang in naga", link = "weak" },
            ]"#,
        );
        for (signature, link) in [
            ("crash in naga: bad phi", Some(Some("naga's"))),
            ("crash in cmd: bad phi", Some(Some("any"))),
            ("rejected: no loops", Some(None)),
            ("rejected in cmd: no loops", None),
            ("crash in naga: SIGSEGV", None),
            ("hang in naga", None),
        ] {
            let found = known.matching(&signature.parse().unwrap());
            assert_eq!(found.map(KnownBug::link), link, "{signature}");
        }
    }

    #[test]
    fn accepting_keeps_what_the_user_wrote() {
        let new: Signature = r#"crash in a: "it's" \ '''bad''' # phi"#.parse().unwrap();
        for config in [
            "",
            "# mine\r\nformat_version   = 1 # one\r\n\r\n[other]\r\na = 1\r\n# the end",
            "[[known]] # old\nsignature = 'crash: old one'\n\n[other]\n# the end\n",
        ] {
            let text = Known::added_to(config, &[&new], "L").unwrap();
            assert!(text.starts_with(config), "{text}");
            assert_eq!(known(&text).matching(&new).unwrap().link(), Some("L"));
            assert_eq!(text.contains("]]\r\n"), config.contains('\r'));
        }
        let inline = "# mine\nknown = [\n  # why\n  { signature = 'crash: old one' }, # old\n]\n";
        let text = Known::added_to(inline, &[&new], "").unwrap();
        assert!(["# mine", "# why", "# old"].iter().all(|it| text.contains(it)), "{text}");
        assert_eq!(known(&text).0.len(), 2);
    }
}
