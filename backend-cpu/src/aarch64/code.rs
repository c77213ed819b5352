//! Every instruction that the target writes.
//!
//! Those with a `V` work on whole vectors. A name's last letter may give the size of what it makes:
//! bytes, halves, singles, doubles or quads.

use super::form::{Form, Immediate::*};

pub(super) struct Description {
    pub(super) mnemonic: &'static str,
    /// With all operands zero, and narrow.
    pub(super) bits: u32,
    pub(super) form: Form,
}

macro_rules! instructions {
    ($($form:expr => { $($code:ident $mnemonic:literal $bits:literal),+ $(,)? })+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(super) enum Code {
            $($($code,)+)+
        }

        static DESCRIPTIONS: &[Description] =
            &[$($(Description { mnemonic: $mnemonic, bits: $bits, form: $form },)+)+];
    };
}

impl Code {
    pub(super) fn description(self) -> &'static Description {
        &DESCRIPTIONS[self as usize]
    }

    pub(super) fn form(self) -> &'static Form {
        &self.description().form
    }
}

const fn scalar(text: &'static str) -> Form {
    Form::new(text).wide(1 << 31)
}

const fn bit_field(text: &'static str) -> Form {
    Form::new(text).wide(1 << 31 | 1 << 22)
}

const fn atomic(text: &'static str) -> Form {
    Form::new(text).wide(1 << 30)
}

const fn lanes(text: &'static str) -> Form {
    Form::new(text).wide(1 << 22)
}

/// An instruction that has one width, or whose immediate gives it.
const fn fixed(text: &'static str) -> Form {
    Form::new(text)
}

instructions! {
    // General registers.
    scalar("%Rd, %Rn, %Rm") => {
        Add "add" 0x0b00_0000, Sub "sub" 0x4b00_0000, Mul "mul" 0x1b00_7c00,
        Udiv "udiv" 0x1ac0_0800, Sdiv "sdiv" 0x1ac0_0c00,
        And "and" 0x0a00_0000, Orr "orr" 0x2a00_0000, Eor "eor" 0x4a00_0000,
        Lsl "lsl" 0x1ac0_2000, Lsr "lsr" 0x1ac0_2400, Asr "asr" 0x1ac0_2800, Ror "ror" 0x1ac0_2c00,
    }
    fixed("%xd, %xn, %xm, lsl #%i").with(At(10)) => { AddScaled "add" 0x8b00_0000 }
    scalar("%Rd, %Rn, %Rm, %Ra") => { Msub "msub" 0x1b00_8000 }
    fixed("%xd, %xn, %xm") => { Umulh "umulh" 0x9bc0_7c00, Smulh "smulh" 0x9b40_7c00 }
    fixed("%xd, %wn, %wm") => { Umull "umull" 0x9ba0_7c00, Smull "smull" 0x9b20_7c00 }
    scalar("%Rd, %Rn") => { Clz "clz" 0x5ac0_1000, Rbit "rbit" 0x5ac0_0000 }
    scalar("%Rd, %Rm") => { Mov "mov" 0x2a00_03e0, Neg "neg" 0x4b00_03e0 }
    fixed("%xd, %wn") => { Sxtw "sxtw" 0x9340_7c00 }
    scalar("%Rd, %Rn, #%i").with(Arithmetic) => { AddImm "add" 0x1100_0000, SubImm "sub" 0x5100_0000 }
    scalar("%Rd, %Rn, #%i").with(Pattern) => {
        AndImm "and" 0x1200_0000, OrrImm "orr" 0x3200_0000, EorImm "eor" 0x5200_0000,
    }
    bit_field("%Rd, %Rn, #%i").with(ShiftLeft) => { LslImm "lsl" 0x5300_0000 }
    bit_field("%Rd, %Rn, #%i").with(ShiftRight) => { LsrImm "lsr" 0x5300_0000, AsrImm "asr" 0x1300_0000 }
    bit_field("%Rd, %Rb, #%i").with(At(10)) => { RorImm "ror" 0x1380_0000 }
    scalar("%Rd, #%i").with(Piece) => {
        Movz "movz" 0x5280_0000, Movn "movn" 0x1280_0000, Movk "movk" 0x7280_0000,
    }

    // Flags and control.
    scalar("%Rn, %Rm") => { Cmp "cmp" 0x6b00_001f }
    scalar("%Rn, #%i").with(Arithmetic) => { CmpImm "cmp" 0x7100_001f, CmnImm "cmn" 0x3100_001f }
    scalar("%Rn, #%i").with(Pattern) => { TstImm "tst" 0x7200_001f }
    scalar("%Rd, %Rn, %Rm, %i").with(Condition(12)) => { Csel "csel" 0x1a80_0000 }
    fixed("%wd, %i").with(InverseCondition) => { Cset "cset" 0x1a9f_07e0 }
    fixed("%l") => { B "b" 0x1400_0000, Bl "bl" 0x9400_0000 }
    fixed("%i %l").with(Condition(0)) => { BIf "b." 0x5400_0000 }
    scalar("%Rd, %l") => { Cbz "cbz" 0x3400_0000, Cbnz "cbnz" 0x3500_0000 }
    fixed("%xd, %l") => { Adr "adr" 0x1000_0000 }
    fixed("%xn") => { Br "br" 0xd61f_0000, Blr "blr" 0xd63f_0000 }
    fixed("") => { Ret "ret" 0xd65f_03c0, Nop "nop" 0xd503_201f }

    // The stack.
    fixed("%xd, %xa, [sp, #-16]!") => { Push "stp" 0xa9bf_03e0 }
    fixed("%dd, %da, [sp, #-16]!") => { PushD "stp" 0x6dbf_03e0 }
    fixed("%xd, %xa, [sp], #16") => { Pop "ldp" 0xa8c1_03e0 }
    fixed("%dd, %da, [sp], #16") => { PopD "ldp" 0x6cc1_03e0 }
    fixed("%xd, sp") => { FromSp "mov" 0x9100_03e0 }
    fixed("sp, %xn") => { ToSp "mov" 0x9100_001f }

    // Memory.
    fixed("%wd, [%xn, #%i]").with(Offset(1)) => { Ldrb "ldrb" 0x3840_0000, Strb "strb" 0x3800_0000 }
    fixed("%wd, [%xn, #%i]").with(Offset(2)) => { Ldrh "ldrh" 0x7840_0000, Strh "strh" 0x7800_0000 }
    fixed("%wd, [%xn, #%i]").with(Offset(4)) => { LdrW "ldr" 0xb840_0000, StrW "str" 0xb800_0000 }
    fixed("%xd, [%xn, #%i]").with(Offset(8)) => { LdrX "ldr" 0xf840_0000, StrX "str" 0xf800_0000 }
    fixed("%sd, [%xn, #%i]").with(Offset(4)) => { LdrS "ldr" 0xbc40_0000, StrS "str" 0xbc00_0000 }
    fixed("%dd, [%xn, #%i]").with(Offset(8)) => { LdrD "ldr" 0xfc40_0000, StrD "str" 0xfc00_0000 }
    fixed("%qd, [%xn, #%i]").with(Offset(16)) => { LdrQ "ldr" 0x3cc0_0000, StrQ "str" 0x3c80_0000 }
    fixed("{%Vd}, [%xn]").wide(1 << 10) => { Ld1r "ld1r" 0x4d40_c800 }
    fixed("{%Ed}[%i], [%xn]").wide(1 << 10).with(MemoryLane) => { Ld1 "ld1" 0x0d40_8000, St1 "st1" 0x0d00_8000 }
    atomic("%Rd, [%xn]") => { Ldxr "ldxr" 0x885f_7c00 }
    atomic("%wm, %Rd, [%xn]") => { Stxr "stxr" 0x8800_7c00 }
    atomic("%Rm, %Rd, [%xn]") => { Ldadd "ldadd" 0xb820_0000, Swp "swp" 0xb820_8000, Cas "cas" 0x88a0_7c00 }

    // Between general registers and vectors.
    fixed("%Vd, %Rn").with(Lane) => { Dup "dup" 0x4e00_0c00 }
    fixed("%Rd, %En[%i]").wide(1 << 30).with(Lane) => { Umov "umov" 0x0e00_3c00 }
    fixed("%xd, %En[%i]").with(Lane) => { Smov "smov" 0x4e00_2c00 }
    fixed("%Ed[%i], %Rn").with(Lane).updating() => { Ins "ins" 0x4e00_1c00 }
    fixed("%sd, %xn") => { ScvtfS "scvtf" 0x9e22_0000, UcvtfS "ucvtf" 0x9e23_0000 }

    // Lanes.
    lanes("%Vd, %Vn, %Vm") => {
        VAdd "add" 0x4ea0_8400, VSub "sub" 0x6ea0_8400, VMul "mul" 0x4ea0_9c00,
        Sshl "sshl" 0x4ea0_4400, Ushl "ushl" 0x6ea0_4400,
        Smin "smin" 0x4ea0_6c00, Umin "umin" 0x6ea0_6c00, Smax "smax" 0x4ea0_6400, Umax "umax" 0x6ea0_6400,
        Cmeq "cmeq" 0x6ea0_8c00, Cmgt "cmgt" 0x4ea0_3400, Cmge "cmge" 0x4ea0_3c00,
        Cmhi "cmhi" 0x6ea0_3400, Cmhs "cmhs" 0x6ea0_3c00,
        Fadd "fadd" 0x4e20_d400, Fsub "fsub" 0x4ea0_d400, Fmul "fmul" 0x6e20_dc00, Fdiv "fdiv" 0x6e20_fc00,
        Fminnm "fminnm" 0x4ea0_c400, Fmaxnm "fmaxnm" 0x4e20_c400, Frsqrts "frsqrts" 0x4ea0_fc00,
        Fcmeq "fcmeq" 0x4e20_e400, Fcmgt "fcmgt" 0x6ea0_e400, Fcmge "fcmge" 0x6e20_e400,
        Uzp1 "uzp1" 0x4e80_1800, Uzp2 "uzp2" 0x4e80_5800, Zip1 "zip1" 0x4e80_3800, Zip2 "zip2" 0x4e80_7800,
        Trn1 "trn1" 0x4e80_2800, Trn2 "trn2" 0x4e80_6800,
    }
    lanes("%Vd, %Vn, %Vm").updating() => { Fmla "fmla" 0x4e20_cc00, Fmls "fmls" 0x4ea0_cc00 }
    lanes("%Vd, %Vn") => {
        VNeg "neg" 0x6ea0_b800, VClz "clz" 0x6ea0_4800, Rev64S "rev64" 0x4ea0_0800,
        Fneg "fneg" 0x6ea0_f800, Fabs "fabs" 0x4ea0_f800, Fsqrt "fsqrt" 0x6ea1_f800, Frsqrte "frsqrte" 0x6ea1_d800,
        Frintn "frintn" 0x4e21_8800, Frintm "frintm" 0x4e21_9800, Frintp "frintp" 0x4ea1_8800, Frintz "frintz" 0x4ea1_9800,
        Scvtf "scvtf" 0x4e21_d800, Ucvtf "ucvtf" 0x6e21_d800, Fcvtzs "fcvtzs" 0x4ea1_b800, Fcvtzu "fcvtzu" 0x6ea1_b800,
    }
    fixed("%Vd, %Vn, #%i").with(LanesLeft) => { Shl "shl" 0x4f00_5400 }
    fixed("%Vd, %Vn, #%i").with(LanesLeft).updating() => { Sli "sli" 0x6f00_5400 }
    fixed("%Vd, %Vn, #%i").with(LanesRight) => { Ushr "ushr" 0x6f00_0400, Sshr "sshr" 0x4f00_0400 }
    fixed("%sd, %vn.4s") => { Addv "addv" 0x4eb1_b800 }

    // Bits and bytes.
    fixed("%vd.2d, #0") => { Zeros "movi" 0x6f00_e400 }
    fixed("%vd.2d, #0xffffffffffffffff") => { Ones "movi" 0x6f07_e7e0 }
    fixed("%vd.16b, %vb.16b") => { VMov "mov" 0x4ea0_1c00 }
    fixed("%vd.16b, %vn.16b") => {
        Mvn "mvn" 0x6e20_5800, Cnt "cnt" 0x4e20_5800, VRbit "rbit" 0x6e60_5800,
        Rev32B "rev32" 0x6e20_0800, Rev64B "rev64" 0x4e20_0800,
    }
    fixed("%vd.16b, %vn.16b, %vm.16b") => {
        VAnd "and" 0x4e20_1c00, VBic "bic" 0x4e60_1c00, VOrr "orr" 0x4ea0_1c00, VEor "eor" 0x6e20_1c00,
    }
    fixed("%vd.16b, %vn.16b, %vm.16b").updating() => { Bit "bit" 0x6ea0_1c00, Bif "bif" 0x6ee0_1c00 }
    fixed("%vd.16b, %vn.16b, %vm.16b, #%i").with(At(11)) => { Ext "ext" 0x6e00_0000 }
    fixed("%vd.16b, {%vn.16b}, %vm.16b") => { Tbl "tbl" 0x4e00_0000 }
    fixed("%vd.16b, {%vn.16b}, %vm.16b").updating() => { Tbx "tbx" 0x4e00_1000 }

    // From one size of lane to the next.
    fixed("%vd.8h, %vn.16b") => { UaddlpH "uaddlp" 0x6e20_2800 }
    fixed("%vd.4s, %vn.8h") => { UaddlpS "uaddlp" 0x6e60_2800 }
    fixed("%vd.8h, %vn.8b") => { UxtlH "uxtl" 0x2f08_a400 }
    fixed("%vd.4s, %vn.4h") => { UxtlS "uxtl" 0x2f10_a400 }
    fixed("%vd.8b, %vn.8h") => { XtnB "xtn" 0x0e21_2800 }
    fixed("%vd.4h, %vn.4s") => { XtnH "xtn" 0x0e61_2800 }
    fixed("%vd.2d, %vn.2s") => { Uxtl "uxtl" 0x2f20_a400, Sxtl "sxtl" 0x0f20_a400, Fcvtl "fcvtl" 0x0e61_7800 }
    fixed("%vd.2d, %vn.4s") => {
        Uxtl2 "uxtl2" 0x6f20_a400, Sxtl2 "sxtl2" 0x4f20_a400, Fcvtl2 "fcvtl2" 0x4e61_7800,
        UaddlpD "uaddlp" 0x6ea0_2800,
    }
    fixed("%vd.2s, %vn.2d") => {
        Xtn "xtn" 0x0ea1_2800, Sqxtn "sqxtn" 0x0ea1_4800, Uqxtn "uqxtn" 0x2ea1_4800, Fcvtn "fcvtn" 0x0e61_6800,
    }
    fixed("%vd.4s, %vn.2d").updating() => {
        Sqxtn2 "sqxtn2" 0x4ea1_4800, Uqxtn2 "uqxtn2" 0x6ea1_4800, Fcvtn2 "fcvtn2" 0x4e61_6800,
    }
    fixed("%vd.2d, %vn.2s, %vm.2s") => { VUmull "umull" 0x2ea0_c000, VSmull "smull" 0x0ea0_c000 }
    fixed("%vd.2d, %vn.4s, %vm.4s") => { VUmull2 "umull2" 0x6ea0_c000, VSmull2 "smull2" 0x4ea0_c000 }
    fixed("%vd.2d, %vn.2s, %vm.2s").updating() => { Umlal "umlal" 0x2ea0_8000 }
}
