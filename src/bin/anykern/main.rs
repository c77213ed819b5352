//! The command `anykern`: lists this machine's devices, tests them, and inspects bundles.
//!
//! It shares the library's package, so that `cargo install anykern` gives it. So it has no dependency
//! of its own, which every user of the library would have to build.

mod devices;
mod json;
mod selftest;

use anykern::Bundle;
use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

const HELP: &str = "\
Lists and tests the devices that anykern's kernels run on, and inspects bundles.

Usage: anykern <COMMAND>

Commands:
  devices [--json]      List the devices, the one that kernels run on and why, and what is missing
  selftest [DEVICE]...  Run a short conformance test on every device, or on those named
  inspect <FILE>        Check a bundle, and list its kernels and targets without running them

Options:
  -h, --help     Print this help
  -V, --version  Print the version

A DEVICE is cuda, opencl, wgpu, cpu or check, with an optional :N. ANYKERN_DEVICE names the one that
kernels run on. The exit status is 0 for success, 1 for a failure and 2 for wrong usage.
";

const VERSION: &str = concat!("anykern ", env!("CARGO_PKG_VERSION"));

/// Why the command ends without success.
enum Failure {
    Usage(String),
    Failed(String),
    Output(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Failure::Output(error)
    }
}

impl From<anykern::Error> for Failure {
    fn from(error: anykern::Error) -> Self {
        Failure::Failed(error.to_string())
    }
}

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let (status, message) = match run(&arguments, &mut io::stdout()) {
        Ok(()) => return ExitCode::SUCCESS,
        // The reader has all that it wants, as `head` does.
        Err(Failure::Output(error)) if error.kind() == ErrorKind::BrokenPipe => {
            return ExitCode::SUCCESS;
        }
        Err(Failure::Output(error)) => (1, format!("cannot write the output: {error}")),
        Err(Failure::Failed(message)) => (1, message),
        Err(Failure::Usage(message)) => (2, format!("{message}\nSee `anykern --help`.")),
    };
    _ = writeln!(io::stderr(), "anykern: {message}");
    ExitCode::from(status)
}

fn run(arguments: &[OsString], out: &mut dyn Write) -> Result<(), Failure> {
    // After `--`, nothing is an option.
    let mut parts = arguments.splitn(2, |argument| argument == "--");
    let is_option = |argument: &&OsString| argument.as_encoded_bytes().starts_with(b"-");
    let (options, mut words): (Vec<_>, Vec<_>) =
        parts.next().into_iter().flatten().partition(is_option);
    words.extend(parts.flatten());

    let has =
        |names: [&str; 2]| options.iter().any(|&option| names.iter().any(|name| option == name));
    if has(["-h", "--help"]) || words.first().is_some_and(|&word| word == "help") {
        return Ok(out.write_all(HELP.as_bytes())?);
    } else if has(["-V", "--version"]) {
        return Ok(writeln!(out, "{VERSION}")?);
    }
    let usage = |message: String| Err(Failure::Usage(message));
    let command = words.first().map(|word| word.to_string_lossy());
    let is_known = |option: &OsString| option == "--json" && command.as_deref() == Some("devices");
    if let Some(option) = options.iter().find(|option| !is_known(option)) {
        return usage(format!("unexpected option {option:?}"));
    }
    match (command.as_deref(), words.get(1..).unwrap_or_default()) {
        (Some("devices"), []) => devices::report(out, !options.is_empty()),
        (Some("selftest"), names) => selftest::run(out, names),
        (Some("inspect"), [file]) => Ok(writeln!(out, "{}", Bundle::describe(file)?)?),
        (Some("inspect"), []) => usage("`inspect` needs the file of a bundle".into()),
        (Some("devices"), [extra, ..]) | (Some("inspect"), [_, extra, ..]) => {
            usage(format!("unexpected argument {extra:?}"))
        }
        (Some(other), _) => {
            usage(format!("unknown command {other:?}; expected devices, selftest or inspect"))
        }
        (None, _) => usage("expected a command: devices, selftest or inspect".into()),
    }
}
