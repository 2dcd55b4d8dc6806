//! The commands with which a report's failure is seen again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Finding;
use super::markdown::block;
use crate::oracle::Verdict;
use crate::target::{Driver, Executor, Limits, Phase};
use crate::tool;

/// The paragraphs of the README's section. `no_script` is what Amber lacks, if there are no scripts.
pub fn reproduction(finding: &Finding, no_script: Option<&str>) -> Vec<String> {
    let Finding { setup, assessment, .. } = finding;
    let (target, shader) =
        (&setup.target.anchored(), &finding.variant.scene[finding.recipe.shader]);
    let phase = assessment.blame.as_ref().and_then(|blame| blame.phase);
    let count = if let Some(Phase::Step(index)) = phase { index + 1 } else { target.steps.len() };
    let minor = shader.binary.vulkan_minor();
    let mut commands = Vec::new();
    let mut module = PathBuf::from("variant.spv");
    for (index, step) in target.steps[..count].iter().enumerate() {
        let output = PathBuf::from(format!("step{}.spv", index + 1));
        commands.push(tool::quote(&step.command(shader, &module, &output)));
        module = output;
    }
    if assessment.verdict == Verdict::InvalidOutput {
        commands.push(format!("spirv-val --target-env vulkan1.{minor} {}", module.display()));
    }

    let needs_running =
        !matches!(phase, Some(Phase::Step(_))) || assessment.verdict == Verdict::Mismatch;
    let runs_as_it_is =
        needs_running && count == 0 && matches!(target.executor, Executor::Vulkan(_));
    if runs_as_it_is && no_script.is_none() {
        let mut variables = setup.environment.clone();
        if let Some(Driver::Manifest(path)) = target.executor.driver() {
            variables.insert("VK_DRIVER_FILES".to_owned(), path.display().to_string());
        }

        commands.push(format!(
            "{}amber -d -v 1.{} test.amber",
            assignments(&variables),
            minor.max(1)
        ));
    }
    let mut paragraphs = Vec::new();
    if !commands.is_empty() {
        paragraphs.extend(["In this folder:".to_owned(), block("sh", &commands.join("\n"))]);
    }
    if needs_running && !runs_as_it_is {
        let route = if matches!(target.executor, Executor::Wgpu(_)) { " through wgpu" } else { "" };
        let module = module.display();
        paragraphs.push(format!("`test.amber` runs the shader and checks its outputs. Run `{module}`{route} in its place."));
    }
    let file = match no_script {
        None => "test.amber",
        Some(what) => {
            paragraphs
                .push(format!("There are no Amber scripts, since Amber cannot express {what}."));
            "variant.spv"
        }
    };
    paragraphs.extend([
        "With isoshade:".to_owned(),
        block("sh", &(assignments(&setup.environment) + &run_command(finding, file.as_ref()))),
    ]);
    paragraphs
}

/// Variables, as a prefix to a command.
fn assignments(variables: &BTreeMap<String, String>) -> String {
    variables.iter().map(|(name, value)| format!("{name}={} ", shell_words::quote(value))).collect()
}

fn run_command(finding: &Finding, file: &Path) -> String {
    let (target, limits, usual) =
        (&finding.setup.target.anchored(), finding.limits, Limits::default());
    let mut command = std::process::Command::new("isoshade");
    command.arg("run").arg(file).args(["--target", &target.to_string()]);
    if let Some(compiler) = target.compiler() {
        command.args(["--compiler", &compiler.to_string()]);
    }
    if limits.time != usual.time {
        command.args(["--timeout", &humantime::format_duration(limits.time).to_string()]);
    }
    if limits.memory != usual.memory {
        command.args(["--memory", &(limits.memory >> 20).to_string()]);
    }
    tool::quote(&command)
}
