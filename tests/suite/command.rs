//! The command `anykern`.

use crate::devices;
use crate::runtime::child::built_program;
use std::process::{Command, Output};

const BUNDLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/bundles/version-1.akb");

fn anykern(arguments: &[&str]) -> Command {
    let mut command = built_program(env!("CARGO_BIN_EXE_anykern"));
    command.args(arguments).env_remove("ANYKERN_DEVICE");
    command
}

/// Its output and its errors, once it has ended with this status.
#[track_caller]
fn ends_with(status: i32, command: &mut Command) -> [String; 2] {
    let Output { status: found, stdout, stderr } = command.output().unwrap();
    let printed = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(found.code(), Some(status), "{command:?}: {printed:?}");
    assert_eq!(printed[1].starts_with("anykern: "), status != 0, "{printed:?}");
    printed
}

#[test]
fn it_explains_itself() {
    for arguments in [&["--help"][..], &["-h"], &["help"], &["inspect", "--help"]] {
        assert!(ends_with(0, &mut anykern(arguments))[0].contains("Usage: anykern"));
    }
    let version = concat!("anykern ", env!("CARGO_PKG_VERSION"), "\n");
    assert_eq!(ends_with(0, &mut anykern(&["--version"]))[0], version);
    for (arguments, message) in [
        (&[][..], "expected a command"),
        (&["device"], "unknown command \"device\""),
        (&["devices", "--jsn"], "unexpected option \"--jsn\""),
        (&["selftest", "--json"], "unexpected option"),
        (&["devices", "all"], "unexpected argument \"all\""),
        (&["inspect"], "needs the file"),
        (&["inspect", "a", "b"], "unexpected argument \"b\""),
    ] {
        let [output, errors] = ends_with(2, &mut anykern(arguments));
        assert!(output.is_empty() && errors.contains(message), "{errors}");
    }
}

#[test]
fn it_lists_the_devices_and_the_choice() {
    let [text, _] = ends_with(0, anykern(&["devices"]).env("ANYKERN_DEVICE", "check"));
    assert!(
        text.ends_with("check:0 (checking interpreter): ANYKERN_DEVICE is \"check\".\n"),
        "{text}"
    );

    let [json, errors] =
        ends_with(1, anykern(&["devices", "--json"]).env("ANYKERN_DEVICE", "\"\\"));
    let report: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert!(report["choice"]["id"].is_null());
    assert_eq!(errors, format!("anykern: {}\n", report["choice"]["reason"].as_str().unwrap()));
    for device in devices() {
        let listed =
            report["devices"].as_array().unwrap().iter().find(|it| it["id"] == device.id());
        assert_eq!(listed.unwrap()["name"], device.name());
        assert!(listed.unwrap()["limits"]["group_threads"].as_u64() >= Some(256));
        assert!(text.contains(&format!("{:9} {}", device.id(), device.name())));
    }
    let missing = report["missing"].as_array().unwrap().iter();
    missing.for_each(|backend| assert!(text.contains(backend["remedy"].as_str().unwrap())));
}

#[test]
fn it_tests_devices() {
    let ids: Vec<_> = (devices().iter())
        // Software drivers take long to compile, and the rest of the suite tests them.
        .filter(|device| device.kind() != anykern::DeviceKind::Software)
        .map(|device| device.id())
        .chain(["check".into()])
        .collect();
    let [report, _] = ends_with(0, anykern(&["selftest"]).args(&ids));
    assert!(report.ends_with(&format!("\n{0} of {0} tests passed\n", 7 * ids.len())), "{report}");
    assert!(ends_with(1, &mut anykern(&["selftest", "check:9"]))[1].contains("cannot open"));
    // With this setting, no launch on `check` succeeds.
    let [report, _] = ends_with(1, anykern(&["selftest", "check"]).env("ANYKERN_CHECK", "?"));
    assert!(report.contains("floats    FAILED: ") && report.contains("1 of 7"), "{report}");
}

#[test]
fn it_inspects_bundles() {
    let [listing, _] = ends_with(0, &mut anykern(&["inspect", BUNDLE]));
    assert!(listing.starts_with("format version 1, written by anykern 0.1.0, not stripped\n"));
    assert!(listing.contains("\nsaxpy(a: f32, x: &f32, y: &mut f32)\n"), "{listing}");
    let [_, errors] = ends_with(1, &mut anykern(&["inspect", env!("CARGO_BIN_EXE_anykern")]));
    assert!(errors.contains("is not an anykern bundle"), "{errors}");
    assert!(ends_with(1, &mut anykern(&["inspect", "--", "-h"]))[1].contains("cannot read"));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    for arguments in [&["--help"][..], &["inspect", BUNDLE]] {
        let (_, writer) = std::io::pipe().unwrap();
        assert_eq!(ends_with(0, anykern(arguments).stdout(writer)), ["", ""]);
    }
}
