//! Runs a part of a test in a process of its own, for what is global: settings, limits and exits.

use std::ffi::OsStr;
use std::process::{Command, Output, Stdio};

const PART: &str = "ANYKERN_TEST_PART";
const BEGIN: &str = "<begin>";
const END: &str = "<end>";

/// In a child, runs `part` with the argument of [`Child::new`], and returns true.
pub(crate) fn is_child(part: impl FnOnce(&str)) -> bool {
    let Ok(argument) = std::env::var(PART) else { return false };
    println!("{BEGIN}");
    part(&argument);
    println!("{END}");
    true
}

/// Ends a child at once, as an application that calls `exit` does.
pub(crate) fn exit() -> ! {
    println!("{END}");
    std::process::exit(0)
}

/// A program that was built with the tests. `ANYKERN_TEST_EMULATOR` runs it, if they need one.
pub(crate) fn built_program(path: impl AsRef<OsStr>) -> Command {
    let Some(emulator) = std::env::var_os("ANYKERN_TEST_EMULATOR") else {
        return Command::new(path);
    };
    let mut command = Command::new(emulator);
    command.arg(path);
    command
}

/// The running test again, in a new process.
pub(crate) struct Child(Command);

impl Child {
    pub(crate) fn new(argument: &str) -> Child {
        Child::through(built_program(std::env::current_exe().unwrap()), argument)
    }

    /// `command` must end with this program.
    pub(crate) fn through(mut command: Command, argument: &str) -> Child {
        let test = std::thread::current().name().expect("tests name their threads").to_owned();
        command.args([&test, "--exact", "--nocapture", "--include-ignored"]).env(PART, argument);
        command
            .env_remove("ANYKERN_DEVICE")
            .env_remove("ANYKERN_DUMP")
            .env_remove("ANYKERN_PROFILE");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Child(command)
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Child {
        self.0.env(name, value);
        self
    }

    #[cfg_attr(not(unix), allow(dead_code))]
    pub(crate) fn without(mut self, name: &str) -> Child {
        self.0.env_remove(name);
        self
    }

    pub(crate) fn start(mut self) -> std::process::Child {
        self.0.spawn().unwrap()
    }

    /// What its part printed, to either stream. It must succeed.
    #[track_caller]
    pub(crate) fn run(self) -> String {
        finish(self.start())
    }
}

/// Like [`Child::run`], for one that was started.
#[track_caller]
pub(crate) fn finish(child: std::process::Child) -> String {
    let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
    let [stdout, stderr] = [&stdout, &stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let printed = stdout.split_once(BEGIN).and_then(|(_, rest)| rest.split_once(END));
    match printed {
        Some((printed, _)) if status.success() => format!("{}{stderr}", printed.trim()),
        _ => panic!("the child ended with {status}:\n{stdout}\n{stderr}"),
    }
}
