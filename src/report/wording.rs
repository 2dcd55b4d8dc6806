//! A bug in a maintainer's words: its title, what is wrong, and the rule that says so.

use std::sync::LazyLock;

use isoshade_scene::Language;
use isoshade_tools::pattern;
use regex::Regex;

use crate::investigate::Cause;
use crate::logs::Signature;
use crate::oracle::Verdict;

/// The most characters of a message in a title.
const MAX_MESSAGE: usize = 90;

/// The words of a message that would fill a title before it has told one bug from another.
static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\S+ IR validation failed before \S+ |internal error: entered unreachable code: ")
});

/// What a verdict means, and further words by which people look for it.
pub fn meaning(verdict: Verdict) -> (&'static str, &'static str) {
    match verdict {
        Verdict::Pass => ("Nothing was wrong.", ""),
        Verdict::Mismatch => (
            "A wrong output: the compiled shader gives a value that the specifications rule out.",
            "wrong output wrong result wrong code miscompile miscompiles miscompiled miscompilation",
        ),
        Verdict::Crash => {
            ("The compiler died, panicked or outgrew the memory limit.", "crashes panic abort ice")
        }
        Verdict::Hang => (
            "The compiler, or the shader that it made, outlasted the time limit.",
            "hangs timeout slow",
        ),
        Verdict::InvalidOutput => {
            ("The compiler wrote a module or a text that is not valid.", "invalid output")
        }
        Verdict::Rejected => {
            ("The compiler refused a valid shader.", "refusal refused refuses rejects")
        }
        Verdict::AcceptedInvalid => {
            ("The compiler took a program that it must refuse.", "accepts invalid")
        }
        Verdict::DeviceLost => ("The driver gave up the device.", "device lost reset"),
        Verdict::Flaky => ("Fresh runs of one shader disagree.", "intermittent sometimes"),
        Verdict::Undefined => ("The shader has undefined behaviour, which blames nobody.", ""),
        Verdict::Unsupported => {
            ("The shader needs something that the target lacks, which blames nobody.", "")
        }
    }
}

/// Wrong outputs come first, then crashes, then refusals.
pub fn severity(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Mismatch => 0,
        Verdict::Crash | Verdict::DeviceLost => 1,
        Verdict::Hang => 2,
        Verdict::InvalidOutput => 3,
        Verdict::Flaky => 4,
        Verdict::Rejected => 5,
        _ => 6,
    }
}

/// One line, in which code stands between backticks. `failure` is the verdict of a run that fails.
pub fn title(signature: &Signature, cause: Option<&Cause>, failure: Verdict) -> String {
    let is_flaky = signature.verdict() == Verdict::Flaky;
    let symptom = cause.map_or(signature, |it| &it.symptom);
    let steady = symptom.cause().parse::<Signature>().ok().filter(|_| is_flaky);
    let message = steady.as_ref().unwrap_or(symptom).cause();
    let what = match failure {
        Verdict::Crash => "crash",
        Verdict::Hang => "hang",
        Verdict::InvalidOutput => "invalid output",
        Verdict::Rejected => "valid shader rejected",
        Verdict::AcceptedInvalid => "invalid shader accepted",
        Verdict::DeviceLost => "device lost",
        _ => "wrong result",
    };
    let who = match (signature.blame(), cause.and_then(|it| it.pass.as_ref())) {
        (Some(blame), Some(pass)) => format!("{blame} --{pass}: "),
        (blame, _) => blame.map(|it| format!("{it}: ")).unwrap_or_default(),
    };
    let when = if is_flaky { "intermittent " } else { "" };
    let trigger = cause
        .and_then(|it| it.trigger.as_ref())
        .filter(|_| symptom.is_weak() || message.len() < MAX_MESSAGE / 2);
    let languages = cause.map(|it| it.languages.suffix()).unwrap_or_default();
    let on = trigger.map(|it| format!(" on {it}{languages}")).unwrap_or_default();
    let message = &*FILLER.replace(message, "");
    let said = match message.char_indices().nth(MAX_MESSAGE) {
        _ if message.is_empty() => String::new(),
        Some((end, _)) => format!(": {}…", &message[..end]),
        None => format!(": {message}"),
    };
    format!("{who}{when}{what}{on}{said}")
}

/// What is wrong with a shader in `language`, and which rule says so. `is_float` is of a wrong output.
pub fn explanation(cause: &Cause, failure: Verdict, language: Language, is_float: bool) -> String {
    let is_module = language == Language::Spv;
    let validity = match language {
        Language::Spv => "meets the \"Validation Rules\" of the SPIR-V specification".to_owned(),
        Language::Wgsl => {
            "has no error by the section \"Errors\" of the WGSL specification".to_owned()
        }
        language => format!("is valid {language}"),
    };
    // A trigger is of the program, which only says what printed text must output.
    let is_printed = Language::PRINTED.contains(&language);
    let trigger = cause.trigger.as_ref().filter(|_| !is_printed || failure == Verdict::Mismatch);
    let rule = trigger.map(|it| it.rule());
    let printed = if is_printed { ", which the text spells out" } else { "" };
    match failure {
        Verdict::Mismatch => {
            let whole = if is_module { "SPIR-V" } else { "WGSL" };
            let rule =
                rule.unwrap_or(format!("the {whole} specification defines each of its operations"));
            let precision = match (is_float, is_module) {
                (false, _) => "",
                (true, true) => {
                    " The value is outside what Vulkan's \"Precision and Operation of SPIR-V Instructions\" allows."
                }
                (true, false) => {
                    " The value is outside what WGSL's \"Floating Point Accuracy\" allows."
                }
            };
            format!(
                "The compiled shader does not give the outputs that it must: {rule}{printed}.{precision}"
            )
        }
        Verdict::InvalidOutput => format!(
            "The shader {validity}, but what the compiler writes for it breaks the rule of its language that is quoted below."
        ),
        Verdict::AcceptedInvalid => {
            "The compiler takes a shader that has a shader-creation error, which by the \
            section \"Errors\" of the WGSL specification it must report."
                .to_owned()
        }
        _ => {
            let what = match failure {
                Verdict::Crash => "The compiler crashes on",
                Verdict::Hang => "The compiler, or what it makes, does not end on",
                Verdict::DeviceLost => "The driver loses the device on",
                _ => "The compiler refuses",
            };
            format!(
                "{what} a shader that {validity}{}.",
                rule.map(|it| format!("; {it}")).unwrap_or_default()
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use isoshade_mutate::trigger::Trigger;

    use super::*;

    fn cause(symptom: &str, trigger: Option<&str>, pass: Option<&str>) -> Cause {
        let (trigger, pass) = (trigger.and_then(Trigger::of_operation), pass.map(str::to_owned));
        Cause { trigger, pass, ..Cause::bare(symptom.parse().unwrap()) }
    }

    #[test]
    fn a_title_names_the_compiler_the_failure_and_what_sets_it_off() {
        use Verdict::*;
        for (cause, failure, expected) in [
            (
                cause("mismatch in spirv-opt", Some("OpSDiv"), Some("ccp")),
                Mismatch,
                "spirv-opt --ccp: wrong result on OpSDiv",
            ),
            (
                cause("crash in naga: bad phi", Some("OpPhi"), None),
                Crash,
                "naga: crash on OpPhi: bad phi",
            ),
            (
                cause(
                    "crash in tint: a.cc:N: IR validation failed before core.Fold: bad exit",
                    None,
                    None,
                ),
                Crash,
                "tint: crash: bad exit",
            ),
            (
                cause("rejected in tint: no `f16` here", None, None),
                Rejected,
                "tint: valid shader rejected: no `f16` here",
            ),
            (
                cause("flaky in cmd: crash: bad phi", None, None),
                Crash,
                "cmd: intermittent crash: bad phi",
            ),
        ] {
            assert_eq!(title(&cause.signature(), Some(&cause), failure), expected);
        }
    }

    #[test]
    fn an_explanation_names_its_rule() {
        let said = explanation(
            &cause("mismatch in a", Some("OpFRem"), None),
            Verdict::Mismatch,
            Language::Spv,
            true,
        );
        assert!(
            said.contains("specification defines `OpFRem`.") && said.contains("Precision"),
            "{said}"
        );
    }
}
