//! Vector operations, lane by lane where they are not [packed](super::simd).

use mirl_ir::internal::{Inst, Shape};
use mirl_ir::{Flags, Opcode, Type};

use super::Legaliser;
use super::val::{Val, Vals};

impl Legaliser<'_> {
    pub(super) fn vector_operation(&mut self, inst: &Inst, ty: Type, args: &[Val]) -> Val {
        match inst.opcode.shape() {
            Shape::Splat => return self.splat(ty, args[0]),
            Shape::Extract => return self.extract_lane(args[0], args[1]),
            Shape::Insert => return self.insert_lane(args[0], args[1], args[2]),
            Shape::Select if !args[0].ty.is_vector() => {
                return self.select(args[0], args[1], args[2]);
            }
            _ => {}
        }
        self.packed_operation(inst, ty, args).unwrap_or_else(|| match inst.opcode {
            Opcode::Shuffle => self.shuffle(ty, args[0], args[1], args[2]),
            Opcode::Swizzle => self.swizzle(args[0], args[1]),
            Opcode::Bitcast => {
                let from = self.lanes(args[0]);
                let lanes = self.regroup(&from, ty.lane_type(), ty.lane_count());
                self.vector(ty, &lanes)
            }
            opcode if !ty.is_vector() => self.reduce(opcode, args[0]),
            opcode => self.scalarise(opcode, inst.flags, ty, args),
        })
    }

    pub(super) fn scalarise(
        &mut self,
        opcode: Opcode,
        flags: Flags,
        ty: Type,
        args: &[Val],
    ) -> Val {
        let lanes = self.expand_each(ty.lane_type(), ty.lane_count(), |this, index| {
            let args: Vals = args.iter().map(|&arg| this.lane(arg, index as usize)).collect();
            this.scalar_operation(opcode, flags, ty.lane_type(), &args)
        });
        self.vector(ty, &lanes)
    }

    /// `count` scalars of type `ty`. Thousands of long expansions would fill memory before the scan
    /// could refuse the function, so those past the limit are left out.
    fn expand_each(
        &mut self,
        ty: Type,
        count: u32,
        mut expand: impl FnMut(&mut Self, u32) -> Val,
    ) -> Vals {
        let scalar = |index| if self.is_too_large() { self.any(ty) } else { expand(self, index) };
        (0..count).map(scalar).collect()
    }

    /// Lays scalars of one type end to end, and cuts the bits into `count` scalars of type `to`.
    /// Bits past the end are zero.
    pub(super) fn regroup(&mut self, from: &[Val], to: Type, count: u32) -> Vals {
        let (from_bits, to_bits) = (from[0].bits(), to.bits());
        let ints: Vals =
            from.iter().map(|&val| self.reinterpret(val, Type::working_int(from_bits))).collect();
        self.expand_each(to, count, |this, index| {
            let start = index * to_bits;
            let mut bits = this.int(Type::working_int(to_bits), 0);
            for source in
                start / from_bits..(start + to_bits).div_ceil(from_bits).min(ints.len() as u32)
            {
                let offset = i64::from(source * from_bits) - i64::from(start);
                let mut piece = ints[source as usize];
                if offset < 0 {
                    piece = this.binary(Opcode::Lshr, piece, -offset);
                }
                piece = this.resize(piece, bits.ty, false);
                piece = this.binary(Opcode::Shl, piece, offset.max(0));
                bits = this.binary(Opcode::Or, bits, piece);
            }
            this.reinterpret(bits, to)
        })
    }

    fn extract_lane(&mut self, vector: Val, index: Val) -> Val {
        if let Some(index) = self.as_constant(index) {
            return self.lane(vector, index.min(u64::from(vector.ty.lane_count()) - 1) as usize);
        }
        let (lanes, index) = (self.lanes(vector), self.resize(index, Type::I32, false));
        self.choose(&lanes, index, lanes[0])
    }

    /// The lane at `index`, or `otherwise`.
    fn choose(&mut self, lanes: &[Val], index: Val, otherwise: Val) -> Val {
        lanes.iter().zip(0..).fold(otherwise, |found, (&lane, position)| {
            let is_here = self.compare(Opcode::Eq, index, position);
            self.select(is_here, lane, found)
        })
    }

    fn insert_lane(&mut self, vector: Val, index: Val, new: Val) -> Val {
        let index = self.resize(index, Type::I32, false);
        let known = self.as_constant(index).filter(|&index| index < vector.ty.lane_count().into());
        if let Some(index) = known.filter(|_| vector.is_packed()) {
            return self.replace_packed_lane(vector, index as usize, new);
        }
        let mut lanes = self.lanes(vector);
        if let Some(index) = known {
            lanes[index as usize] = new;
        } else {
            for (lane, position) in lanes.iter_mut().zip(0..) {
                let is_here = self.compare(Opcode::Eq, index, position);
                *lane = self.select(is_here, new, *lane);
            }
        }
        self.vector(vector.ty, &lanes)
    }

    pub(super) fn shuffle_indices(&mut self, indices: Val) -> Vec<usize> {
        let constant = |this: &Self, index| {
            this.as_constant(index).expect("a verified shuffle has constant indices")
        };
        self.lanes(indices).into_iter().map(|index| constant(self, index) as usize).collect()
    }

    fn shuffle(&mut self, ty: Type, first: Val, second: Val, indices: Val) -> Val {
        let (count, indices) = (first.ty.lane_count() as usize, self.shuffle_indices(indices));
        let pick =
            |index: usize| self.lane(if index < count { first } else { second }, index % count);
        let lanes: Vals = indices.into_iter().map(pick).collect();
        self.vector(ty, &lanes)
    }

    pub(super) fn swizzle(&mut self, table: Val, indices: Val) -> Val {
        let (mut entries, zero) = (self.lanes(table), self.int(table.ty.lane_type(), 0));
        entries.truncate(1 << table.bits().min(16));
        let indices = self.lanes(indices);
        let lanes = self.expand_each(zero.ty, table.ty.lane_count(), |this, position| {
            this.choose(&entries, indices[position as usize], zero)
        });
        self.vector(table.ty, &lanes)
    }

    fn reduce(&mut self, opcode: Opcode, vector: Val) -> Val {
        let lanes = self.lanes(vector);
        let step = |total, lane| self.binary(reduction_step(opcode), total, lane);
        lanes.into_iter().reduce(step).expect("there is a lane")
    }
}

pub(super) fn reduction_step(reduction: Opcode) -> Opcode {
    let step = reduction.name().strip_prefix("reduce.").and_then(Opcode::from_name);
    step.expect("a reduction is named after its step")
}

#[cfg(test)]
mod tests {

    use mirl_ir::{Module, Target};

    use crate::Unsupported;
    use crate::context::Context;
    use crate::lower::{Legaliser, MAX_VALUES};

    #[test]
    fn one_instruction_stops_growing_at_the_limit() {
        let text = "mirl 1
            func @f(%table: <4096 x i16>, %indices: <4096 x i16>) {
              swizzle %table, %indices
              ret
            }";
        let (module, target) = (Module::parse(text).unwrap(), Target::named("wasm32").unwrap());
        let function = module.find("f").unwrap();
        let mut verifier = mirl_ir::Verifier::new();
        let body = verifier.function(&module, function, module.body(function).unwrap()).unwrap();
        let cx = Context::new(&module, &target).unwrap();
        let mut legaliser = Legaliser::new(&cx);
        let error = legaliser.function(body).unwrap_err();
        assert_eq!(error.cause(), &Unsupported::TooLarge(MAX_VALUES));
        assert!(legaliser.out.body.value_count() < 2 * MAX_VALUES);
    }
}
