//! JUnit XML, which CI services show as a list of tests.

use minijinja::{Environment, Value, context};

const TEMPLATE: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
{%- set totals %} name="{{ suite }}" tests="{{ cases|length }}"
{%- for key, tag in [("failures", "failure"), ("errors", "error"), ("skipped", "skipped")] %} {{ key }}="{{ cases|selectattr("tag", "eq", tag)|length }}"
{%- endfor %} time="{{ time }}"{% endset %}
<testsuites{{ totals }}>
  <testsuite{{ totals }}>
{%- for case in cases %}
    <testcase name="{{ case.name }}" classname="{{ case.class }}" time="{{ case.time }}">
{%- if case.tag %}<{{ case.tag }} message="{{ case.message }}">{{ case.detail }}</{{ case.tag }}>{% endif -%}
    </testcase>
{%- endfor %}
  </testsuite>
</testsuites>
"#;

/// One line of the list.
#[derive(Clone, Debug)]
pub struct TestCase {
    /// What was run.
    pub name: String,
    /// The group that it is listed in.
    pub class: String,
    /// How long it took.
    pub seconds: f64,
    /// How it ended.
    pub outcome: Outcome,
}

/// How a test ended.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// Well.
    Passed,
    /// With a failure.
    Failed {
        /// In one line.
        message: String,
        /// In full.
        detail: String,
    },
    /// It does not count, for this reason.
    Skipped(String),
    /// It could not be run, for this reason.
    Error(String),
}

/// The document for one suite.
pub fn junit(suite: &str, cases: &[TestCase]) -> String {
    let time = |seconds: f64| format!("{:.3}", seconds.abs());
    let each = cases.iter().map(|case| {
        let (tag, message, detail) = match &case.outcome {
            Outcome::Passed => ("", "", ""),
            Outcome::Failed { message, detail } => ("failure", &**message, &**detail),
            Outcome::Skipped(why) => ("skipped", &**why, ""),
            Outcome::Error(why) => ("error", &**why, ""),
        };
        let [name, class, message, detail] = [&*case.name, &case.class, message, detail].map(legal);
        context!(name, class, tag, message, detail, time => time(case.seconds))
    });
    let values = context!(
        suite => legal(suite),
        time => time(cases.iter().map(|case| case.seconds).sum()),
        cases => each.collect::<Value>(),
    );
    // The name's ending turns escaping on.
    let xml = Environment::new().render_named_str("junit.xml", TEMPLATE, values);
    xml.expect("the template is fixed") + "\n"
}

/// `text` without the characters that XML cannot hold even when they are escaped.
fn legal(text: &str) -> String {
    isoshade_tools::printable(&text.replace("\r\n", "\n"))
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_outcome_is_counted_and_messages_stay_text() {
        let failed = Outcome::Failed { message: "a\"b".into(), detail: "]]><x>\0\u{ffff}&".into() };
        let cases =
            [Outcome::Passed, failed, Outcome::Skipped("known".into()), Outcome::Error("?".into())]
                .map(|outcome| TestCase {
                    name: "<n>".into(),
                    class: "c".into(),
                    seconds: 0.25,
                    outcome,
                });
        let totals = r#"name="s&amp;" tests="4" failures="1" errors="1" skipped="1" time="1.000""#;
        let case = r#"<testcase name="&lt;n&gt;" classname="c" time="0.250">"#;
        let expected = format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites {totals}>
  <testsuite {totals}>
    {case}</testcase>
    {case}<failure message="a&quot;b">]]&gt;&lt;x&gt;��&amp;</failure></testcase>
    {case}<skipped message="known"></skipped></testcase>
    {case}<error message="?"></error></testcase>
  </testsuite>
</testsuites>
"#
        );
        assert_eq!(junit("s&", &cases), expected);
    }
}
