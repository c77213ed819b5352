//! Loads and stores of the memories that threads share.
//!
//! A uniform index is one scalar access. One that follows a line with a short stride moves whole
//! vectors, as a [run](super::runs). All others gather and scatter.

use super::{Val, Vectoriser};
use crate::analysis::Field;
use crate::machine::{Place, Src, Srcs, Target, Width};
use anykern_core::ir::{Address, Binary, Cell, Convert, Space, Type};

impl<T: Target> Vectoriser<'_, T> {
    pub(super) fn is_global(&self, address: &Address) -> bool {
        matches!(self.module.memory(address.memory).space, Space::Global { .. })
    }

    /// The cell with index zero.
    fn origin(&mut self, address: &Address) -> Place {
        let start = self.layout.memory(self.t, self.module, address.memory);
        match i16::try_from(address.offset) {
            Ok(offset) => start.plus(offset.into()),
            Err(_) => self.moved(start, address.offset.into()),
        }
    }

    fn moved(&mut self, place: Place, bytes: u64) -> Place {
        Place {
            base: self.t.scalar_binary(Binary::Add, Type::I64, place.base, Src::Imm(bytes)),
            ..place
        }
    }

    /// The cell at a scalar index. That of an inactive lane may have wrapped below zero, unless the
    /// memory is global: no other is so long that the top bit of an index could mean anything else.
    pub(super) fn place(&mut self, address: &Address, mut index: Src) -> Place {
        let ((scale, factor), mut origin) = (split_stride(address.stride), self.origin(address));
        if self.function.ty(address.index) == Type::I32 && !self.is_global(address) {
            // Neighbours share a register.
            let (start, ahead) =
                if address.stride <= 1 << 12 { self.t.split_sum(index) } else { (index, 0) };
            index = self.t.sign_extend(start);
            origin = origin.plus(i32::from(ahead) * address.stride as i32);
        }
        let index = self.t.scalar_binary(Binary::Mul, Type::I64, index, Src::Imm(factor));
        Place { base: self.at_hand(origin.base), index: self.at_hand(index), scale, ..origin }
    }

    /// A copy of a scalar for this stretch of code. The allocator would fetch one that has crossed a
    /// barrier from the frame at every use.
    fn at_hand(&mut self, scalar: Src) -> Src {
        if !self.takes_turns || scalar.reg().is_none() || self.t.graph().is_local(scalar) {
            return scalar;
        }
        let key = (self.t.graph().current, scalar);
        *self.copies.entry(key).or_insert_with(|| self.t.copy(scalar))
    }

    /// Loads any number of cells of one element.
    pub(super) fn load(&mut self, fields: &[Field]) {
        let Some((first, _)) = fields.first() else { return };
        let gather = |v: &mut Self| fields.iter().map(|(address, _)| v.gather(address)).collect();
        let vals = if let Space::Private { len, .. } = self.module.memory(first.memory).space {
            vec![self.load_private(first, len)]
        } else if let Some(index) = self.get(first.index).as_uniform() {
            let place = self.place(first, index);
            vec![self.load_uniform(first.cell, place)]
        } else if let Some((run, holds)) = self.run(fields, false) {
            self.usually(holds, |v| v.load_run(run, fields), gather)
        } else {
            gather(self)
        };
        fields.iter().zip(vals).for_each(|(&(_, result), val)| self.set(result, val));
    }

    /// Stores any number of cells of one element.
    pub(super) fn store(&mut self, fields: &[Field]) {
        let Some((first, value)) = fields.first() else { return };
        if let Space::Private { len, .. } = self.module.memory(first.memory).space {
            let val = self.get(*value);
            return self.store_private(first, len, &val);
        }
        let scatter = |v: &mut Self| {
            for (address, value) in fields {
                let val = v.get(*value);
                v.scatter(address, &val);
            }
            Vec::new()
        };
        match self.run(fields, true) {
            Some((run, holds)) => {
                self.usually(holds, |v| (v.store_run(run, fields), Vec::new()).1, scatter)
            }
            None => scatter(self),
        };
    }

    pub(super) fn load_uniform(&mut self, cell: Cell, place: Place) -> Val {
        let ty = cell.ty();
        match ty.is_float() {
            true => Val::uniform(ty, self.t.load_splat(Width::of(ty), place)),
            false => Val::uniform(ty, self.t.load_scalar(cell, place)),
        }
    }

    /// A place, and the signed lanes that are to be its index.
    fn indices(&mut self, address: &Address) -> (Place, Srcs) {
        let (mut index, (scale, factor)) = (self.get(address.index), split_stride(address.stride));
        let mut place = Place { scale, ..self.origin(address) };
        let narrow = Width::of(address.cell.ty()) == Width::Narrow;
        match index.ty() {
            Type::I64 if narrow && !self.is_global(address) => {
                index = self.convert(Convert::Truncate, &index, Type::I32);
            }
            Type::I64 => {}
            _ if narrow && !self.is_global(address) => {}
            // A bundle's index may be below zero, and its offsets make up for that.
            _ if !self.is_global(address) => {
                index = self.convert(Convert::SignExtend, &index, Type::I64);
            }
            _ if narrow && factor == 1 => {
                index = self.binary_with(Binary::Xor, &index, 1 << 31);
                place = self.moved(place, u64::from(scale) << 31);
            }
            _ => index = self.convert(Convert::ZeroExtend, &index, Type::I64),
        }
        let index = self.binary_with(Binary::Mul, &index, factor);
        (place, self.lanes(&index))
    }

    fn gather(&mut self, address: &Address) -> Val {
        let cell = address.cell;
        if cell.size() < 4 {
            let index = self.get(address.index);
            return self.map_lanes(&[&index], cell.ty(), |v, index| {
                let place = v.place(address, index[0]);
                v.t.load_scalar(cell, place)
            });
        }
        let (place, indices) = self.indices(address);
        Val::Lanes(cell.ty(), self.gather_at(Width::of(cell.ty()), place, &indices), None)
    }

    pub(super) fn gather_at(&mut self, width: Width, place: Place, indices: &[Src]) -> Srcs {
        let masks = self.active(width);
        let indices = indices.chunks(indices.len() / masks.len());
        indices
            .zip(masks)
            .map(|(indices, mask)| self.t.gather(width, place, indices, mask))
            .collect()
    }

    fn scatter(&mut self, address: &Address, val: &Val) {
        let cell = address.cell;
        if cell.size() < 4 || !self.t.has_scatter() {
            let index = self.get(address.index);
            return self.each_lane(&[&index, val], |v, _, scalars| {
                let place = v.place(address, scalars[0]);
                v.t.store_scalar(cell, place, scalars[1]);
            });
        }
        let (place, indices) = self.indices(address);
        self.scatter_at(place, &indices, val);
    }

    pub(super) fn scatter_at(&mut self, place: Place, indices: &[Src], val: &Val) {
        let width = Width::of(val.ty());
        let (masks, vectors) = (self.active(width), self.lanes(val));
        for (n, indices) in indices.chunks(indices.len() / masks.len()).enumerate() {
            self.t.scatter(width, place, indices, vectors[n], masks[n]);
        }
    }
}

/// The scale of an address, and what its index must be multiplied by first.
fn split_stride(stride: u32) -> (u8, u64) {
    let shift = stride.trailing_zeros().min(3);
    (1 << shift, (stride >> shift).into())
}
