//! A report's `README.md`, ready to paste into a tracker.

use super::markdown::{block, cell, code, prose};
use super::values::WrongValue;
use super::{Report, assembly, instructions, json};
use crate::investigate::{Failure, Finding};
use crate::oracle::{Assessment, TOLERANCE, Verdict};
use crate::store::Files;
use isoshade_mutate::trigger::Trigger;
use isoshade_scene::{Language, Shader};
use isoshade_tools::{Program, counted};

/// The most lines of a shader, a diff or a log that are quoted.
const MAX_LINES: usize = 80;

/// The most characters of a message that a table shows.
const MAX_CELL: usize = 120;

/// `files` are the report's other files, and `reproduction` has the paragraphs of that section.
pub fn readme(report: &Report, files: &Files, reproduction: Vec<String>) -> String {
    let assessment = &report.finding.failure.assessment;
    let mut paragraphs = vec![format!("# {}", prose(&report.title())), report.explanation()];
    let text = report.minimal_text();
    let source = text.as_ref();
    paragraphs
        .extend(source.map(|(name, it)| block(it.language.key(), &excerpt(&it.as_str(), name))));
    paragraphs.push(block("text", &assessment.detail));
    paragraphs.extend(table_of_values(report));
    if files.iter().any(|(name, _)| name == "diff.png") {
        let images = "| ![expected](expected.png) | ![actual](actual.png) | ![wrong pixels in red](diff.png) |";
        paragraphs.push(format!("| Expected | Actual | Wrong pixels |\n|---|---|---|\n{images}"));
    }
    paragraphs.extend([circumstances(report), grounds(report)]);
    let log = assessment.log.trim();
    let log = (!log.is_empty() && log != assessment.detail)
        .then(|| block("text", &excerpt(log, "log.txt")));
    let sections = [
        (if source.is_some() { "What the compilers wrote" } else { "The shader" }, shader(report)),
        ("To reproduce", reproduction),
        ("Other targets", Vec::from_iter(others(report.finding))),
        ("Log", Vec::from_iter(log)),
        ("How it was found", origin(report)),
        ("Versions", vec![versions(report)]),
    ];
    for (title, section) in sections.into_iter().filter(|(_, it)| !it.is_empty()) {
        paragraphs.push(format!("## {title}"));
        paragraphs.extend(section);
    }
    paragraphs.retain(|it| !it.is_empty());
    paragraphs.join("\n\n") + "\n"
}

/// The expected and the actual values of a wrong output.
fn table_of_values(report: &Report) -> Option<String> {
    let Failure { case, assessment, .. } = &report.finding.failure;
    let output = cell(&case.scene[assessment.difference.as_ref()?.resource].name);
    let row = |it: WrongValue| format!("\n| {} | {} | {} |", it.offset, it.expected, it.actual);
    let rows = Some(String::from_iter(report.wrong_values().into_iter().map(row)));
    Some(format!(
        "| Byte of {output} | Expected | Actual |\n|---|---|---|{}",
        rows.filter(|it| !it.is_empty())?
    ))
}

/// What else is known of the failure.
fn circumstances(report: &Report) -> String {
    let Finding { failure, is_cut_short, .. } = report.finding;
    let passes = &failure.passes;
    let passes = passes.as_ref().map(|it| code(&format!("--{}", it.join(" --"))));
    let sentences = [
        (failure.assessment.product.is_some()).then(|| match &failure.assessment.output_text {
            Some((name, _)) => {
                format!("The message is about `compiled.spvasm`, which is `{name}` read back.")
            }
            None => "The message is about `compiled.spvasm`, which the compiler wrote.".to_owned(),
        }),
        failure.assessment.blamed().contains('+').then(|| {
            "No experiment tells which of the compilers in the title is at fault.".to_owned()
        }),
        report.finding.cause.trigger.as_ref().map(|it| match it {
            Trigger::OfModule(_) => {
                format!("The failure goes away once this is written in another way: {it}.")
            }
            Trigger::OfProgram(_) => format!("The failure needs this: {it}."),
        }),
        passes.map(|passes| format!("These passes are enough to show it: {passes}.")),
        failure.rate().map(|rate| match failure.is_confirmed() {
            true => format!("It failed in {rate}."),
            false => format!("**It was seen once, and is not confirmed:** it failed in {rate}."),
        }),
        Some(report.lowered().join("; "))
            .filter(|it| !it.is_empty())
            .map(|it| format!("When isoshade runs it, {it}.")),
        failure
            .setup
            .target
            .executor
            .remark()
            .filter(|_| failure.failing_step().is_none())
            .map(str::to_owned),
        report.baseline.map(|it| format!("It passes on {}.", code(&it.target.to_string()))),
        (*is_cut_short && failure.is_confirmed()).then(|| {
            "**It is not fully reduced yet.** A campaign goes on with it in its next run."
                .to_owned()
        }),
        report.finding.described.as_ref().map(|it| {
            format!(
                "**It is already described,** in {} of isoshade's source.",
                code(&format!("reports/{it}"))
            )
        }),
        report.finding.is_witness.then(|| {
            "The smallest shader is that bug's witness; the variant below was not reduced."
                .to_owned()
        }),
    ];
    Vec::from_iter(sentences.into_iter().flatten()).join(" ")
}

/// Why the fault is not the shader's.
fn grounds(report: &Report) -> String {
    let failure @ Failure { case, assessment, setup, .. } = &report.finding.failure;
    if report.minimal().error().is_some() {
        return "By isoshade's reader of WGSL, the shader has an error that a compiler must report when the module is created.".to_owned();
    }
    let binary = &report.minimal().binary;
    let minor = binary.vulkan_minor();
    let is_known = binary.decode().is_ok_and(|module| module.unknown_opcode().is_none());
    let layout =
        if isoshade_scene::load::has_scalar_layout(binary) { " --scalar-block-layout" } else { "" };
    let validity = match Program::SpirvVal.command() {
        _ if let Some(it) = report.minimal().source.as_ref().and_then(|it| it.printing) => format!(
            "The {} is printed from `minimal.wgsl`, whose meaning it has, and which is valid by isoshade's own reader of WGSL.",
            it.language
        ),
        _ if report.minimal().source.is_some() => {
            "The shader is valid by isoshade's own reader of WGSL.".to_owned()
        }
        Ok(_) if is_known => {
            format!("The shader passes `spirv-val --target-env vulkan1.{minor}{layout}`.")
        }
        Ok(_) => "**The shader was not validated:** it has an opcode that isoshade does not know."
            .to_owned(),
        Err(_) => "**The shader was not validated:** `spirv-val` was not installed.".to_owned(),
    };
    let meaning = match &case.standard {
        Ok(judgement) if !judgement.surely_ends() => {
            "isoshade's interpreter finds no undefined behaviour on these inputs. It skips a loop whose \
                  end depends on rounding, and checks only outputs that do not."
                .to_owned()
        }
        Ok(_) => {
            "isoshade's interpreter runs it to its end on these inputs, and finds no undefined \
                  behaviour. Only outputs that the specifications constrain are checked."
                .to_owned()
        }
        Err(why) if assessment.verdict == Verdict::Mismatch => format!(
            "**It was not judged** ({}), so undefined behaviour is not ruled out. Its outputs were \
             compared with the reference's on the same target: {TOLERANCE}.",
            code(&why.to_string())
        ),
        Err(why) => format!("It was not judged: {}.", code(&why.to_string())),
    };
    // On other executors a complaint does not stop a report, and is in its log.
    let is_ours = setup.target.executor.command("".as_ref(), 0).is_some();
    let has_run = is_ours && failure.is_confirmed() && failure.failing_step().is_none();
    let layer = match setup.validation_layer {
        Some(_) if has_run => " The Khronos validation layer reports no misuse of Vulkan.",
        _ => "",
    };
    format!("{validity} {meaning}{layer}")
}

fn shader(report: &Report) -> Vec<String> {
    let (Shader { binary, source, .. }, mut paragraphs) = (report.minimal(), Vec::new());
    if source.is_none() {
        let text = assembly(binary);
        let body = Vec::from_iter(text.lines().filter(|line| !line.starts_with("; "))).join("\n");
        paragraphs.push(format!(
            "`minimal.spvasm` has {}:",
            counted(instructions(binary).unwrap_or(0), "instruction")
        ));
        paragraphs.push(block("spirv", &excerpt(&body, "minimal.spvasm")));
    }
    let Assessment { input_text, output_text, .. } = &report.finding.failure.assessment;
    let mut quote = |introduction: String, name: &str, text: &str| {
        let language = name.rsplit('.').next().unwrap_or_default();
        paragraphs.extend([introduction, block(language, &excerpt(text, name))]);
    };
    if let Some((name, text)) = input_text
        .as_ref()
        .filter(|(_, text)| report.minimal_text().is_none_or(|it| it.1.as_str() != *text))
    {
        quote(format!("The compiler has read it as `{name}`:"), name, text);
    }
    if let Some((name, text)) = output_text {
        quote(format!("The compiler has written `{name}`:"), name, text);
    }
    if let Some((name, text)) = report.written() {
        let reader =
            if text.language == Language::Wgsl { "isoshade's own reader" } else { "glslang" };
        let introduction = format!(
            "A written shader reaches it too. What {reader} makes of `{name}` fails in the same way:"
        );
        quote(introduction, &name, &text.as_str());
    }
    paragraphs
}

fn others(finding: &Finding) -> Option<String> {
    let rows = finding.others.iter().map(|it| {
        let detail: String = it.detail.chars().take(MAX_CELL).collect();
        format!(
            "\n| {} | {} | {} | {} |",
            cell(&it.target),
            it.verdict,
            cell(&detail),
            cell(&it.version)
        )
    });
    let rows = Some(String::from_iter(rows)).filter(|it| !it.is_empty())?;
    Some(format!("| Target | Verdict | Detail | Version |\n|---|---|---|---|{rows}"))
}

fn origin(report: &Report) -> Vec<String> {
    let (origin, transformations) = (code(report.origin), &report.recipe.transformations);
    let [reference, variant, _] = report.shaders();
    let [first, second] = [("reference", reference), ("variant", variant)]
        .map(|(stem, it)| super::shader(stem, it).pop().unwrap_or_default());
    let names = [&*first.0, &*second.0];
    if transformations.is_empty() {
        return vec![format!(
            "`{}` is {origin}, with no transformation: the reference itself fails.",
            names[1]
        )];
    }
    if report.finding.is_cut_short && transformations.len() == report.unreduced_length
        || report.finding.is_witness
    {
        let count = counted(transformations.len(), "transformation");
        return vec![format!(
            "`{}` fails. It is `{}` ({origin}) after the {count} of `recipe.json`.",
            names[1], names[0]
        )];
    }
    let kinds =
        transformations.iter().map(|it| format!("- `{}`: {}", it.kind(), it.kind().summary()));
    let diff = match reference.source.as_ref() {
        Some(text) => {
            // A variant is printed, so its reference is too.
            let printed = text.tree().map(|it| it.to_string()).unwrap_or_default();
            text_diff(&printed, &String::from_utf8_lossy(&second.1), names)
        }
        None => match [reference, variant].map(|it| it.binary.decode()) {
            [Ok(a), Ok(b)] => isoshade_spirv::diff(&a, &b, names),
            _ => String::new(),
        },
    };
    let effect = if variant.error().is_some() {
        "of which the last plants the error"
    } else {
        "which keep the shader's meaning"
    };
    vec![
        format!(
            "`{}` ({origin}) does not fail, and `{}` does. They differ by these rewrites, {effect} ({} left of {}):",
            names[0],
            names[1],
            transformations.len(),
            report.unreduced_length
        ),
        excerpt(&kinds.collect::<Vec<_>>().join("\n"), "recipe.json"),
        block("diff", &excerpt(&diff, "the two files")),
    ]
}

/// A unified diff of two texts.
pub fn text_diff(old: &str, new: &str, [old_name, new_name]: [&str; 2]) -> String {
    similar::TextDiff::from_lines(old, new).unified_diff().header(old_name, new_name).to_string()
}

/// The start of `text`, which the file `whole` has all of.
pub fn excerpt(text: &str, whole: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    match lines.len().checked_sub(MAX_LINES) {
        Some(more @ 1..) => {
            format!(
                "{}\n... and {}; see {whole}",
                lines[..MAX_LINES].join("\n"),
                counted(more, "more line")
            )
        }
        _ => text.to_owned(),
    }
}

fn versions(report: &Report) -> String {
    let setup = &report.finding.failure.setup;
    let layer = setup.validation_layer.clone().map(|it| ("validation layer".to_owned(), it));
    let all = json::versions(setup.versions.clone())
        .into_iter()
        .chain(layer)
        .chain(setup.settings.clone());
    let mut lines: Vec<_> =
        all.map(|(name, it)| format!("- {}: {}", code(&name), code(&it))).collect();
    let (system, machine) = (std::env::consts::OS, std::env::consts::ARCH);
    let test = report.test.map(|it| format!(", in test {} of seed {}", it.index, it.seed));
    lines.push(format!("- Found on {system} {machine}{}", test.unwrap_or_default()));
    lines.join("\n")
}
