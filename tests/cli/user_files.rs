//! isoshade replaces and deletes only what it wrote, and obeys only this user's files.

use std::fs;
use std::path::PathBuf;

use crate::harness::{Ran, Sandbox, faulty_compiler, ours};

const MINE: &str = "my own work";

/// A sandbox that has the shader `a.wgsl`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::copy(ours("tests/data/corner.wgsl"), sandbox.path("a.wgsl")).unwrap();
    sandbox
}

fn entries(sandbox: &Sandbox, folder: &str) -> Vec<PathBuf> {
    sandbox.path(folder).read_dir().unwrap().map(|it| it.unwrap().path()).collect()
}

#[test]
fn mutate_refuses_before_it_writes_anything() {
    for name in ["out/scene.amber", "out/1.spv", "out/1.recipe.json"] {
        let sandbox = sandbox();
        sandbox.write(name, MINE);
        let ran = sandbox.run("mutate a.wgsl --count 2 --out out", &[]).ends_with(2);
        assert!(ran.stderr.contains(name), "{ran:?}");
        assert_eq!((sandbox.text(name).as_str(), entries(&sandbox, "out").len()), (MINE, 1));
    }
}

#[test]
fn mutate_replaces_its_own_files_with_or_without_their_list() {
    for has_list in [true, false] {
        let sandbox = sandbox();
        sandbox.write("b.wgsl", "@fragment fn f() -> @location(0) vec4f { return vec4f(); }");
        let mutate = |file: &str| {
            if !has_list {
                let _ = fs::remove_file(sandbox.path("out/.isoshade-files"));
            }
            sandbox.run("mutate {} --count 2 --transformations 5 --out out", &[&file])
        };
        mutate("a.wgsl").ends_with(0);
        let first = sandbox.read("out/1.spv");
        mutate("b.wgsl").ends_with(0);
        assert_ne!(sandbox.read("out/1.spv"), first);
        sandbox.write("out/1.spv", MINE);
        assert!(mutate("a.wgsl").ends_with(2).stderr.contains("out/1."));
    }
}

#[test]
fn run_and_reduce_keep_what_the_user_has_changed() {
    let reduce = "reduce a.wgsl --interesting true --runs 1 --out out";
    for (line, name) in
        [("run a.wgsl -t interp --out out", "out/0/output_0.png"), (reduce, "out/README.md")]
    {
        let sandbox = sandbox();
        sandbox.write("out/.lock", MINE);
        (0..2).for_each(|_| _ = sandbox.run(line, &[]).ends_with(0));
        sandbox.write(name, MINE);
        assert!(sandbox.run(line, &[]).ends_with(2).stderr.contains(name));
        assert_eq!([sandbox.text(name), sandbox.text("out/.lock")], [MINE; 2]);
    }
}

#[test]
fn a_campaign_and_a_merge_leave_the_users_files() {
    let names =
        [".lock", ".partial-backup/a", ".partial-a", "in-flight/flight-plans", "pages/site.css"];
    let sandbox = sandbox();
    for (line, out) in [("fuzz a.wgsl -t interp --tests 1", "out"), ("merge out", "all")] {
        names.iter().for_each(|name| sandbox.write(&format!("{out}/{name}"), MINE));
        let ran = sandbox.run(&format!("{line} --out {out}"), &[]).ends_with(0);
        assert!(ran.stderr.contains("site.css: isoshade did not write"), "{ran:?}");
        names.iter().for_each(|name| assert_eq!(sandbox.text(format!("{out}/{name}")), MINE));
    }
    fs::remove_file(sandbox.path("out/pages/site.css")).unwrap();
    sandbox.run("report out", &[]).ends_with(0);
    sandbox.write("out/pages/saved.html", sandbox.read("out/index.html"));
    sandbox.run("report out", &[]).ends_with(0);
    assert!(sandbox.path("out/pages/saved.html").exists());
}

#[test]
fn a_report_that_is_damaged_or_cut_short_is_written_again_around_the_notes() {
    let (sandbox, compiler) = (sandbox(), faulty_compiler("abort-on-fragment"));
    let fuzz = |seed: &str| {
        let line =
            "fuzz a.wgsl --compiler {} --tests 1 --no-others --accept-changes --seed {} -o out";
        sandbox.run(line, &[&compiler, &seed]).ends_with(1)
    };
    fuzz("1");
    let [folder] = &entries(&sandbox, "out/reports")[..] else { panic!("one report was expected") };
    fs::write(folder.join("notes.txt"), MINE).unwrap();
    let whole = sandbox.text(folder.join("report.json"));
    let cut_short = whole.replace(r#""cut_short": false"#, r#""cut_short": true"#);
    for (seed, json) in [("2", &whole[..whole.len() / 2]), ("3", &cut_short)] {
        fs::write(folder.join("report.json"), json).unwrap();
        fuzz(seed);
        assert_eq!(sandbox.report(folder)["cut_short"], false);
        assert_eq!(sandbox.text(folder.join("notes.txt")), MINE);
    }
}

/// Gives `name` to another user. Only root can, and for any other the test is skipped.
#[cfg(unix)]
fn give_away(sandbox: &Sandbox, name: &str) -> bool {
    let given = std::os::unix::fs::chown(sandbox.path(name), Some(4321), Some(4321));
    given.inspect_err(|_| eprintln!("skipped: only root can give a file away")).is_ok()
}

#[cfg(unix)]
#[test]
fn accepting_bugs_keeps_the_mode_and_the_owner_of_the_configuration() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    let sandbox = Sandbox::new();
    sandbox.write("a.log", "a.cc:5 internal compiler error: no such block");
    sandbox.write("isoshade.toml", "# mine\n");
    fs::set_permissions(sandbox.path("isoshade.toml"), PermissionsExt::from_mode(0o640)).unwrap();
    if give_away(&sandbox, "isoshade.toml") {
        sandbox.run("triage a.log --accept", &[]).ends_with(2);
        assert_eq!(sandbox.text("isoshade.toml"), "# mine\n");
    }
    let rights =
        || sandbox.path("isoshade.toml").metadata().map(|it| (it.mode(), it.uid(), it.gid()));
    let before = rights().unwrap();
    sandbox.run("triage a.log --accept --config isoshade.toml", &[]);
    assert!(sandbox.text("isoshade.toml").contains("no such block"));
    assert_eq!(rights().unwrap(), before);
}

#[cfg(unix)]
#[test]
fn a_strangers_configuration_is_obeyed_only_when_it_is_named() {
    for given in ["top/isoshade.toml", "top"] {
        let sandbox = Sandbox::new();
        sandbox.write("top/isoshade.toml", "obeyed = true");
        sandbox.write("top/below/a", "");
        if !give_away(&sandbox, given) {
            return;
        }
        let run = |line: &str, sudo_user: &str| {
            let mut command = sandbox.command(line, &[]);
            Ran::of(command.current_dir(sandbox.path("top/below")).env("SUDO_UID", sudo_user))
        };
        let said = run("transformations", "").ends_with(0).stderr;
        assert!(said.contains("user 4321 owns") && said.contains("--config '/"), "{said}");
        for ran in
            [run("transformations --config ../isoshade.toml", ""), run("transformations", "4321")]
        {
            assert!(ran.ends_with(2).stderr.contains("there is no key `obeyed`"));
        }
    }
}

#[cfg(unix)]
#[test]
fn a_strangers_drivers_are_used_only_when_they_are_named() {
    use std::os::unix::fs::PermissionsExt;
    let (sandbox, program) = (sandbox(), ".drivers/tools/bin/spirv-val");
    sandbox.write(program, "#!/bin/sh\ntouch \"${0%/*}/ran\"\n");
    fs::set_permissions(sandbox.path(program), PermissionsExt::from_mode(0o755)).unwrap();
    if !give_away(&sandbox, ".drivers") {
        return;
    }
    let has_run = || sandbox.path(".drivers/tools/bin/ran").exists();
    let mut command = sandbox.command("check a.wgsl", &[]);
    let ran = Ran::of(command.env_remove("ISOSHADE_DRIVERS").env_remove("SUDO_UID"));
    assert!(ran.stderr.contains("to use it: ISOSHADE_DRIVERS=") && !has_run(), "{ran:?}");
    Ran::of(command.env("ISOSHADE_DRIVERS", ".drivers"));
    assert!(has_run());
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_campaign_runs_alone_where_there_are_no_locks() {
    use std::process::Stdio;
    let library = crate::harness::build_as("no_locks", "libno_locks.so", &["--crate-type=cdylib"]);
    let (enolck, enosys) = ("37", "38");
    for error in [enolck, enosys] {
        let sandbox = sandbox();
        let command = |line: &str| {
            let mut command = sandbox.command(line, &[]);
            command.env("LD_PRELOAD", &library).env("NO_LOCKS_ERROR", error);
            command
        };
        let fuzz = "fuzz a.wgsl -t interp --transformations 3 --jobs 1 --json --out out";
        let run = |line: &str| Ran::of(&mut command(line));
        assert_eq!(run(&format!("{fuzz} --tests 2")).ends_with(0).json()["tests"], 2);
        assert_eq!(run("merge out --out all --json").ends_with(0).json()["tests"], 2);

        let mut first = command(fuzz).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while !sandbox.path("out/.isoshade-heartbeat").exists() {
            assert!(first.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        let second = run(&format!("{fuzz} --tests 3"));
        first.kill().and_then(|()| first.wait()).unwrap();
        assert!(second.ends_with(2).stderr.contains("another isoshade is at work"));
        run(&format!("{fuzz} --tests 3")).ends_with(0);
    }
}
