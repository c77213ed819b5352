//! A bounded folder of entries that many processes use at once, with no locks.
//!
//! An entry appears by a rename, so it is whole or absent, and it starts with a checksum, in case
//! the disk says otherwise. Entries hold code that will run, so only the user's own are read.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::io::{self, ErrorKind, Read, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Each has its share of the limit, so that making room looks at few files.
const SHELVES: u64 = 16;
/// What the smallest file takes on a disk.
const BLOCK: u64 = 4096;
const PREFIX: &str = "kernel-";

/// A hash of 128 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key(u128);

impl Key {
    pub(super) fn of(contents: impl Hash) -> Key {
        let [high, low] = [0u8, 1].map(|half| {
            let mut hasher = DefaultHasher::new();
            (half, &contents).hash(&mut hasher);
            u128::from(hasher.finish())
        });
        Key(high << 64 | low)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Store {
    folder: PathBuf,
    bytes_per_shelf: u64,
}

impl Store {
    pub(crate) fn new(folder: PathBuf, limit: u64) -> Store {
        Store { folder, bytes_per_shelf: limit / SHELVES }
    }

    pub(super) fn load(&self, key: Key) -> io::Result<Vec<u8>> {
        require_private(&fs::metadata(self.shelf(key))?)?;
        let mut file = File::open(self.path(key))?;
        require_private(&file.metadata()?)?;
        let (mut checksum, mut contents) = ([0; 16], Vec::new());
        file.read_exact(&mut checksum)?;
        (&file).take(self.bytes_per_shelf).read_to_end(&mut contents)?;
        if Key::of((key, &contents[..])).0 != u128::from_le_bytes(checksum) {
            return Err(ErrorKind::InvalidData.into());
        }
        // This puts off its eviction. A cache that cannot be written is still good to read.
        let _ = file.set_modified(SystemTime::now());
        Ok(contents)
    }

    pub(super) fn save(&self, key: Key, contents: &[u8]) -> io::Result<()> {
        let checksum = Key::of((key, contents)).0.to_le_bytes();
        let size = on_disk((checksum.len() + contents.len()) as u64);
        let room = self.bytes_per_shelf.checked_sub(size).filter(|_| size <= largest_file());
        let room = room.ok_or(ErrorKind::FileTooLarge)?;
        let (shelf, mut folders, mut files) =
            (self.shelf(key), DirBuilder::new(), OpenOptions::new());
        #[cfg(unix)]
        {
            folders.mode(0o700);
            files.mode(0o600);
        }
        folders.recursive(true).create(&shelf)?;
        require_private(&fs::metadata(&shelf)?)?;
        evict(&shelf, room)?;

        let unique = RandomState::new().hash_one(std::process::id());
        let draft = shelf.join(format!("{PREFIX}{unique:016x}.draft"));
        let file = files.write(true).create_new(true).open(&draft)?;
        let written =
            [&checksum, contents].into_iter().try_for_each(|part| (&file).write_all(part));
        drop(file);
        written.and_then(|()| fs::rename(&draft, self.path(key))).inspect_err(|_| {
            let _ = fs::remove_file(&draft);
        })
    }

    fn shelf(&self, key: Key) -> PathBuf {
        self.folder.join(format!("{:x}", key.0 as u64 % SHELVES))
    }

    pub(super) fn path(&self, key: Key) -> PathBuf {
        self.shelf(key).join(format!("{PREFIX}{:032x}", key.0))
    }
}

fn on_disk(len: u64) -> u64 {
    len.max(1).next_multiple_of(BLOCK)
}

/// Writing past `ulimit -f` does not fail: it kills the process.
fn largest_file() -> u64 {
    #[cfg(unix)]
    {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer is valid for the call.
        if unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) } == 0 {
            return limit.rlim_cur as _;
        }
    }
    u64::MAX
}

/// Removes our files that were used longest ago, until the rest take no more than `room`. The drafts
/// of processes that were killed go the same way.
fn evict(shelf: &Path, mut room: u64) -> io::Result<()> {
    let ours = fs::read_dir(shelf)?.filter_map(|entry| {
        let entry = entry.ok().filter(|e| e.file_name().to_string_lossy().starts_with(PREFIX))?;
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, on_disk(metadata.len()), entry.path()))
    });
    let mut files: Vec<_> = ours.collect();
    files.sort_unstable();
    for (_, size, path) in files.into_iter().rev() {
        if size > room {
            // Another process may have come first.
            let _ = fs::remove_file(path);
        }
        room = room.saturating_sub(size);
    }
    Ok(())
}

/// Elsewhere than on Unix, the user's cache folder passes its own access rights on.
fn require_private(metadata: &Metadata) -> io::Result<()> {
    let private = cfg_select! {
        // SAFETY: the call has no preconditions.
        unix => metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & 0o022 == 0,
        _ => !metadata.is_symlink(),
    };
    if private { Ok(()) } else { Err(ErrorKind::PermissionDenied.into()) }
}
