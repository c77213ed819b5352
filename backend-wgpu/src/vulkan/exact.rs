//! Edits naga's SPIR-V so that the driver must compute floats as they are written.

use super::words::{HEADER, instructions, push};
use spirv::{Capability, Decoration, ExecutionMode, GlslStd450Op as Glsl, Op};

/// The widths of float for which a device has each of Vulkan's float controls.
#[derive(Clone, Debug)]
pub(super) struct Controls {
    /// Signed zeros, infinities and NaNs.
    pub keep_specials: Vec<u32>,
    pub keep_subnormals: Vec<u32>,
}

/// Forbids fusing and reordering, turns on the controls, and makes `min` and `max` pass over NaN.
/// The module has one entry point.
pub(super) fn decorate(words: &[u32], controls: &Controls) -> Vec<u32> {
    let (header, body) = words.split_at(HEADER);
    let (mut entry, mut widths, mut decorations) = (0, Vec::new(), Vec::new());
    for (op, words) in instructions(body) {
        match op {
            Some(Op::EntryPoint) => entry = words[2],
            Some(Op::TypeFloat) => widths.push(words[2]),
            Some(Op::ExtInst) if words[4] != Glsl::Fma as u32 => {}
            Some(Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FNegate | Op::ExtInst) => {
                push(&mut decorations, Op::Decorate, &[words[2], Decoration::NoContraction as u32]);
            }
            _ => {}
        }
    }

    let (mut edited, mut modes) = (header.to_vec(), Vec::new());
    let Controls { keep_specials, keep_subnormals } = controls;
    for (supported, capability, mode) in [
        (
            keep_specials,
            Capability::SignedZeroInfNanPreserve,
            ExecutionMode::SignedZeroInfNanPreserve,
        ),
        (keep_subnormals, Capability::DenormPreserve, ExecutionMode::DenormPreserve),
    ] {
        let before = modes.len();
        for &width in widths.iter().filter(|width| supported.contains(width)) {
            push(&mut modes, Op::ExecutionMode, &[entry, mode as u32, width]);
        }
        if modes.len() > before {
            push(&mut edited, Op::Capability, &[capability as u32]);
        }
    }

    // Each addition goes at the start of its section, which no kernel leaves empty.
    for (op, words) in instructions(body) {
        match op {
            Some(Op::ExecutionMode) => edited.append(&mut modes),
            Some(Op::Decorate | Op::MemberDecorate) => edited.append(&mut decorations),
            _ => {}
        }
        let start = edited.len();
        edited.extend(words);
        if op == Some(Op::ExtInst) {
            match Glsl::from_u32(words[4]) {
                Some(Glsl::FMin) => edited[start + 4] = Glsl::NMin as u32,
                Some(Glsl::FMax) => edited[start + 4] = Glsl::NMax as u32,
                _ => {}
            }
        }
    }
    edited
}
