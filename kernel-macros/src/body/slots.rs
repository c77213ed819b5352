//! The declarations of slots.
//!
//! After each expression, rustc looks again at every variable whose type is still open. So a long
//! function declares its slots in *batches*, each just ahead of the statements that use it. One more
//! slot carries a batch's types out of the witness, where the batch is declared again.

use super::Walker;
use crate::names;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Block, Ident, Stmt};

/// The fewest slots in a batch.
const BATCH: usize = 64;

#[derive(Default)]
pub(super) struct Slots {
    pub(super) latest: Option<Ident>,
    count: usize,
    /// Those that no batch has yet. What is left is declared ahead of the witness.
    loose: Vec<Ident>,
    carriers: Vec<Ident>,
    /// The declarations of all batches.
    batches: TokenStream,
}

impl Slots {
    /// What stands before the witness, and what after it.
    pub(super) fn declarations(self, ak: &TokenStream) -> [TokenStream; 2] {
        let ahead = self.loose.iter().chain(&self.carriers);
        [quote!(#(let #ahead = #ak::Slot::NEW;)*), self.batches]
    }
}

/// The batches of one block.
pub(super) struct Batches {
    /// The number of loose slots that are not this block's.
    outer: usize,
    /// The position of the first statement that has no batch.
    next: usize,
    /// Each goes ahead of the statement at its position.
    declarations: Vec<(usize, TokenStream)>,
}

impl Batches {
    pub(super) fn declare_in(self, block: &mut Block) {
        for (position, declaration) in self.declarations.into_iter().rev() {
            block.stmts.insert(position, Stmt::Item(syn::Item::Verbatim(declaration)));
        }
    }
}

impl Walker<'_> {
    pub(super) fn slot(&mut self, at: Span) -> Ident {
        let slot = names::hidden(&format!("__slot{}", self.slots.count), at);
        self.slots.count += 1;
        self.slots.loose.push(slot.clone());
        self.slots.latest.insert(slot).clone()
    }

    pub(super) fn start_batches(&self) -> Batches {
        Batches { outer: self.slots.loose.len(), next: 0, declarations: Vec::new() }
    }

    /// Ends a batch after the statement at this position, if it has enough slots.
    pub(super) fn batch_after(&mut self, position: usize, batches: &mut Batches) {
        let Slots { loose, carriers, batches: all, .. } = &mut self.slots;
        let Some(ak) = self.ak.filter(|_| loose.len() - batches.outer >= BATCH) else { return };
        let carrier = names::hidden(&format!("__batch{}", carriers.len()), Span::call_site());
        let slots = loose.split_off(batches.outer);
        let declaration =
            quote!(#(let #slots = #ak::Slot::NEW;)* #ak::see(#carrier, (#(#slots,)*)););
        carriers.push(carrier);
        all.extend(declaration.clone());
        batches
            .declarations
            .push((std::mem::replace(&mut batches.next, position + 1), declaration));
    }
}
