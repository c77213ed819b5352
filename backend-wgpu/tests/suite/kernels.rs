//! Small modules over an array of words, and a way to run them.

use anykern_core::backend::{Backend, DriverError, Span};
use anykern_core::ir::{Access, Address, Builder, Cell, Exit, Module, Op, Space, Type, Value};
use anykern_core::legalise::legalise;

/// A module in which each group is one thread, which replaces its word by what `body` makes of it.
pub(crate) fn map_words(body: impl FnOnce(&mut Module, &mut Builder, Value) -> Value) -> Module {
    let (mut module, mut b) = (Module::new("words"), Builder::new("words"));
    let words = module.add_memory("words", Space::Global { binding: 0, access: Access::Own });
    let address = Address::element(words, Cell::I32, b.op(Type::I32, Op::GroupId(0)));
    let word = b.load(address);
    let word = body(&mut module, &mut b, word);
    b.store(address, word);
    module.entry = module.add_function(b.finish(Exit::Return(Vec::new())));
    module
}

/// Runs a module that [`map_words`] made.
pub(crate) fn run(
    device: &impl Backend,
    module: &Module,
    words: &[u32],
) -> Result<Vec<u32>, DriverError> {
    let mut module = module.clone();
    legalise(&mut module, device.capabilities());
    let program = device.build(&device.emit(&module)?)?;
    let mut bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let size = bytes.len() as u64;
    let memory = device.allocate(size.next_multiple_of(16))?;
    device.write(&memory, 0, &bytes)?;
    let span = Span { memory: &memory, offset: 0, size };
    // SAFETY: there is a word for each group.
    unsafe { device.launch(&program, &[span], &[], [words.len() as u32, 1, 1])? };
    device.read(&memory, 0, &mut bytes)?;
    Ok(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
}
