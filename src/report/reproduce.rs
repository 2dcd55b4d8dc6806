//! The commands with which a report's failure is seen again.

use std::path::Path;
use std::process::Command;

use super::markdown::block;
use super::values::{self, WrongValue};
use super::{Report, piglit, portable};
use crate::investigate::Failure;
use crate::oracle::{Assessment, Verdict};
use isoshade_scene::{Language, amber};
use isoshade_targets::gpu::{Probe, webgpu_script};
use isoshade_targets::{Hop, Part, Role, Setup};
use isoshade_tools::Limits;

/// The file of the report that holds the module that fails.
const MODULE: &str = "minimal.spv";

/// The same for a program.
const SOURCE: &str = "minimal.wgsl";

/// The script that shows the failure of source text on WebGPU, if it takes a run or a device.
pub fn script(report: &Report) -> Option<(String, String)> {
    let failure @ Failure { case, assessment, .. } = &report.finding.failure;
    report.minimal().source.as_ref().filter(|it| it.printing.is_none()).filter(|_| {
        assessment.difference.is_some() && !assessment.is_undefined
            || failure.failing_step().is_none()
    })?;
    script_runner(failure)?;
    let wrong = assessment.difference.iter().flat_map(|difference| {
        let probe = |it: WrongValue| Probe {
            resource: difference.resource,
            offset: it.offset,
            channel: it.channel,
            expected: it.expected,
        };
        values::wrong(case, difference).into_iter().map(probe)
    });
    Some(("reproduce.mjs".to_owned(), webgpu_script(&case.scene, &Vec::from_iter(wrong))?))
}

/// The command for such a script, if one has the part at fault inside.
fn script_runner(failure: &Failure) -> Option<&'static str> {
    let target = &failure.setup.target;
    match failure.failing_step() {
        Some(0) => target.steps[0].compiler.script_runner(),
        _ => target.executor.script_runner().filter(|_| target.steps.is_empty()),
    }
}

/// The paragraphs of the README's section. `no_script` is what Amber lacks, if there are no scripts.
pub fn reproduction(report: &Report, no_script: Option<&str>) -> Vec<String> {
    let (Failure { setup, assessment, .. }, shader) = (&report.finding.failure, report.minimal());
    let mut paragraphs = without_isoshade(report, no_script.is_none());
    if let Some(((name, _), runner)) = script(report).zip(script_runner(&report.finding.failure)) {
        let introduction =
            format!("`{name}` gives the text to WebGPU, and prints what comes of it:");
        paragraphs.extend([introduction, block("sh", &format!("{runner} {name}"))]);
    } else if assessment.received.is_some() {
        paragraphs.push(
            "`compiled.amber` runs the module that the driver was given, and checks its outputs."
                .to_owned(),
        );
    }
    if piglit::shader_test(&report.finding.failure).is_some() {
        paragraphs.extend(["With piglit:".to_owned(), block("sh", piglit::COMMAND)]);
    }
    let file = match no_script {
        None => "test.amber",
        Some(what) => {
            paragraphs
                .push(format!("There is no `test.amber`, since Amber cannot express {what}."));
            if shader.source.is_some() { SOURCE } else { MODULE }
        }
    };
    let command = typed(&run_command(setup, report.limits, file));
    paragraphs.extend(["With isoshade:".to_owned(), block("sh", &command)]);
    let advice = portable::advice(&paragraphs);
    paragraphs.extend(advice);
    paragraphs
}

fn without_isoshade(report: &Report, has_script: bool) -> Vec<String> {
    let (Failure { setup, case, assessment: failure, .. }, shader) =
        (&report.finding.failure, report.minimal());
    let hops = hops(setup, failure);
    let (mut commands, product) = compilations(report, &hops);
    let minor = shader.binary.vulkan_minor();
    let is_in_step = matches!(failure.seen_at(), Some(Part::Step(_)));
    if failure.verdict == Verdict::InvalidOutput && failure.product.is_some() {
        commands.push(format!("spirv-val --target-env vulkan1.{minor} {product}"));
    }
    let is_in_bridge = failure.blame.as_ref().is_some_and(|it| it.name != setup.blamed_executor())
        && failure.verdict != Verdict::InvalidOutput;
    let needs_running = !is_in_step && !is_in_bridge || failure.verdict == Verdict::Mismatch;
    let executor = &setup.target.executor;
    let own = executor.command("test.amber".as_ref(), minor);
    let needs_running = needs_running && shader.source.is_none();
    let own = own.filter(|_| needs_running && product == MODULE);
    let own = own.map(|it| match setup.target.launcher_of_executor() {
        Some(launcher) => launcher.before(&it),
        None => it,
    });
    let runs_as_it_is = own.is_some();
    let extension = amber::extensions(&case.scene).next().filter(|_| runs_as_it_is && has_script);
    let own = own.filter(|_| has_script && extension.is_none());
    commands.extend(own.map(|mut it| typed(it.envs(&setup.environment))));

    let place = match setup.target.is_far() {
        true => "In this folder, where the target's launcher leads:",
        false => "In this folder:",
    };
    let mut paragraphs = Vec::new();
    if !commands.is_empty() {
        paragraphs.extend([place.to_owned(), block("sh", &commands.join("\n"))]);
    }
    paragraphs.extend(extension.map(|it| format!("Amber cannot run `test.amber`. {it}")));
    if needs_running && !runs_as_it_is {
        let route =
            if is_in_step { String::new() } else { format!(" through `{}`", executor.name()) };
        paragraphs.push(format!(
            "`test.amber` runs the shader and checks its outputs. Run `{product}`{route} in its place."
        ));
    }
    paragraphs.extend(hops.iter().filter_map(|hop| hop.compiler.remark()));
    paragraphs
}

/// The hops that lead to a failure. Where the report has the text that failed, they start from there.
fn hops(setup: &Setup, failure: &Assessment) -> Vec<Hop> {
    let route = setup.target.anchored().route().unwrap_or_default();
    let culprits = failure.blame.as_ref().map_or(&[][..], |blame| &blame.hops);
    let (first, last) =
        (culprits.first().copied().unwrap_or(0), culprits.last().copied().unwrap_or(0));
    // What a compiler has written wrongly is shown by the hops that read it.
    let shows_later = [Verdict::Mismatch, Verdict::InvalidOutput].contains(&failure.verdict);
    let seen = route.iter().rposition(|hop| Some(hop.part) == failure.seen_at());
    let end = if shows_later { seen.unwrap_or(route.len()).max(last) } else { last };
    let start = if failure.input_text.is_some() { first } else { 0 };
    let is_needed = |(at, hop): &(usize, Hop)| {
        (start..=end).contains(at)
            && (hop.role != Role::Check
                || *at >= first && failure.output_text.is_some()
                || *at == last)
    };
    route.into_iter().enumerate().filter(is_needed).map(|(_, hop)| hop).collect()
}

/// The command of each hop, and the name of the last file that is written.
fn compilations(report: &Report, hops: &[Hop]) -> (Vec<String>, String) {
    let (Failure { setup, assessment: failure, .. }, shader) =
        (&report.finding.failure, report.minimal());
    let (mut module, mut entry) = (MODULE.to_owned(), shader.entry.clone());
    let mut text = failure
        .input_text
        .as_ref()
        .map(|(name, _)| name.clone())
        .or(report.minimal_text().map(|it| it.0));
    let mut last = text.clone().unwrap_or(module.clone());
    if let Some((_, text)) = report.minimal_text() {
        entry = text.entry;
    }
    if let (Some((_, source)), Some(first)) = (&failure.input_text, hops.first()) {
        entry = first
            .compiler
            .input()
            .entry_name(source.as_bytes(), shader.stage, &entry)
            .unwrap_or(entry);
    }
    let mut commands = Vec::new();
    for (number, hop) in (1..).zip(hops) {
        let input =
            text.as_ref().filter(|_| hop.compiler.input() != Language::Spv).unwrap_or(&module);
        let output = hop.compiler.output().file_name(&format!("step{number}"), shader.stage);
        let mut command = hop.command(shader, &entry, Path::new(input), Path::new(&output));
        for (name, value) in &setup.target.conditions.environment {
            if command.get_envs().all(|(own, _)| own != name.as_str()) {
                command.env(name, value);
            }
        }
        commands.push(typed(&command));
        match hop.compiler.output() {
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
    if target.driver.manifest().is_some() || target.launcher_of_executor().is_some() {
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
