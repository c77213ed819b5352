//! Asks whether the host has memory for an allocation.
//!
//! Linux grants more than it has, and kills the process that then touches it. So a failed allocation
//! is not enough to make an error of running out.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

/// Asking reads several files, so it is done once for this many bytes.
pub(crate) const STRIDE: u64 = 32 << 20;
/// What is left for the allocations in between, and for the rest of the program.
const RESERVE: u64 = 2 * STRIDE;

/// The bytes that were asked for since there was last known to be room.
static UNCHECKED: AtomicU64 = AtomicU64::new(0);

/// Counts an allocation, and says whether it is time to ask.
pub(crate) fn is_due(bytes: u64) -> bool {
    let bytes = bytes.min(STRIDE);
    UNCHECKED.fetch_add(bytes, Ordering::Relaxed) + bytes >= STRIDE
}

/// Earlier allocations count only as far as they have been touched.
pub(crate) fn fits(bytes: u64) -> bool {
    let needed = bytes.saturating_add(RESERVE);
    let known = cfg!(target_os = "linux").then(|| available(Path::new("/"))).flatten();
    let fits = known.is_none_or(|room| needed <= room) && can_reserve(needed);
    if fits {
        UNCHECKED.store(0, Ordering::Relaxed);
    }
    fits
}

/// Whether limits such as `ulimit -v` allow it. PoCL aborts where an allocation of its own fails.
fn can_reserve(bytes: u64) -> bool {
    let mut trial = Vec::<u8>::new();
    let granted = usize::try_from(bytes).is_ok_and(|bytes| trial.try_reserve_exact(bytes).is_ok());
    std::hint::black_box(trial);
    granted
}

/// The least that the machine and each of the process's control groups have left.
fn available(root: &Path) -> Option<u64> {
    let machine = fs::read_to_string(root.join("proc/meminfo")).ok()?;
    let kibibytes = field(&machine, "MemAvailable:")? + field(&machine, "SwapFree:").unwrap_or(0);
    let groups = fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
    let rooms = groups.lines().filter_map(|line| {
        let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
        let version = [VERSION_2, VERSION_1].into_iter().find(|v| v.controller == controllers)?;
        let mount = root.join("sys/fs/cgroup").join(version.controller);
        // A container sees its own group at the mount, whatever the path says.
        Path::new(path).ancestors().filter_map(|group| version.room(&mount.join(group))).min()
    });
    rooms.chain([kibibytes * 1024]).min()
}

/// What one version of control groups calls things.
struct Names {
    controller: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The parts of the usage that are files in the page cache, which give way.
    cached: [&'static str; 2],
}

const VERSION_1: Names = Names {
    controller: "memory",
    limit: "memory.limit_in_bytes",
    usage: "memory.usage_in_bytes",
    cached: ["total_active_file", "total_inactive_file"],
};

const VERSION_2: Names = Names {
    controller: "",
    limit: "memory.max",
    usage: "memory.current",
    cached: ["active_file", "inactive_file"],
};

impl Names {
    fn room(&self, group: &Path) -> Option<u64> {
        let read = |name| fs::read_to_string(group.join(name)).ok();
        let number = |name| read(name)?.trim().parse::<u64>().ok();
        let limit = number(self.limit).filter(|&limit| limit < 1 << 62)?;
        let (usage, statistics) = (number(self.usage)?, read("memory.stat")?);
        let cached: u64 = self.cached.iter().filter_map(|name| field(&statistics, name)).sum();
        Some(limit.saturating_sub(usage.saturating_sub(cached)))
    }
}

/// The number after `name`, at the start of a line.
fn field(text: &str, name: &str) -> Option<u64> {
    let mut lines = text.lines().map(str::split_whitespace);
    lines
        .find_map(|mut words| words.next().filter(|&first| first == name).and(words.next()))?
        .parse()
        .ok()
}

#[test]
fn the_tightest_limit_counts() {
    let root = tempfile::TempDir::new().unwrap();
    let after = |files: &[(&str, &str)]| {
        for (path, text) in files {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        available(root.path())
    };
    assert_eq!(after(&[]), None);
    let machine = "MemTotal: 99 kB\nMemAvailable:   7 kB\nSwapFree: 3 kB\n";
    assert_eq!(after(&[("proc/meminfo", machine)]), Some(10_240));
    let version_2 = [
        ("proc/self/cgroup", "5:cpu:/job\n4:memory:/elsewhere\n0::/job/step\n"),
        ("sys/fs/cgroup/job/step/memory.max", "max\n"),
        ("sys/fs/cgroup/job/memory.max", "9000\n"),
        ("sys/fs/cgroup/job/memory.current", "8000\n"),
        ("sys/fs/cgroup/job/memory.stat", "anon 5000\ninactive_file 2000\nactive_file 500\n"),
    ];
    assert_eq!(after(&version_2), Some(3500));
    let version_1 = [
        ("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n"),
        ("sys/fs/cgroup/memory/memory.usage_in_bytes", "1900\n"),
        ("sys/fs/cgroup/memory/memory.stat", "active_file 1\ntotal_active_file 20\n"),
    ];
    assert_eq!(after(&version_1), Some(120));
}
