//! The header that tells a whole bundle from any other file.

use super::refusal;
use crate::Result;
use crate::kernel::worker;
use anykern_core::bundle::Contents;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// As in PNG, its first byte and its line ends show whether the file was handled as text.
const MAGIC: [u8; 8] = *b"\x89AKB\r\n\x1a\n";
/// The newest that this release reads.
pub(super) const VERSION: u32 = 1;
const HEADER_BYTES: usize = 24;
const MAX_BYTES: u64 = 256 << 20;

struct Header {
    /// The CRC-32 of all that follows the header.
    checksum: u32,
    /// Of the whole file.
    size: usize,
}

impl Header {
    /// Takes the start of a file, and says what is wrong with the file as a whole.
    fn read(start: &[u8]) -> Result<Header, String> {
        let known = start.len().min(MAGIC.len());
        if start.is_empty() {
            return Err("is empty".into());
        } else if start[..known] != MAGIC[..known] {
            let was_ours = start.windows(3).take(8).any(|bytes| bytes == &MAGIC[1..4]);
            return Err(match was_ours {
                true => "is damaged: its first bytes have changed, as when a file is saved as text",
                false => "is not an anykern bundle",
            }
            .into());
        }
        let Some(header) = start.first_chunk::<HEADER_BYTES>() else {
            return Err(format!("is truncated: it has only {} bytes", start.len()));
        };
        let [version, checksum] =
            [2, 3].map(|nth| u32::from_le_bytes(header.as_chunks::<4>().0[nth]));
        let size = u64::from_le_bytes(header.as_chunks().0[2]);
        if version > VERSION {
            Err(format!(
                "has format version {version}, which needs a newer anykern: release {} reads up \
                 to version {VERSION}",
                env!("CARGO_PKG_VERSION")
            ))
        } else if version == 0 || size < HEADER_BYTES as u64 {
            Err("is damaged: its header makes no sense".into())
        } else {
            Ok(Header { checksum, size: within_limit(size)? })
        }
    }
}

fn within_limit(size: u64) -> Result<usize, String> {
    match size {
        ..=MAX_BYTES => Ok(size as usize),
        _ => Err(format!("is too large: it has {size} bytes, and the limit is {MAX_BYTES}")),
    }
}

pub(super) fn encode(contents: &Contents) -> Result<Vec<u8>> {
    let body =
        contents.encode().map_err(|why| refusal(format!("the bundle is too large: {why}")))?;
    let size = (HEADER_BYTES + body.len()) as u64;
    within_limit(size).map_err(|problem| refusal(format!("the bundle {problem}")))?;
    let [version, checksum] = [VERSION, crc32fast::hash(&body)].map(u32::to_le_bytes);
    Ok([&MAGIC[..], &version, &checksum, &size.to_le_bytes(), &body].concat())
}

/// `what` names the bytes in an error.
pub(super) fn decode(bytes: &[u8], what: &str) -> Result<Contents> {
    let wrong = |problem: String| refusal(format!("{what} {problem}"));
    let Header { checksum, size } = Header::read(bytes).map_err(wrong)?;
    let found = within_limit(bytes.len() as u64).map_err(wrong)?;
    if found < size {
        return Err(wrong(format!("is truncated: it has {found} of its {size} bytes")));
    } else if found > size {
        return Err(wrong(format!("is damaged: more follows the end of its {size} bytes")));
    }
    let body = &bytes[HEADER_BYTES..];
    if crc32fast::hash(body) != checksum {
        return Err(wrong("is damaged: its checksum is wrong".into()));
    }
    worker::run(|| Contents::decode(body).map_err(|why| wrong(format!("is damaged: {why}"))))
}

/// As much of a file as [`decode`] needs to accept or refuse it.
pub(super) fn read(path: &Path, what: &str) -> Result<Vec<u8>> {
    let unreadable = |error| refusal(format!("cannot read {what}: {error}"));
    let wrong = |problem: String| refusal(format!("{what} {problem}"));
    let (file, mut bytes) = (File::open(path).map_err(unreadable)?, Vec::new());
    (&file).take(HEADER_BYTES as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    let Header { size, .. } = Header::read(&bytes).map_err(wrong)?;
    within_limit(file.metadata().map_err(unreadable)?.len()).map_err(wrong)?;
    // One byte more shows whether the file goes on.
    file.take((size - HEADER_BYTES) as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}
