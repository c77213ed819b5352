//! Calls of `#[host]` functions, whose arguments and results cross as [words](crate::host).

use super::value::{Place, Scalar, Value};
use super::{Lowered, Lowering};
use crate::host::{self, HostFunction, MAX_BYTES};
use crate::ir::{self, Binary, Compare, Convert, HostId, Inst, Type};
use crate::types::{Primitive, Structure};

/// The most fields of a tuple.
const TUPLE_LEN: usize = 12;

fn registered(id: HostId) -> &'static HostFunction {
    host::function(id).expect("a callee has been registered")
}

impl Lowering {
    pub(super) fn call_host(&mut self, id: HostId, args: Vec<Value>) -> Lowered {
        let HostFunction { name, arguments, result, .. } = registered(id);
        if arguments.ty.layout.size.max(result.ty.layout.size) > MAX_BYTES {
            return self.reject(format!(
                "the arguments of `{name}` have at most {MAX_BYTES} bytes in all, as has its \
                 result; let it find a large table in a `static`"
            ));
        }
        let tuple = match args.len() {
            0..=TUPLE_LEN => Value::tuple(args),
            _ => Value::tuple(args.chunks(TUPLE_LEN).map(Value::tuple).collect::<Vec<_>>()),
        };
        let mut cells = Vec::new();
        self.cells_of(&arguments.ty, Some(&tuple), &mut cells)?;
        let args = cells.into_iter().flat_map(|cell| self.words(cell)).collect();
        let results = self.b.new_values(&vec![Type::I32; result.places.len() + 1]);
        self.b.push(Inst::Host { function: id, args, results: results.clone() });

        let status = Scalar { ty: Primitive::U32, ir: results[result.places.len()] };
        let succeeded = self.compare_with(Compare::Eq, status.ir, 0);
        self.check_host_call(succeeded, name, status)?;
        let mut words = results.into_iter();
        self.from_cells(&result.ty, &mut |this, ty| this.cell_of_words(ty, &mut words))
    }

    /// The receiver of a method, which takes it by value.
    pub(super) fn host_receiver(&mut self, id: HostId, place: Place) -> Lowered {
        let mut ty = &registered(id).arguments.ty;
        while let Structure::Record(None, fields) = &ty.structure {
            ty = &fields[0].ty;
        }
        match ty.structure {
            Structure::Record(Some(adt), _) | Structure::Enum(adt, _) => {
                self.adjust(place, adt.name)
            }
            _ => self.mismatch("a struct or an enum"),
        }
    }

    /// The reverse of [`words`](Lowering::words).
    fn cell_of_words(
        &mut self,
        ty: Type,
        words: &mut impl Iterator<Item = ir::Value>,
    ) -> ir::Value {
        let mut next = || words.next().expect("each cell has its words");
        let mut bits = next();
        if ty.bits() == 64 {
            let [low, high] =
                [bits, next()].map(|word| self.convert(Convert::ZeroExtend, word, Type::I64));
            let high = self.binary_with(Binary::Shl, high, 32);
            bits = self.binary(Binary::Or, low, high);
        }
        if ty.is_float() { self.convert(Convert::Bitcast, bits, ty) } else { bits }
    }
}
