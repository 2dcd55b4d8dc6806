//! What the tests of each kind are written with.
//!
//! A step is a kind and its data: `split-block {"before": %a}`. There `%a` stands for the handle
//! of the instruction that defines `%a`, and `%a+1` for the one after it. Steps have the serial
//! numbers 0, 1 and so on, so `"@0.2"` names what the first one made.

pub(crate) mod manual;

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

pub use insta::assert_snapshot;
use regex::{Captures, Regex};

use super::{Reference, Transformation};
use isoshade_spirv::{Id, Module, text};

/// A shader whose ids have names.
pub struct Fixture {
    pub module: Module,
    /// By id, from 1.
    names: Vec<String>,
}

/// The text of the usual fixture.
pub const FRAGMENT: &str = include_str!("fragment.spvasm");

/// The text of the fixture that is a compute shader.
pub const COMPUTE: &str = include_str!("compute.spvasm");

/// What `PIECE` stands for in a step: donated code that squares its argument.
const PIECE: &str = "\"OpCapability Shader OpMemoryModel Logical GLSL450 %1 = OpTypeInt 32 0 \
    %2 = OpTypeFunction %1 %1 %3 = OpFunction %1 None %2 %4 = OpFunctionParameter %1 \
    %5 = OpLabel %6 = OpIMul %1 %4 %4 OpReturnValue %6 OpFunctionEnd\"";

static ID: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"%(\w+)(?:\+(\d+))?").unwrap());

impl Fixture {
    pub fn new(source: &str) -> Self {
        let mut names = Vec::new();
        let numbered = ID.replace_all(source, |found: &Captures| {
            if !names.iter().any(|name| name == &found[1]) {
                names.push(found[1].to_owned());
            }
            format!("%{}", names.iter().position(|name| name == &found[1]).unwrap() + 1)
        });
        Self { module: text::assemble(&numbered, None).unwrap(), names }
    }

    fn steps(&self, steps: &[&str]) -> Vec<Transformation> {
        let handle = |found: &Captures| {
            let id = self.names.iter().position(|name| name == &found[1]).expect(&found[0]) + 1;
            let mut instructions = self.module.instructions.iter();
            let place = instructions.position(|inst| inst.id == Some(Id(id as u32))).unwrap();
            format!("\"@{}\"", place + found.get(2).map_or(0, |by| by.as_str().parse().unwrap()))
        };
        let each = steps.iter().enumerate().map(|(serial, step)| {
            let (kind, data) = step.split_once(" {").unwrap();
            let data = ID.replace_all(data, handle).replace("PIECE", PIECE);
            let json = format!("{{\"serial\": {serial}, \"kind\": \"{kind}\", {data}");
            serde_json::from_str(&json).expect(&json)
        });
        each.collect()
    }

    /// The module after `steps`, which must all apply.
    pub fn after(&self, steps: &[&str]) -> Module {
        let mut draft = Reference::new(&self.module).unwrap().draft();
        for (step, text) in self.steps(steps).iter().zip(steps) {
            assert!(draft.apply(step), "refused: {text}");
            draft.check();
        }
        draft.to_module()
    }

    /// What `steps` change, with a line of context. New ids are `%n1`, `%n2` and so on.
    pub fn diff(&self, steps: &[&str]) -> String {
        let variant = self.after(steps);
        assert_valid(&variant);
        let listing = |module| {
            let name = |found: &Captures| {
                let id: usize = found[1].parse().unwrap();
                let new = || format!("%n{}", id - self.names.len());
                self.names.get(id - 1).map_or_else(new, |name| format!("%{name}"))
            };
            let text = text::disassemble(module);
            ID.replace_all(text.splitn(4, '\n').last().unwrap(), name).into_owned()
        };
        let (before, after) = (listing(&self.module), listing(&variant));
        let diff = similar::TextDiff::from_lines(&before, &after);
        let hunks = diff.grouped_ops(1).into_iter().map(|hunk| {
            let changes = hunk.iter().flat_map(|op| diff.iter_changes(op));
            let mut lines: Vec<_> = changes.map(|it| format!("{} {it}", it.tag())).collect();
            // Declarations speak for themselves.
            if lines.last().is_some_and(|line| line.contains("%main = OpFunction")) {
                lines.retain(|line| !line.starts_with(' '));
            }
            lines.concat()
        });
        hunks.collect::<Vec<_>>().join("...\n")
    }

    /// Whether the last of `steps` is refused. The others must apply.
    pub fn refuses(&self, steps: &[&str]) -> bool {
        let applied = Reference::new(&self.module).unwrap().replay(&self.steps(steps)).applied;
        let earlier: Vec<_> = (0..steps.len() - 1).collect();
        assert!(applied.starts_with(&earlier), "only {applied:?} applied");
        applied == earlier
    }
}

/// The fixture that is a compute shader.
pub fn compute() -> Fixture {
    Fixture::new(COMPUTE)
}

/// [`Fixture::diff`] on the usual fixture.
pub fn diff(steps: &[&str]) -> String {
    Fixture::new(FRAGMENT).diff(steps)
}

/// [`Fixture::refuses`] on the usual fixture.
pub fn refuses(steps: &[&str]) -> bool {
    Fixture::new(FRAGMENT).refuses(steps)
}

/// What `spirv-val` has against `module`.
pub fn complaint(module: &Module) -> Option<String> {
    let mut child = Command::new(isoshade_testing::program("spirv-val")?)
        .args(["--target-env", &format!("vulkan1.{}", module.version.vulkan_minor()), "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(&module.encode().to_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

/// Panics unless `spirv-val` takes `module`.
pub fn assert_valid(module: &Module) {
    if let Some(complaint) = complaint(module) {
        panic!("{complaint}\n{}", text::disassemble(module));
    }
}
