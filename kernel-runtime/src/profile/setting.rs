//! `ANYKERN_PROFILE`, as people type it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

/// What is to be written at exit.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Outputs<Trace = (PathBuf, File)> {
    pub(super) summary: bool,
    pub(super) trace: Option<Trace>,
}

impl Outputs {
    pub(super) fn is_empty(&self) -> bool {
        !self.summary && self.trace.is_none()
    }
}

/// A wrong setting does not stop the program. It is told at once, and a summary stands in.
pub(super) fn read() -> Outputs {
    let outputs = parse(&std::env::var_os("ANYKERN_PROFILE").unwrap_or_default()).and_then(open);
    outputs.unwrap_or_else(|problem| {
        warn(format_args!("{problem}; a summary will be printed instead"));
        Outputs { summary: true, trace: None }
    })
}

/// Unlike `eprintln!`, it does not panic if nobody is listening.
pub(super) fn warn(message: std::fmt::Arguments<'_>) {
    _ = writeln!(io::stderr(), "ANYKERN_PROFILE: {message}");
}

/// An older trace stays in the file until there is a new one.
fn open(Outputs { summary, trace }: Outputs<PathBuf>) -> Result<Outputs, String> {
    let trace = trace.map(|path| {
        match File::options().write(true).create(true).truncate(false).open(&path) {
            Ok(file) => Ok((path, file)),
            Err(error) => Err(format!("cannot write {}: {error}", path.display())),
        }
    });
    Ok(Outputs { summary, trace: trace.transpose()? })
}

fn parse(setting: &OsStr) -> Result<Outputs<PathBuf>, String> {
    let Some(text) = setting.to_str().map(str::trim) else {
        return Ok(Outputs { summary: false, trace: Some(setting.into()) });
    };
    let is_summary = |word: &str| word.trim().eq_ignore_ascii_case("summary");
    let (summary, rest) = match (text.split_once(','), text.rsplit_once(',')) {
        (Some((word, rest)), _) | (_, Some((rest, word))) if is_summary(word) => {
            (true, rest.trim())
        }
        _ => (false, text),
    };
    match rest.to_ascii_lowercase().as_str() {
        "" | "off" | "0" | "false" | "no" | "none" => Ok(Outputs { summary, trace: None }),
        "summary" | "on" | "1" | "true" | "yes" => Ok(Outputs { summary: true, trace: None }),
        _ if rest.contains(['.', '/', '\\']) => Ok(Outputs { summary, trace: Some(rest.into()) }),
        _ => Err(format!("expected `summary` or a file such as `trace.json`, found {text:?}")),
    }
}

#[test]
fn reads_what_people_type() {
    for (setting, summary, trace) in [
        ("", false, None),
        (" Off ", false, None),
        (" SUMMARY\r\n", true, None),
        ("1", true, None),
        (" My Trace.JSON ", false, Some("My Trace.JSON")),
        ("a,b.json", false, Some("a,b.json")),
        ("Summary, out/t.json", true, Some("out/t.json")),
        ("t.json,summary", true, Some("t.json")),
    ] {
        let expected = Outputs { summary, trace: trace.map(PathBuf::from) };
        assert_eq!(parse(setting.as_ref()), Ok(expected), "{setting:?}");
    }
    assert!(parse("sumary".as_ref()).is_err_and(|problem| problem.contains("\"sumary\"")));
}
