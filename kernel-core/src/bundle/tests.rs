//! What users have stored. If a test here fails, the change breaks their bundles.

use super::{Cover, Output, Role};
use crate::analysis::bounds::Rule;
use crate::ir::{
    Access, AtomicOp, Binary, Cell, Compare, Convert, Exit, Inst, Op, Space, Type, Unary,
};
use crate::kernel::{Input, Passing, Signature};
use crate::mapping::{self, BLOCK, ExtraBinding, FaultRecord, Merge, Source};
use crate::printing;
use crate::target::Language;
use crate::types::{DataType, Primitive};
use crate::wire::{Encoded, Reader};
use anykern_syntax::{Align, Count, Style};
use std::fmt::Debug;

/// Each number must still give its variant, and take so many more bytes if they are all zeros.
#[track_caller]
fn frozen<T: Encoded + Debug>(expected: &str) {
    let read = |tag: u8| {
        let (fields, item) = (0..16).find_map(|fields| {
            let bytes = [vec![tag], vec![0; fields]].concat();
            let (item, mut again) = (Reader::whole::<T>(&bytes).ok()?, Vec::new());
            item.put(&mut again);
            assert_eq!(again, bytes);
            Some((fields, format!("{item:?}")))
        })?;
        let name = item.split(['(', ' ']).next()?;
        Some(if fields == 0 { name.into() } else { format!("{name}+{fields}") })
    };
    let found: Vec<_> = (0..expected.split(' ').count() as u8).filter_map(read).collect();
    assert_eq!(found.join(" "), expected);
}

#[test]
fn the_numbers_of_the_ir_never_change() {
    frozen::<Type>("Bool I32 I64 F32 F64");
    frozen::<Cell>("Bool U8 U16 I32 I64 F32 F64");
    frozen::<Access>("Read Own Racy");
    frozen::<Space>("Global+2 Constant+2 Shared+2 Private+2");
    frozen::<AtomicOp>("Load Swap CompareExchange+1 Add AddFloat And Or Xor MinU MinS MaxU MaxS");
    frozen::<Unary>(
        "Not CountOnes LeadingZeros TrailingZeros ReverseBits Neg Abs Sqrt Floor Ceil Trunc \
         RoundEven FastExp2 FastLog2 FastSin FastCos",
    );
    frozen::<Binary>(
        "Add Sub Mul Div DivU DivS RemU RemS MulHighU MulHighS And Or Xor Shl ShrU ShrS RotateLeft \
         MinU MinS MaxU MaxS Min Max",
    );
    frozen::<Compare>("Eq Ne LtU LeU LtS LeS Lt Le");
    frozen::<Convert>(
        "ZeroExtend SignExtend Truncate FromUnsigned FromSigned ToUnsigned ToSigned Float Bitcast",
    );
    frozen::<Op>("Unary+2 Binary+3 Compare+3 Convert+2 Fma+3 Select+3 GroupId+1 LocalId+1");
    frozen::<Inst>(
        "Let+4 Load+6 Store+6 Atomic+8 Forget+1 Barrier Check+3 Call+3 If+8 Loop+7 Scope+5",
    );
    frozen::<Exit>("Yield+1 Break+2 Continue+2 Return+1 Unreachable");
}

#[test]
fn the_numbers_of_a_bundle_never_change() {
    frozen::<Output>("Nothing Each Sum Min Max Merged");
    frozen::<Role>("Group+1 Merge Merging Loader Folder+2");
    frozen::<Primitive>("Bool U8 U16 U32 U64 I8 I16 I32 I64 F32 F64");
    frozen::<Passing>("Value ValueInMemory Element+1 Slice+1 View+2");
    frozen::<Input>(
        "Index Coordinate+1 GridExtent+1 LocalIndex LocalCoordinate+1 GroupIndex GroupCoordinate+1 \
         GroupSize GroupExtent+1 Len+1 Extent+2 Cell+2 Total+1",
    );
    frozen::<Align>("Left Centre Right");
    frozen::<Count>("Fixed+1 Given+1");
    frozen::<Style>(
        "Display Debug DebugLowerHex DebugUpperHex LowerHex UpperHex Octal Binary LowerExp UpperExp",
    );
    frozen::<Language>("Ptx Cubin+1 OpenCl Wgsl SpirV");
    frozen::<Cover>("Row+1 Tile+3 Group");
    frozen::<Source>("Input+1 Extent+1 Start+1 Threads+1 Position Multiplier+1 Shift+1 Record");
    frozen::<Rule>(
        "Param+1 Between+2 Nothing Unary+2 Binary+3 Convert+2 Compare+3 CompareWithSum+3 Given+4 \
         Gap+3 Turns+1 Union+2 Intersection+2 Carried+2",
    );
}

#[test]
fn the_constants_of_a_launch_never_change() {
    let (arguments, inputs, result) = (Vec::new(), Vec::new(), DataType::of::<()>());
    let signature = Signature { arguments, inputs, result, grid_rank: None };
    let extra =
        [ExtraBinding::Output, ExtraBinding::Faults, ExtraBinding::Scalars, ExtraBinding::Log];
    assert_eq!(extra.map(|binding| binding.number(&signature)), [0, 1, 2, 3]);
    let tier = 4 * ((1 << 20) + 4);
    assert_eq!([1024, 1025, u64::MAX].map(printing::log_size), [1, 2, 24].map(|n| 96 + n * tier));
    assert_eq!((BLOCK, FaultRecord::SIZE), (4096, 80));
    assert_eq!([5, 4096, 4300].map(Merge::totals), [5, 128, 256]);
    assert_eq!(mapping::reciprocal(5), (3_435_973_837, 3));
}
