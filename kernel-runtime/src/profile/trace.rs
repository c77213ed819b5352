//! The timeline, and its form as a Chrome trace: one track for each host thread and each device.

use crate::Device;
use std::cell::OnceCell;
use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

/// They take 32 MB here, and about twice that in the file.
const MAX_EVENTS: usize = 500_000;

/// Nanoseconds since the profiler was first used.
pub(super) fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

#[derive(Clone, Copy)]
pub(super) enum Category {
    Kernel,
    Launch,
    Copy,
    Compile,
    Wait,
}

#[derive(Clone)]
struct Event {
    track: usize,
    category: Category,
    name: Arc<str>,
    span: Range<u64>,
    bytes: u64,
}

#[derive(Clone)]
enum Track {
    /// It is free for another thread of this name once no thread holds the `Arc`.
    Thread(String, std::sync::Weak<usize>),
    Device(Device),
}

#[derive(Clone, Default)]
pub(super) struct Trace {
    pub(super) is_kept: bool,
    tracks: Vec<Track>,
    events: Vec<Event>,
    dropped: u64,
}

impl Trace {
    pub(super) fn clear(&mut self) {
        (self.events, self.dropped) = (Vec::new(), 0);
    }

    /// Adds an event to the track of a device, or else to that of this thread.
    pub(super) fn add(
        &mut self,
        device: Option<&Device>,
        category: Category,
        name: impl Into<Arc<str>>,
        span: Range<u64>,
        bytes: u64,
    ) {
        if self.events.len() == MAX_EVENTS {
            self.dropped += 1;
        } else if self.is_kept {
            let track = match device {
                Some(device) => self.track_of(device),
                None => self.own_track(),
            };
            self.events.push(Event { track, category, name: name.into(), span, bytes });
        }
    }

    fn track_of(&mut self, device: &Device) -> usize {
        let known = |track: &Track| matches!(track, Track::Device(own) if own == device);
        self.tracks.iter().position(known).unwrap_or_else(|| {
            self.tracks.push(Track::Device(device.clone()));
            self.tracks.len() - 1
        })
    }

    fn own_track(&mut self) -> usize {
        thread_local!(static OWN: OnceCell<Arc<usize>> = const { OnceCell::new() });
        let mut claim = || {
            let name = std::thread::current().name().unwrap_or("thread").to_owned();
            let free = |track: &Track| matches!(track, Track::Thread(own, user) if *own == name && user.strong_count() == 0);
            let position = Arc::new(self.tracks.iter().position(free).unwrap_or(self.tracks.len()));
            let track = Track::Thread(name, Arc::downgrade(&position));
            match self.tracks.get_mut(*position) {
                Some(free) => *free = track,
                None => self.tracks.push(track),
            }
            position
        };
        OWN.try_with(|own| **own.get_or_init(&mut claim)).unwrap_or_else(|_| *claim())
    }

    pub(super) fn note_of_cut(&self) -> Option<String> {
        let Trace { dropped, .. } = *self;
        (dropped > 0).then(|| {
            format!("the trace is cut after {MAX_EVENTS} events, and lacks the last {dropped}")
        })
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        // Viewers group tracks by process, so the devices pose as one.
        let ids = |track: usize| {
            let process = if let Track::Device(_) = self.tracks[track] { 2 } else { 1 };
            format!(r#""pid":{process},"tid":{}"#, track + 3)
        };
        let name = |of: &str, ids: &str, name: &str| {
            format!(r#"{{"ph":"M","name":"{of}_name",{ids},"args":{{"name":{}}}}}"#, Text(name))
        };
        writeln!(out, r#"{{"displayTimeUnit":"ns","traceEvents":["#)?;
        writeln!(out, "{},", name("process", r#""pid":1,"tid":1"#, "host"))?;
        write!(out, "{}", name("process", r#""pid":2,"tid":2"#, "devices"))?;
        for (position, track) in self.tracks.iter().enumerate() {
            let title = match track {
                Track::Thread(name, _) => name.clone(),
                Track::Device(device) => device.to_string(),
            };
            write!(out, ",\n{}", name("thread", &ids(position), &title))?;
        }

        let mut events: Vec<&Event> = self.events.iter().collect();
        events.sort_by_key(|event| (event.span.start, u64::MAX - event.span.end));
        for &&Event { track, category, ref name, ref span, bytes } in &events {
            let category = ["kernel", "launch", "copy", "compile", "wait"][category as usize];
            write!(out, ",\n{{\"ph\":\"X\",\"name\":{},\"cat\":\"{category}\",", Text(name))?;
            let (start, length) = (Micros(span.start), Micros(span.end - span.start));
            write!(out, r#"{},"ts":{start},"dur":{length}"#, ids(track))?;
            match bytes {
                0 => write!(out, "}}")?,
                _ => write!(out, r#","args":{{"bytes":{bytes}}}}}"#)?,
            }
        }
        if let (Some(note), Some(last)) = (self.note_of_cut(), events.last()) {
            let (name, ids, end) = (Text(&note), ids(last.track), Micros(last.span.end));
            write!(out, ",\n{{\"ph\":\"i\",\"s\":\"g\",\"name\":{name},{ids},\"ts\":{end}}}")?;
        }
        writeln!(out, "\n]}}")?;
        out.flush()
    }
}

/// Nanoseconds, shown as microseconds.
struct Micros(u64);

impl Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}

/// A JSON string.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.0.chars().try_for_each(|c| match c {
            '"' | '\\' => write!(f, "\\{c}"),
            ..' ' => write!(f, "\\u{:04x}", u32::from(c)),
            _ => f.write_char(c),
        })?;
        f.write_char('"')
    }
}

#[test]
fn a_long_trace_is_cut_and_says_so() {
    let (mut trace, name) = (Trace { is_kept: true, ..Trace::default() }, Arc::<str>::from("k"));
    for n in 0..MAX_EVENTS as u64 + 7 {
        trace.add(None, Category::Launch, name.clone(), n..n + 1, 0);
    }
    assert_eq!(trace.events.len(), MAX_EVENTS);
    trace.events.truncate(2);
    let mut json = Vec::new();
    trace.write(&mut json).unwrap();
    assert!(str::from_utf8(&json).unwrap().contains("after 500000 events, and lacks the last 7"));
}
