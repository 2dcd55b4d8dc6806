//! The libraries of SPIRV-Tools save starts of its programs, and change no result.
#![cfg(target_os = "linux")]

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::harness::{Sandbox, ours};
use isoshade_testing as testing;

/// A sandbox whose `spirv-val` and `spirv-opt` are scripts that log their starts. Each script has
/// `remark` in it, and so seems linked to a library if that names one.
fn sandbox_with(remark: &str) -> Option<Sandbox> {
    let (sandbox, tools) = (Sandbox::new(), ours(".drivers/tools"));
    if !tools.exists() {
        testing::skip_without("the current SPIRV-Tools");
        return None;
    }
    for name in ["spirv-val", "spirv-opt"] {
        let (script, real) = (format!("bin/{name}"), tools.join("bin").join(name));
        let log = sandbox.path("starts");
        let lines = format!("echo {name} >>'{}'\nexec '{}' \"$@\"", log.display(), real.display());
        sandbox.write(&script, format!("#!/bin/sh\n# {remark}\n{lines}\n"));
        fs::set_permissions(sandbox.path(script), Permissions::from_mode(0o755)).unwrap();
    }
    symlink(tools.join("lib"), sandbox.path("lib")).unwrap();
    let config = "[tools]\nspirv_val = 'bin/spirv-val'\nspirv_opt = 'bin/spirv-opt'";
    sandbox.write("isoshade.toml", config);
    Some(sandbox)
}

/// One sandbox with the libraries, and one without.
fn both() -> Option<[Sandbox; 2]> {
    Some([sandbox_with("libSPIRV-Tools.so libSPIRV-Tools-opt.so")?, sandbox_with("static")?])
}

fn starts(sandbox: &Sandbox, program: &str) -> usize {
    sandbox.text("starts").lines().filter(|line| *line == program).count()
}

#[test]
fn a_reduction_ends_the_same_with_fewer_starts() {
    for passes in ["eliminate-dead-inserts", "merge-blocks"] {
        let Some([with, without]) = both() else { return };
        let line = format!("reduce {{}} --target spirv-opt:{passes}+interp --no-others --out out");
        for sandbox in [&with, &without] {
            sandbox.run(&line, &[&ours(&format!("tests/data/pairs/{passes}.amber"))]);
        }
        assert_eq!(with.text("out/minimal.spvasm"), without.text("out/minimal.spvasm"));
        assert_eq!(with.report("out")["signature"], without.report("out")["signature"]);
        for program in ["spirv-opt", "spirv-val"] {
            let [few, many] = [&with, &without].map(|it| starts(it, program));
            assert!(3 * few < 2 * many, "{passes}, {program}: {few} against {many}");
        }
    }
}

#[test]
fn a_crash_in_a_library_is_counted_and_worded_as_the_programs() {
    let Some(sandboxes) = both() else { return };
    let case = ours("tests/data/pairs/null-array.amber");
    let line = "fuzz {} --target spirv-opt:simplify-instructions+interp --seed 2 --tests 40 \
                --jobs 1 --no-adapt --no-others -o out --json";
    let [with, without] = sandboxes.map(|sandbox| {
        let summary = sandbox.run(line, &[&case]).json();
        [summary["verdicts"].clone(), summary["report_folders"].clone()]
    });
    assert!(
        with[0]["spirv-opt:simplify-instructions+interp"]["crash"].as_u64() > Some(0),
        "{with:?}"
    );
    assert_eq!(with, without);
}
