//! A bundle's contents as bytes. This is frozen, as [`wire`](crate::wire) explains.

use super::{Contents, Cover, Entry, Output, Part, Program, Role, Suits};
use crate::backend::BindingUse;
use crate::kernel::{FaultSite, Input, Parameter, Passing, Signature};
use crate::mapping::Source;
use crate::target::{Features, Language};
use crate::wire::{Encoded, Reader, encode_as, encode_enums, encode_structs};
use anykern_syntax::{Align, Count, Format, Hole, Style};

/// How deep derived kernels and the types in them may nest, together.
pub(super) const MAX_DEPTH: u32 = 128;

impl Contents {
    /// The most bytes of all but the code. They take many times as much memory once they are read.
    pub const MAX_INDEX_BYTES: usize = 16 << 20;

    /// The index, which is all but the code and has the length of each piece of that, then the code.
    pub fn encode(&self) -> Result<Vec<u8>, String> {
        let Contents { producer, stripped, kernels, code } = self;
        let mut index = Vec::new();
        producer.put(&mut index);
        stripped.put(&mut index);
        kernels.put(&mut index);
        code.iter().map(Vec::len).collect::<Vec<_>>().put(&mut index);
        within_limit(index.len())?;
        let mut bytes = (index.len() as u32).to_le_bytes().to_vec();
        bytes.append(&mut index);
        code.iter().for_each(|code| bytes.extend_from_slice(code));
        Ok(bytes)
    }

    /// Reads what [`encode`](Contents::encode) wrote, or says what is wrong. Deep IR needs a large stack.
    pub fn decode(bytes: &[u8]) -> Result<Contents, String> {
        let (size, mut rest) = bytes.split_first_chunk().ok_or("it has no index")?;
        let size = within_limit(u32::from_le_bytes(*size) as usize)?;
        let index = rest.split_off(..size).ok_or("its index is cut short")?;
        let ((producer, stripped), (kernels, sizes)): (_, (_, Vec<usize>)) =
            Reader::whole(index)
                .map_err(|read| format!("its index makes no sense after {read} bytes"))?;
        let mut piece = |size: usize| Some(rest.split_off(..size).filter(|_| size != 0)?.to_vec());
        let code = sizes.into_iter().map(&mut piece).collect::<Option<_>>();
        let code = code.filter(|_| rest.is_empty()).ok_or("its code is not as its index says")?;
        let contents = Contents { producer, stripped, kernels, code };
        contents.check().map(|()| contents)
    }
}

fn within_limit(size: usize) -> Result<usize, String> {
    let limit = Contents::MAX_INDEX_BYTES;
    if size <= limit {
        Ok(size)
    } else {
        Err(format!("its index has {size} bytes, of at most {limit}"))
    }
}

encode_as! {
    Features: u32, |features| features.0, |bits| Some(Features(bits));
}

encode_structs! {
    Entry { name, outputs, part }
    Signature { arguments, inputs, result, grid_rank }
    Parameter { name, passing, ty }
    FaultSite { file, line, text, holes, values }
    Hole { value, format }
    Format { fill, align, plus, alternate, zero, width, precision, style }
    Program {
        language, needs, shared_bytes, private_bytes, output, guard, suits, cover, sources, scalars,
        code, entry, group, params, bindings, scratch
    }
    Suits { aligned, least, most_threads, most_bytes }
    BindingUse { binding, written }
}

encode_enums! {
    Output: 0 Nothing, 1 Each, 2 Sum, 3 Min, 4 Max, 5 Merged;
    Role: 0 Group(shape), 1 Merge, 2 Merging, 3 Loader, 4 Folder(output, fan_in);
    Passing: 0 Value, 1 ValueInMemory, 2 Element { written }, 3 Slice { written },
        4 View { written, rank };
    Input: 0 Index, 1 Coordinate(axis), 2 GridExtent(axis), 3 LocalIndex, 4 LocalCoordinate(axis),
        5 GroupIndex, 6 GroupCoordinate(axis), 7 GroupSize, 8 GroupExtent(axis), 9 Len(argument),
        10 Extent { argument, axis }, 11 Cell { argument, cell }, 12 Total(cell);
    Align: 0 Left, 1 Centre, 2 Right;
    Count: 0 Fixed { count }, 1 Given { value };
    Style: 0 Display, 1 Debug, 2 DebugLowerHex, 3 DebugUpperHex, 4 LowerHex, 5 UpperHex, 6 Octal,
        7 Binary, 8 LowerExp, 9 UpperExp;
    Language: 0 Ptx, 1 Cubin(capability), 2 OpenCl, 3 Wgsl, 4 SpirV;
    Cover: 0 Row(threads), 1 Tile(threads), 2 Group;
    Source: 0 Input(position), 1 Extent(axis), 2 Start(axis), 3 Threads(axis), 4 Position,
        5 Multiplier(axis), 6 Shift(axis), 7 Record;
}

impl Encoded for Part {
    fn put(&self, out: &mut Vec<u8>) {
        self.signature.put(out);
        self.input_types.put(out);
        self.sites.put(out);
        self.ir.put(out);
        self.overwrites.put(out);
        self.statements.put(out);
        self.two_passes_below.put(out);
        self.guards.put(out);
        self.programs.put(out);
        self.derived.put(out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        from.nested(MAX_DEPTH, |from| {
            Some(Part {
                signature: Encoded::take(from)?,
                input_types: Encoded::take(from)?,
                sites: Encoded::take(from)?,
                ir: Encoded::take(from)?,
                overwrites: Encoded::take(from)?,
                statements: Encoded::take(from)?,
                two_passes_below: Encoded::take(from)?,
                guards: Encoded::take(from)?,
                programs: Encoded::take(from)?,
                derived: Encoded::take(from)?,
            })
        })
    }
}
