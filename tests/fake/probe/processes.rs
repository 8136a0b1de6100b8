//! Which processes are started, and that none is left.

use std::io::Write;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use dyncl::ErrorKind;
use dyncl::probe::Probe;
use fake_driver::{Misbehaviour, Script, Stage};
use test_harness::{Child, Outcome, cases, example, run, skip};

use crate::FORGETFUL;
use crate::rig::*;

cases![
    children_and_grandchildren_are_gone_whatever_the_driver_does,
    child_and_grandchild_die_with_the_parent,
    app_that_ignores_sigchld_still_gets_its_verdicts,
    forgetting_to_serve_is_an_error_and_starts_nothing,
    helper_that_probes_instead_of_serving_stops_at_once,
    helper_that_is_no_child_of_ours_is_an_error,
    endless_reply_is_cut_off,
    off_switch_starts_nothing,
    inherited_variable_alone_makes_no_child,
    set_uid_process_neither_serves_nor_probes,
];

/// Starts a process that holds the channel open, notes its id, and becomes the real child.
fn helper_with_grandchild(note: &Path) -> Command {
    let mut shell = Command::new("sh");
    shell.args([
        "-c",
        r#"exec 3<&0; sleep 600 & echo $! >"$NOTE"; exec "$0" "$@""#,
    ]);
    shell.arg(env::current_exe().unwrap()).env("NOTE", note);
    shell
}

fn noted(note: &Path) -> u32 {
    fs::read_to_string(note).unwrap().trim().parse().unwrap()
}

/// An orphan stays a zombie where the first process collects none, as in some containers.
fn is_dead(id: u32) -> bool {
    fs::read_to_string(format!("/proc/{id}/stat")).map_or(true, |stat| stat.contains(") Z "))
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        thread::sleep(Duration::from_millis(10));
    }
}

fn children_and_grandchildren_are_gone_whatever_the_driver_does() -> Outcome {
    for (how, verdict) in [
        (Misbehaviour::Flood(1), "works"),
        (Misbehaviour::Abort, "crashed"),
        (Misbehaviour::Hang, "hung"),
    ] {
        let driver = install([Script::default()
            .passing_the_probe()
            .misbehave(Stage::Launch, how)]);
        let note = driver.vendors().join("grandchild");
        let mut child = helper_with_grandchild(&note);
        child.envs(driver.direct_env(0));
        let report = Probe::new().helper(child).timeout(SHORT).run()?;
        assert_has(&sentences(&report)[0], verdict);
        assert!(!fs::exists(format!("/proc/{}", driver.loaded_by(0)[0]))?);
        wait_until(|| is_dead(noted(&note)));
    }
    Ok(())
}

fn child_and_grandchild_die_with_the_parent() -> Outcome {
    let driver = install([Script::default().misbehave(Stage::Load, Misbehaviour::Hang)]);
    let note = driver.vendors().join("grandchild");
    let parent = Child::new().envs(driver.direct_env(0)).env("NOTE", &note);
    parent.observe(
        || {
            let child = helper_with_grandchild(env::var("NOTE")?.as_ref());
            thread::spawn(|| Probe::new().helper(child).timeout(Duration::MAX).run());
            let loads = PathBuf::from(env::var("OPENCL_LIBRARY")?).with_extension("loads");
            wait_until(|| fs::read(&loads).is_ok_and(|ids| !ids.is_empty()));
            process::exit(0)
        },
        |parent| {
            assert!(parent.success(), "{parent}");
            wait_until(|| is_dead(driver.loaded_by(0)[0]) && is_dead(noted(&note)));
            Ok(())
        },
    )
}

fn app_that_ignores_sigchld_still_gets_its_verdicts() -> Outcome {
    let script = with_devices(["Crashes", "Sound"].map(fake_driver::Device::gpu));
    let driver = install([script.fault(at_launch_on("Crashes", Misbehaviour::Abort))]);
    Child::new().envs(driver.direct_env(0)).run(|| {
        // SAFETY: ignoring a signal installs no handler.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
        let expected = [
            r#"0:0 "Crashes" crashed while running a kernel"#,
            r#"0:1 "Sound" works"#,
        ];
        assert_eq!(sentences(&Probe::new().run()?), expected);
        Ok(())
    })
}

/// In a forgetful app: probes, adds the error to the file that the variable names, and exits.
pub fn probe_if_forgetful() {
    let Some(log) = env::var_os(FORGETFUL) else {
        return;
    };
    let mut probe = Probe::new();
    if env::var_os("NAMES_ITSELF").is_some() {
        // Bounds the recursion that this test is to rule out.
        let depth = env::var("NAMES_ITSELF").unwrap() + "+";
        assert!(depth.len() < 5);
        let mut itself = Command::new(env::current_exe().unwrap());
        itself.env("NAMES_ITSELF", depth);
        probe = probe.helper(itself);
    }
    let mut log = fs::File::options().append(true).open(log).unwrap();
    writeln!(log, "{:?}", probe.run().unwrap_err()).unwrap();
    process::exit(0)
}

/// One error for each process that ran.
fn errors_of_forgetful_app(variables: &[(&str, &str)]) -> Vec<String> {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut app = helper([(FORGETFUL, log.path().into())]);
    assert!(run(app.envs(variables.iter().copied())).unwrap().success());
    fs::read_to_string(log)
        .unwrap()
        .lines()
        .map(Into::into)
        .collect()
}

fn forgetting_to_serve_is_an_error_and_starts_nothing() -> Outcome {
    let errors = errors_of_forgetful_app(&[]);
    assert_eq!(errors.len(), 1);
    assert_has(
        &errors[0],
        "call `dyncl::probe::serve()` at the top of `main`",
    );
    Ok(())
}

fn helper_that_probes_instead_of_serving_stops_at_once() -> Outcome {
    let errors = errors_of_forgetful_app(&[("NAMES_ITSELF", "")]);
    assert_eq!(errors.len(), 2);
    assert_has(&errors[0], "the probe's child cannot run a probe");
    assert_has(
        &errors[1],
        "ended without an answer; it must call `dyncl::probe::serve()`",
    );
    Ok(())
}

fn shell(script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", script]);
    shell
}

fn helper_that_is_no_child_of_ours_is_an_error() -> Outcome {
    for (child, kind, reason) in [
        (
            Command::new("/nonexistent/helper"),
            ErrorKind::System,
            "cannot start",
        ),
        (
            shell("sleep 600"),
            ErrorKind::InvalidInput,
            "did not answer within 3s",
        ),
        (
            shell(r"printf 'dyncl-probe\t99\n' >&0"),
            ErrorKind::InvalidInput,
            "speaks protocol 99",
        ),
    ] {
        let error = Probe::new().helper(child).timeout(SHORT).run().unwrap_err();
        assert_eq!(error.kind(), kind);
        assert_has(error, reason);
    }
    Ok(())
}

fn endless_reply_is_cut_off() -> Outcome {
    let child = shell(r"printf 'dyncl-probe\t1\n' >&0; cat /dev/zero >&0");
    assert_has(
        Probe::new().helper(child).run()?.verdict,
        "its reply is unreadable",
    );
    Ok(())
}

fn off_switch_starts_nothing() -> Outcome {
    Child::new().env("DYNCL_DISABLE", "1").run(|| {
        let error = Probe::new()
            .helper(Command::new("/nonexistent/helper"))
            .run()
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Disabled);
        Ok(())
    })
}

fn inherited_variable_alone_makes_no_child() -> Outcome {
    let app = run(example("optional_gpu")?.env("DYNCL_PROBE_CHILD", "0 0 5"))?;
    assert_has(
        app.last_line(),
        "ok on the CPU (the probe's child cannot run a probe",
    );
    Ok(())
}

fn set_uid_process_neither_serves_nor_probes() -> Outcome {
    const NO_GROUP: u32 = 65534;
    let driver = install([Script::default()]);
    let privileged = |program: &Path| {
        let copy = driver.vendors().join(program.file_name().unwrap());
        // A file that this process had open for writing could not be run while a fork holds it.
        Command::new("cp").arg(program).arg(&copy).status()?;
        chown(&copy, None, Some(NO_GROUP))?;
        fs::set_permissions(&copy, fs::Permissions::from_mode(0o2700 | 0o010))?;
        std::io::Result::Ok(Command::new(copy))
    };
    let group = privileged("/usr/bin/id".as_ref()).and_then(|mut id| id.arg("-g").output());
    if !group.is_ok_and(|id| id.stdout == format!("{NO_GROUP}\n").as_bytes()) {
        return skip("no set-gid program can be made here");
    }

    let mut app = example("optional_gpu")?;
    let as_child = |command: &mut Command| {
        command
            .args(["5", "--dyncl-probe-child"])
            .env("DYNCL_PROBE_CHILD", "0 0 5");
        command
            .envs(driver.direct_env(0))
            .stdin(Stdio::null())
            .output()
    };
    let output = as_child(&mut privileged(app.get_program().as_ref())?)?;
    assert_has(
        String::from_utf8(output.stdout)?,
        "ok on the CPU (a set-uid process cannot run the probe)",
    );
    // An ordinary process with the same marks is a child, which gives up as it has no parent.
    assert_eq!(as_child(&mut app)?.status.code(), Some(2));
    assert_eq!(driver.loaded_by(0), [0_u32; 0]);
    Ok(())
}
