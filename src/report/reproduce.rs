//! The commands with which a report's failure is seen again.

use std::path::Path;
use std::process::Command;

use super::markdown::block;
use super::{Finding, portable};
use crate::oracle::{Assessment, Verdict};
use crate::triage::Failure;
use isoshade_scene::Shader;
use isoshade_targets::step::{Hop, Language, Role, Tool};
use isoshade_targets::{Executor, Limits, Phase, Setup};

/// The file of the report that holds the module that fails.
const MODULE: &str = "minimal.spv";

/// The paragraphs of the README's section. `no_script` is what Amber lacks, if there are no scripts.
pub fn reproduction(finding: &Finding, no_script: Option<&str>) -> Vec<String> {
    let (Failure { setup, assessment, .. }, shader) = (&finding.dossier.failure, finding.minimal());
    let mut paragraphs = without_isoshade(setup, assessment, shader, no_script.is_none());
    let file = match no_script {
        None => "test.amber",
        Some(what) => {
            paragraphs
                .push(format!("There is no `test.amber`, since Amber cannot express {what}."));
            MODULE
        }
    };
    let command = typed(&run_command(setup, finding.limits, file));
    paragraphs.extend(["With isoshade:".to_owned(), block("sh", &command)]);
    let advice = portable::advice(&paragraphs);
    paragraphs.extend(advice);
    paragraphs
}

fn without_isoshade(
    setup: &Setup,
    failure: &Assessment,
    shader: &Shader,
    has_script: bool,
) -> Vec<String> {
    let phase = failure.phase();
    let hops = hops(setup, failure, phase);
    let (mut commands, product) = compilations(setup, &hops, failure, shader);
    let minor = shader.binary.vulkan_minor();
    if failure.verdict == Verdict::InvalidOutput && product.ends_with(".spv") {
        commands.push(format!("spirv-val --target-env vulkan1.{minor} {product}"));
    }

    let needs_running =
        !matches!(phase, Some(Phase::Step(_))) || failure.verdict == Verdict::Mismatch;
    let executor = &setup.target.executor;
    let is_plain_vulkan = matches!(executor, Executor::Vulkan(_) | Executor::Radv { .. });
    let runs_as_it_is = needs_running && product == MODULE && is_plain_vulkan;
    if runs_as_it_is && has_script {
        let mut amber = Command::new("amber");
        amber.args(["-d", "-v", &format!("1.{}", minor.max(1))]).envs(&setup.environment);
        commands.push(typed(amber.arg("test.amber")));
    }

    let mut paragraphs = Vec::new();
    if !commands.is_empty() {
        paragraphs.extend(["In this folder:".to_owned(), block("sh", &commands.join("\n"))]);
    }
    if needs_running && !runs_as_it_is {
        let route = match executor {
            _ if matches!(phase, Some(Phase::Step(_))) => "",
            Executor::Wgpu(_) => " through wgpu",
            Executor::Dawn(_) => " through Dawn",
            _ => "",
        };
        paragraphs.push(format!(
            "`test.amber` runs the shader and checks its outputs. Run `{product}`{route} in its place."
        ));
    }
    if hops.iter().any(|hop| hop.tool == Tool::GlslangAfterNaga) {
        paragraphs.push(
            "naga's GLSL is for OpenGL, so glslang numbers its bindings anew. The name of each \
             resource holds the set and the binding that the script gives it."
                .to_owned(),
        );
    }
    paragraphs
}

/// The hops that lead to a failure in `phase`. Where the report has the text that failed, they
/// start from there.
fn hops(setup: &Setup, failure: &Assessment, phase: Option<Phase>) -> Vec<Hop> {
    let mut hops = setup.target.anchored().route().unwrap_or_default();
    if let Some(phase @ Phase::Step(_)) = phase {
        hops.truncate(hops.iter().rposition(|hop| hop.phase == phase).map_or(0, |at| at + 1));
        // Another project reads a step's text back only for it to be run.
        if failure.verdict != Verdict::Mismatch {
            hops.pop_if(|hop| hop.role == Role::Return);
        }
    }
    if failure.source.is_some() {
        hops.retain(|hop| Some(hop.phase) == phase && hop.role != Role::Bridge);
    }
    hops.retain(|hop| hop.role != Role::Check);
    hops
}

/// The command of each hop, and the name of the last file that is written.
fn compilations(
    setup: &Setup,
    hops: &[Hop],
    failure: &Assessment,
    shader: &Shader,
) -> (Vec<String>, String) {
    let (mut module, mut entry) = (MODULE.to_owned(), shader.entry.clone());
    let mut text = failure.source.as_ref().map(|(name, _)| name.clone());
    let mut last = text.clone().unwrap_or(module.clone());
    if let (Some((_, source)), Some(first)) = (&failure.source, hops.first()) {
        entry = first.tool.input().entry_name(source.as_bytes(), shader.stage).unwrap_or(entry);
    }
    let mut commands = Vec::new();
    for (number, hop) in (1..).zip(hops) {
        let input = text.as_ref().filter(|_| hop.tool.input() != Language::Spv).unwrap_or(&module);
        let output = hop.tool.output().file_name(&format!("step{number}"), shader.stage);
        let mut command = hop.command(shader, &entry, Path::new(input), Path::new(&output));
        if hop.tool == Tool::GlslangAfterNaga {
            command.args(["-R", "--auto-map-bindings"]);
        }
        for (name, value) in &setup.target.conditions.environment {
            if command.get_envs().all(|(own, _)| own != name.as_str()) {
                command.env(name, value);
            }
        }
        commands.push(typed(&command));
        match hop.tool.output() {
            _ if hop.role == Role::Validate => continue,
            Language::Spv => module.clone_from(&output),
            _ => text = Some(output.clone()),
        }
        last = output;
    }
    (commands, last)
}

/// A command with its variables, as it is typed into a POSIX shell.
fn typed(command: &Command) -> String {
    let assignments = command.get_envs().filter_map(|(name, value)| {
        Some(format!("{}={} ", name.display(), shell_words::quote(&value?.to_string_lossy())))
    });
    assignments.collect::<String>() + &isoshade_tools::quote(command)
}

fn run_command(setup: &Setup, limits: Limits, file: &str) -> Command {
    let (target, usual) = (&setup.target.anchored(), Limits::default());
    let mut command = Command::new("isoshade");
    command.args(["run", file, "--target", &target.to_string()]).envs(&setup.environment);
    if target.executor.driver().is_some_and(|driver| driver.manifest().is_some()) {
        command.env_remove("VK_DRIVER_FILES");
    }
    if let Some(compiler) = target.compiler() {
        command.args(["--compiler", &compiler.to_string()]);
    }
    if let Some(config) = &setup.config {
        command.arg("--config").arg(config);
    }
    if limits.time != usual.time {
        command.args(["--timeout", &humantime::format_duration(limits.time).to_string()]);
    }
    if limits.memory != usual.memory {
        command.args(["--memory", &(limits.memory >> 20).to_string()]);
    }
    command
}
