//! What the cache holds, as bytes.

use anykern_core::backend::{BindingUse, Code};
use anykern_core::ir::{Module, Type};
use anykern_core::validate;

pub(crate) trait Entry: Sized {
    /// Keeps the keys of different types apart.
    const KIND: &str;

    fn encode(&self) -> Vec<u8>;
    fn decode(bytes: &[u8]) -> Option<Self>;
}

/// An optimised thread module.
impl Entry for Module {
    const KIND: &str = "module";

    fn encode(&self) -> Vec<u8> {
        Module::encode(self)
    }

    fn decode(bytes: &[u8]) -> Option<Module> {
        Module::decode(bytes).filter(|module| validate::thread_module(module).is_ok())
    }
}

const TYPES: [Type; 5] = [Type::Bool, Type::I32, Type::I64, Type::F32, Type::F64];

/// Words of 64 bits, with a count ahead of each list, then the entry's name, then the code.
impl Entry for Code {
    const KIND: &str = "code";

    fn encode(&self) -> Vec<u8> {
        let Code { bytes, entry, group, params, bindings, scratch } = self;
        let mut words = group.map(u64::from).to_vec();
        words.extend([*scratch, entry.len() as u64, params.len() as u64]);
        words.extend(params.iter().map(|&ty| ty as u64));
        words.push(bindings.len() as u64);
        words.extend(bindings.iter().map(|b| u64::from(b.binding) << 1 | u64::from(b.written)));
        let words = words.into_iter().flat_map(u64::to_le_bytes);
        words.chain(entry.bytes()).chain(bytes.iter().copied()).collect()
    }

    fn decode(mut rest: &[u8]) -> Option<Code> {
        let mut word = || Some(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?));
        let group = [word()? as u32, word()? as u32, word()? as u32];
        let (scratch, entry_len) = (word()?, word()? as usize);
        let params =
            (0..word()?).map(|_| word().and_then(|n| TYPES.into_iter().find(|&ty| ty as u64 == n)));
        let params = params.collect::<Option<_>>()?;
        let binding = |n: u64| BindingUse { binding: (n >> 1) as u32, written: n & 1 == 1 };
        let bindings = (0..word()?).map(|_| word().map(binding)).collect::<Option<_>>()?;
        let entry = str::from_utf8(rest.split_off(..entry_len)?).ok()?.into();
        Some(Code { bytes: rest.into(), entry, group, params, bindings, scratch })
    }
}
