//! Finds the accesses at which neighbouring threads are far apart.
//!
//! A warp of threads from the middle of the grid is followed with the launch's own values, so any
//! arithmetic on indices is understood. An index that comes from memory gets no verdict.

use super::{Hint, Launched, Topic, walker};
use crate::ir::{Inst, MemoryId, Space, Statement};
use crate::kernel::{Input, Passing};
use rustc_hash::{FxHashMap, FxHashSet};

const WARP: u64 = 32;
/// The bytes that a GPU fetches at least.
const SECTOR: u64 = 32;
/// The bytes of a line of its cache.
const LINE: u64 = 128;
/// A few scattered threads cost no more than a whole warp in order.
const FEWEST_PLACES: usize = 8;

pub(super) fn hints(launch: &Launched<'_>) -> Vec<Hint> {
    let threads: u64 = launch.grid.iter().map(|&extent| extent as u64).product();
    let first = threads / 2 / WARP * WARP;
    let mut places: FxHashMap<*const Statement, (&Statement, Vec<u64>)> = FxHashMap::default();
    let mut touched: FxHashSet<(MemoryId, u64)> = FxHashSet::default();
    for thread in first..threads.min(first + WARP) {
        let mut seen = FxHashSet::default();
        for (statement, index) in walker::accesses(launch.module, inputs(launch, thread)) {
            let Some(address) = statement.inst.address() else { continue };
            if !matches!(launch.module.memory(address.memory).space, Space::Global { .. }) {
                continue;
            }
            // An index that fails its check may be anything.
            let start = (index % (1 << 31)) * u64::from(address.stride) + u64::from(address.offset);
            touched
                .extend((0..address.cell.size()).map(|n| (address.memory, start + u64::from(n))));
            if seen.insert(std::ptr::from_ref(statement)) {
                places.entry(statement).or_insert((statement, Vec::new())).1.push(start);
            }
        }
    }
    let judge = |(statement, starts)| judge(launch, statement, starts, &touched);
    let mut hints: Vec<_> = places.into_values().filter_map(judge).collect();
    hints.sort_by(|a, b| a.message.cmp(&b.message));
    hints
}

fn judge(
    launch: &Launched<'_>,
    statement: &Statement,
    mut starts: Vec<u64>,
    touched: &FxHashSet<(MemoryId, u64)>,
) -> Option<Hint> {
    let id = statement.inst.address()?.memory;
    let Space::Global { binding, .. } = launch.module.memory(id).space else { return None };
    let argument = launch.signature.arguments.get(binding as usize)?;
    starts.sort_unstable();
    starts.dedup();
    if starts.len() < FEWEST_PLACES {
        return None;
    }
    let mut gaps: Vec<u64> = starts.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort_unstable();
    let gap = gaps[gaps.len() / 2];

    // Other accesses of the same threads may use the rest of what is fetched, as those to the
    // other fields of a struct do.
    let stretch = starts.iter().flat_map(|&start| start..start + gap.min(LINE));
    let used = stretch.filter(|&byte| touched.contains(&(id, byte))).count() as u64;
    let wasteful = gap >= SECTOR / 2 && 4 * used <= starts.len() as u64 * gap.min(LINE);
    let whole_elements = gap == argument.ty.layout.size as u64;
    let far = if whole_elements { gap >= LINE } else { gap > SECTOR };
    if !wasteful && !far {
        return None;
    }
    let verb = if matches!(statement.inst, Inst::Load { .. }) { "read" } else { "write" };
    let remedy = match argument.passing {
        _ if whole_elements => "give each field an array of its own",
        Passing::View { .. } => {
            "let the last index follow the last coordinate, or use a shared tile"
        }
        _ => "let consecutive threads take consecutive elements",
    };
    let message = format!(
        "the access to `{}` is not coalesced, since neighbouring threads {verb} {gap} bytes apart; \
         {remedy}",
        argument.name
    );
    Some(Hint { topic: Topic::Uncoalesced, at: statement.at, message })
}

/// The inputs of the thread at this place in the order in which a device takes them.
fn inputs(launch: &Launched<'_>, nth: u64) -> Vec<Option<u64>> {
    let grid: Vec<u64> = launch.grid.iter().map(|&extent| extent as u64).collect();
    let size = launch.group.map_or(1, |group| u64::from(group.size()));
    let (group_index, local_index) = (nth / size, nth % size);
    let (mut local, mut group, mut coordinates) = (Vec::new(), Vec::new(), split(nth, &grid));
    if let Some(shape) = launch.group.filter(|shape| shape.rank() == grid.len()) {
        let shape: Vec<u64> = (0..grid.len()).map(|axis| shape.extent(axis).into()).collect();
        let groups: Vec<u64> = grid.iter().zip(&shape).map(|(all, each)| all / each).collect();
        (local, group) = (split(local_index, &shape), split(group_index, &groups));
        coordinates = (0..grid.len()).map(|axis| group[axis] * shape[axis] + local[axis]).collect();
    }
    let index = coordinates.iter().zip(&grid).fold(0, |index, (at, extent)| index * extent + at);
    let bits = |(input, &(least, greatest)): (&Input, &(u64, u64))| match *input {
        Input::Index => Some(index),
        Input::Coordinate(axis) => coordinates.get(axis).copied(),
        Input::LocalIndex => Some(local_index),
        Input::LocalCoordinate(axis) => local.get(axis).copied(),
        Input::GroupIndex => Some(group_index),
        Input::GroupCoordinate(axis) => group.get(axis).copied(),
        _ => (least == greatest).then_some(least),
    };
    launch.signature.inputs.iter().zip(launch.inputs).map(bits).collect()
}

/// The coordinates of a row-major position.
fn split(mut position: u64, shape: &[u64]) -> Vec<u64> {
    let mut coordinates = shape.to_vec();
    for coordinate in coordinates.iter_mut().rev() {
        (position, *coordinate) = (position / *coordinate, position % *coordinate);
    }
    coordinates
}
