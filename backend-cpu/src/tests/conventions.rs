//! Calls generated code with a mark in each register that some system's convention says it keeps.

use super::devices;
use crate::CAPABILITIES;
use crate::compile::Tuning;
use crate::program::{Dispatch, Entry, Scratch};
use anykern_core::backend::{Backend, Span};
use anykern_core::legalise::legalise;
use anykern_core::testing::{self, Level, Options, Outcome};
use std::arch::asm;
use std::array;

fn mark(number: usize) -> u64 {
    0x0101_0101_0101_0101 * (number as u64 + 1)
}

/// What Windows keeps includes all that System V does.
#[cfg(target_arch = "x86_64")]
unsafe fn call_marked(entry: Entry, task: *mut u64) {
    use std::arch::x86_64::__m128i;
    use std::mem::transmute;

    unsafe extern "win64" fn as_on_windows(entry: Entry, task: *mut u64) {
        // SAFETY: the caller's promise.
        unsafe { entry(task) }
    }

    let (marks, vector_marks) = (array::from_fn(mark), array::from_fn(|n| [mark(n), !mark(n)]));
    let (mut r, mut copies): ([u64; 6], _) = (marks, [0u64; 2]);
    // SAFETY: the caller's promise. The two registers that cannot be operands are saved by hand.
    let vectors = unsafe {
        let mut v = transmute::<[[u64; 2]; 10], [__m128i; 10]>(vector_marks);
        asm!(
            "push rbx", "push rbp", "mov rbx, r12", "mov rbp, r13",
            "sub rsp, 32", "call {}", "add rsp, 32",
            "mov r8, rbx", "mov r9, rbp", "pop rbp", "pop rbx",
            sym as_on_windows, in("rcx") entry, in("rdx") task,
            lateout("r8") copies[0], lateout("r9") copies[1],
            inout("r12") r[0], inout("r13") r[1], inout("r14") r[2], inout("r15") r[3],
            inout("rsi") r[4], inout("rdi") r[5],
            inout("xmm6") v[0], inout("xmm7") v[1], inout("xmm8") v[2], inout("xmm9") v[3],
            inout("xmm10") v[4], inout("xmm11") v[5], inout("xmm12") v[6], inout("xmm13") v[7],
            inout("xmm14") v[8], inout("xmm15") v[9],
            clobber_abi("win64"),
        );
        transmute::<[__m128i; 10], [[u64; 2]; 10]>(v)
    };
    assert_eq!((r, copies, vectors), (marks, [marks[0], marks[1]], vector_marks));
}

#[cfg(target_arch = "aarch64")]
unsafe fn call_marked(entry: Entry, task: *mut u64) {
    let marks = (array::from_fn(mark), array::from_fn(|n| !mark(n)));
    let ((mut x, mut d), mut copies): (([u64; 9], [u64; 8]), _) = (marks, [0u64; 2]);
    // SAFETY: the caller's promise. The two registers that cannot be operands are saved by hand.
    unsafe {
        asm!(
            "stp x19, x29, [sp, #-16]!", "mov x19, x20", "mov x29, x21",
            "blr x1",
            "mov x2, x19", "mov x3, x29", "ldp x19, x29, [sp], #16",
            in("x0") task, in("x1") entry, lateout("x2") copies[0], lateout("x3") copies[1],
            inout("x20") x[0], inout("x21") x[1], inout("x22") x[2], inout("x23") x[3],
            inout("x24") x[4], inout("x25") x[5], inout("x26") x[6], inout("x27") x[7],
            inout("x28") x[8],
            inout("d8") d[0], inout("d9") d[1], inout("d10") d[2], inout("d11") d[3],
            inout("d12") d[4], inout("d13") d[5], inout("d14") d[6], inout("d15") d[7],
            clobber_abi("C"),
        );
    }
    assert_eq!(((x, d), copies), (marks, [marks.0[0], marks.0[1]]));
}

#[test]
fn code_keeps_the_callers_registers() {
    let tuning = Tuning { vectors: Some(4), inline_budget: 0, uncached_bytes: 0 };
    for (seed, cpu) in testing::seeds(0..4).zip(devices(tuning).iter().cycle()) {
        let mut case = testing::random_case(seed, &Options::new(Level::Device));
        legalise(&mut case.module, &CAPABILITIES);
        let expected = case.interpret(&case.module).unwrap().remove(0);
        let program = cpu.build(&cpu.emit(&case.module).unwrap()).unwrap();
        let upload = |bytes: &Vec<u8>| {
            let (size, memory) = (bytes.len() as u64, cpu.allocate(bytes.len() as u64).unwrap());
            cpu.write(&memory, 0, bytes).map(|()| (memory, size)).unwrap()
        };
        let memories: Vec<_> = case.bindings.iter().map(upload).collect();
        let spans = memories.iter().map(|(memory, size)| Span { memory, offset: 0, size: *size });
        let dispatch =
            Dispatch::new(&program, &spans.collect::<Vec<_>>(), &case.params, case.groups, 0);
        let (dispatch, mut scratch) = (dispatch.unwrap(), Scratch::default());
        scratch.prepare(&dispatch).unwrap();
        let task = scratch.assign(&dispatch, 0..dispatch.groups.iter().product());
        // SAFETY: the interpreter has just found every access to be in bounds.
        unsafe { call_marked(program.entry(), task) };

        let mut bindings = case.bindings;
        for ((memory, _), bytes) in memories.iter().zip(&mut bindings) {
            cpu.read(memory, 0, bytes).unwrap();
        }
        let found = Outcome::Finished { results: Vec::new(), bindings };
        assert_eq!(found.difference(&expected), None, "seed {seed}");
    }
}
