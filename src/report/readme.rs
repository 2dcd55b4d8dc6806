//! A report's `README.md`, ready to paste into a tracker.

use similar::TextDiff;

use super::markdown::{block, code};
use super::reproduce::reproduction;
use super::{Finding, assembly};
use crate::oracle::{TOLERANCE, Verdict};
use crate::store::Files;
use crate::tool::Program;

/// The most lines of a diff or a log that are quoted.
const MAX_LINES: usize = 80;

/// `files` are the report's other files; `no_script` is what Amber lacks, if they have no scripts.
pub fn readme(finding: &Finding, files: &Files, no_script: Option<&str>) -> String {
    let mut paragraphs =
        vec![format!("# {}", headline(finding)), block("text", &finding.assessment.detail)];
    if files.iter().any(|(name, _)| name == "diff.png") {
        let images = "| ![expected](expected.png) | ![actual](actual.png) | ![wrong pixels in red](diff.png) |";
        paragraphs.push(format!("| Expected | Actual | Wrong pixels |\n|---|---|---|\n{images}"));
    }
    if finding.assessment.product.is_some() {
        paragraphs.push(
            "That is said of `compiled.spvasm`, which is what the compiler wrote.".to_owned(),
        );
    }
    paragraphs.push(grounds(finding));
    paragraphs.push("## The shader".to_owned());
    paragraphs.extend(shader(finding));
    if finding.is_cut_short {
        paragraphs.push("The campaign ended before the reduction did.".to_owned());
    }
    paragraphs.push("## To reproduce".to_owned());
    paragraphs.extend(reproduction(finding, no_script));
    let log = finding.assessment.log.trim();
    if !log.is_empty() && log != finding.assessment.detail {
        paragraphs.extend(["## Log".to_owned(), block("text", &excerpt(log, "log.txt"))]);
    }
    paragraphs.extend(["## Versions".to_owned(), versions(finding)]);
    paragraphs.join("\n\n") + "\n"
}

fn headline(finding: &Finding) -> String {
    let what = match finding.assessment.verdict {
        Verdict::Crash => "crashes on",
        Verdict::Hang => "hangs on",
        Verdict::InvalidOutput => "writes invalid SPIR-V for",
        Verdict::Rejected => "refuses",
        Verdict::DeviceLost => "loses the device on",
        Verdict::Flaky => "sometimes fails on",
        _ => "miscompiles",
    };
    let who = finding.assessment.blame.as_ref().map_or("the target", |blame| &blame.name);
    format!("{} {what} a {} shader", code(who), finding.variant.scene[finding.recipe.shader].stage)
}

/// Why the fault is not the shader's.
fn grounds(finding: &Finding) -> String {
    let binary = finding.binaries()[1];
    let minor = binary.vulkan_minor();
    let is_known = binary.decode().is_ok_and(|module| module.unknown_opcode().is_none());
    let validity = match Program::SpirvVal.command() {
        Ok(_) if is_known => format!("The shader passes `spirv-val --target-env vulkan1.{minor}`."),
        Ok(_) => "**The shader was not validated:** it has an opcode that isoshade does not know."
            .to_owned(),
        Err(_) => "**The shader was not validated:** `spirv-val` was not installed.".to_owned(),
    };
    let meaning = match &finding.variant.standard {
        Ok(_) => {
            "isoshade's interpreter runs it to its end on these inputs, and finds no undefined \
                  behaviour. Only outputs that the specifications constrain are checked."
                .to_owned()
        }
        Err(why) if finding.assessment.verdict == Verdict::Mismatch => format!(
            "**It was not judged** ({}), so undefined behaviour is not ruled out. Its outputs were \
             compared with the reference's on the same target: {TOLERANCE}.",
            code(&why.to_string())
        ),
        Err(why) => format!("It was not judged: {}.", code(&why.to_string())),
    };
    format!("{validity} {meaning}")
}

fn shader(finding: &Finding) -> Vec<String> {
    let origin = code(finding.origin);
    let transformations = &finding.recipe.transformations;
    if transformations.is_empty() {
        return vec![format!(
            "`variant.spvasm` is {origin}, with no transformation: the reference itself fails."
        )];
    }
    let kinds =
        transformations.iter().map(|it| format!("- `{}`: {}", it.kind(), it.kind().summary()));
    let [reference, variant] = finding.binaries().map(|binary| {
        // The header's bound differs too, and says nothing.
        assembly(binary)
            .lines()
            .filter(|line| !line.starts_with("; "))
            .flat_map(|it| [it, "\n"])
            .collect::<String>()
    });
    let diff = TextDiff::from_lines(&reference, &variant);
    let diff = diff.unified_diff().header("reference.spvasm", "variant.spvasm").to_string();
    vec![
        format!(
            "`reference.spvasm` ({origin}) does not fail, and `variant.spvasm` does. They differ by \
             these rewrites, which keep the shader's meaning ({} left of {}):",
            transformations.len(),
            finding.unreduced_length
        ),
        excerpt(&kinds.collect::<Vec<_>>().join("\n"), "recipe.json"),
        block("diff", &excerpt(&diff, "the two .spvasm files")),
    ]
}

fn excerpt(text: &str, whole: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    match lines.len().checked_sub(MAX_LINES) {
        Some(more @ 1..) => {
            format!("{}\n... and {more} more lines; see {whole}", lines[..MAX_LINES].join("\n"))
        }
        _ => text.to_owned(),
    }
}

fn versions(finding: &Finding) -> String {
    let mut lines: Vec<String> = (finding.setup.versions.iter())
        .map(|(name, version)| format!("- {}: {}", code(name), code(version)))
        .collect();
    lines.extend(
        Program::SpirvVal.version().map(|version| format!("- `spirv-val`: {}", code(&version))),
    );
    let (version, system) = (env!("CARGO_PKG_VERSION"), std::env::consts::OS);
    let Finding { seed, test, .. } = finding;
    let machine = std::env::consts::ARCH;
    lines.push(format!(
        "- Found by isoshade {version} on {system} {machine}, in test {test} of seed {seed}"
    ));
    lines.join("\n")
}
