//! The way from a device module to machine code.

use crate::analysis::{self, Flow, Gang, Pressure, Role, Shapes};
use crate::listing;
use crate::machine::{Allocated, Registers, Target, VECTOR, allocate};
use crate::vectorise::{Kernel, Layout, vectorise};
use anykern_core::backend::{Code, DriverError};
use anykern_core::ir::{Inst, Module, Space};

/// The bytes of an image before its constants. They start with the offset of its entry point, and
/// its [`spilled_bytes`] and [`guessed_nanoseconds`]. The code follows the constants, and last comes
/// a byte for the role of each binding.
const HEADER: usize = 64;

/// Gangs are widened only while their code and their private arrays fit the nearest caches.
const WIDENED_STATEMENTS: usize = 6000;
const WIDENED_PRIVATE_BYTES: u64 = 16 << 10;

/// So many vectors in spill slots cost little, since most lie idle across loops.
const TOLERATED_SPILLS: usize = 96;

/// Choices that change the speed of the code, and never its results.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    /// The vectors that hold a varying `I32`, if the compiler is not to choose: 1, 2 or 4.
    pub(crate) vectors: Option<u32>,
    /// How many statements inlining may add.
    pub(crate) inline_budget: usize,
    /// The size from which an output is taken not to stay in the caches.
    pub(crate) uncached_bytes: u64,
}

impl Default for Tuning {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
        Tuning { vectors: None, inline_budget: 3000, uncached_bytes: (4 << 20) * cores.max(8) }
    }
}

pub(crate) fn compile(
    t: impl Target,
    module: &Module,
    tuning: Tuning,
) -> Result<Code, DriverError> {
    translate(t, module, tuning, None)
}

/// The assembly of what [`compile`] makes.
pub(crate) fn list(t: impl Target, module: &Module, tuning: Tuning) -> Result<String, DriverError> {
    let mut text = String::new();
    translate(t, module, tuning, Some(&mut text)).map(|_| text)
}

fn translate<T: Target>(
    mut t: T,
    module: &Module,
    tuning: Tuning,
    text: Option<&mut String>,
) -> Result<Code, DriverError> {
    let mut module = module.clone();
    analysis::inline_within(&mut module, tuning.inline_budget);
    analysis::address_by_element(&mut module);
    let fault_records = analysis::end_after_faults(&mut module);
    let (module, registers) = (&module, t.registers());
    let entry = module.function(module.entry);

    let gang = choose_gang(module, &registers, tuning);
    let mut takes_turns = false;
    entry.body.walk(&mut |statement| takes_turns |= statement.inst == Inst::Barrier);
    takes_turns &= gang.per_group() > 1;
    let mut functions = module.callees_first();
    functions.reverse();
    let layout = Layout::new(module, &gang)?;
    let kernel =
        Kernel { module, functions: &functions, gang, layout: &layout, takes_turns, fault_records };

    let (mut allocated, mut spills, mut spill_bytes) = (Vec::new(), Vec::new(), 0);
    for &id in &functions {
        let function = allocate(vectorise(&mut t, &kernel, id), &registers)?;
        spills.push(spill_bytes);
        spill_bytes += function.spill_bytes().next_multiple_of(registers.vector_bytes);
        allocated.push(function);
    }
    let (frames, scratch) =
        layout.frames(if takes_turns { gang.per_group() } else { 1 }, spill_bytes)?;

    let mut image = vec![0; HEADER];
    image.extend(t.graph().pool.bytes());
    let entry_point = image.len() as u64;
    image[..8].copy_from_slice(&entry_point.to_le_bytes());
    // A barrier spills every register, which is nothing that a user could mend.
    let spilled = if takes_turns { 0 } else { heavy_spills(&allocated, &registers) };
    image[8..16].copy_from_slice(&(spilled as u64 / u64::from(gang.lanes)).to_le_bytes());
    image[16..24].copy_from_slice(&guess_nanoseconds(module).to_le_bytes());
    let mut lines = text.is_some().then(Vec::new);
    let mut bytes = t.encode(image, HEADER, &allocated, &spills, frames, lines.as_mut())?;
    if let (Some(text), Some(lines)) = (text, lines) {
        *text = listing::write(&kernel, &bytes[..entry_point as usize], &lines, T::SYNTAX);
    }
    bytes.extend(layout.bindings.iter().map(|(_, role)| role.to_byte()));
    Ok(Code {
        bytes,
        entry: module.name.clone(),
        group: module.group,
        params: entry.params.iter().map(|&param| entry.ty(param)).collect(),
        bindings: layout.bindings.iter().map(|&(usage, _)| usage).collect(),
        scratch,
    })
}

/// The bytes of spill slots in the function with the most, unless they are few beside the registers.
fn heavy_spills<O>(functions: &[Allocated<O>], registers: &Registers) -> usize {
    let most = functions.iter().map(Allocated::spill_bytes).max().unwrap_or(0);
    if most > TOLERATED_SPILLS * registers.vector_bytes { most } else { 0 }
}

/// Of code that [`compile`] made, the bytes that each thread spills, if those are many.
pub(crate) fn spilled_bytes(image: &[u8]) -> u64 {
    image.get(8..).and_then(<[u8]>::first_chunk).map_or(0, |&word| u64::from_le_bytes(word))
}

/// Of code that [`compile`] made, a guess at the time that a group takes.
pub(crate) fn guessed_nanoseconds(image: &[u8]) -> u64 {
    image.get(16..).and_then(<[u8]>::first_chunk).map_or(u64::MAX, |&word| u64::from_le_bytes(word))
}

/// Enough to keep a small first launch off the pool. Loops and calls may take any time.
fn guess_nanoseconds(module: &Module) -> u64 {
    const LANE_STATEMENTS_PER_NANOSECOND: u64 = 32;
    let (body, mut straight) = (&module.function(module.entry).body, true);
    body.walk(&mut |it| {
        straight &= !matches!(it.inst, Inst::Loop { .. } | Inst::Call { .. } | Inst::Host { .. })
    });
    let work = analysis::size(body) as u64 * u64::from(module.group.iter().product::<u32>());
    if straight { work / LANE_STATEMENTS_PER_NANOSECOND } else { u64::MAX }
}

fn choose_gang(module: &Module, registers: &Registers, tuning: Tuning) -> Gang {
    let (entry, smallest) =
        (module.function(module.entry), Gang::smallest(module.group, registers.vector_bytes));
    let flow = Flow::of(entry);
    let pressure = Pressure::of(entry, &flow, &Shapes::of(module, entry, &flow, &smallest));
    let statements: usize = module
        .callees_first()
        .into_iter()
        .map(|id| analysis::size(&module.function(id).body))
        .sum();
    let private =
        module.memories_used().swap_remove(module.entry.index()).into_iter().map(|id| match module
            .memory(id)
            .space
        {
            Space::Private { cell, len } => {
                u64::from(len) * u64::from(cell.size() * smallest.lanes)
            }
            _ => 0,
        });
    let factor = (pressure.factor(registers.by_class[VECTOR as usize].into_iter().count())
        as usize)
        .min(WIDENED_STATEMENTS / statements.max(1))
        .min((WIDENED_PRIVATE_BYTES / private.sum::<u64>().max(1)) as usize);
    Gang { mask_width: pressure.usual_width(), ..smallest }
        .widened(tuning.vectors.unwrap_or(factor as u32))
}

/// Of code that [`compile`] made, the offset of the first instruction and the role of each binding.
pub(crate) fn describe(code: &Code) -> Option<(usize, Vec<Role>)> {
    let (image, roles) = code.bytes.split_at(code.bytes.len().checked_sub(code.bindings.len())?);
    let offset = usize::try_from(u64::from_le_bytes(*image.first_chunk()?)).ok()?;
    let roles = roles.iter().map(|&byte| Role::from_byte(byte)).collect::<Option<_>>()?;
    (HEADER..image.len()).contains(&offset).then_some((offset, roles))
}
