//! Vector operations, lane by lane.

use mirl_ir::internal::{Inst, Shape};
use mirl_ir::{Opcode, Type};
use smallvec::SmallVec;

use super::Legaliser;
use super::val::{Val, Vals};

impl Legaliser<'_> {
    pub(super) fn vector_operation(&mut self, inst: &Inst, ty: Type, args: &[Val]) -> Val {
        match inst.opcode.shape() {
            Shape::Splat => self.vector(ty, &Vals::from_elem(args[0], ty.lane_count() as usize)),
            Shape::Extract => self.extract_lane(args[0], args[1]),
            Shape::Insert => self.insert_lane(args[0], args[1], args[2]),
            Shape::Shuffle => self.shuffle(ty, args[0], args[1], args[2]),
            Shape::Reduce(_) => self.reduce(inst.opcode, args[0]),
            Shape::Select if !args[0].ty.is_vector() => self.select(args[0], args[1], args[2]),
            _ if inst.opcode == Opcode::Bitcast => {
                let from = self.lanes(args[0]);
                let lanes = self.regroup(&from, ty.lane_type(), ty.lane_count());
                self.vector(ty, &lanes)
            }
            _ => {
                let operands: SmallVec<[Vals; 3]> =
                    args.iter().map(|&arg| self.lanes(arg)).collect();
                let lane = |index: usize| {
                    let args: Vals =
                        operands.iter().map(|lanes| lanes[index.min(lanes.len() - 1)]).collect();
                    self.scalar_operation(inst.opcode, inst.flags, ty.lane_type(), &args)
                };
                let lanes: Vals = (0..ty.lane_count() as usize).map(lane).collect();
                self.vector(ty, &lanes)
            }
        }
    }

    /// Lays scalars of one type end to end, and cuts the bits into `count` scalars of type `to`.
    /// Bits past the end are zero.
    pub(super) fn regroup(&mut self, from: &[Val], to: Type, count: u32) -> Vals {
        let (from_bits, to_bits) = (from[0].bits(), to.bits());
        let ints: Vals =
            from.iter().map(|&val| self.reinterpret(val, Type::working_int(from_bits))).collect();
        let group = |index: u32| {
            let start = index * to_bits;
            let mut bits = self.int(Type::working_int(to_bits), 0);
            for source in
                start / from_bits..(start + to_bits).div_ceil(from_bits).min(ints.len() as u32)
            {
                let offset = i64::from(source * from_bits) - i64::from(start);
                let mut piece = ints[source as usize];
                if offset < 0 {
                    piece = self.binary(Opcode::Lshr, piece, -offset);
                }
                piece = self.resize(piece, bits.ty, false);
                piece = self.binary(Opcode::Shl, piece, offset.max(0));
                bits = self.binary(Opcode::Or, bits, piece);
            }
            self.reinterpret(bits, to)
        };
        (0..count).map(group).collect()
    }

    fn extract_lane(&mut self, vector: Val, index: Val) -> Val {
        let lanes = self.lanes(vector);
        if let Some(index) = self.as_constant(index) {
            return lanes[index.min(lanes.len() as u64 - 1) as usize];
        }
        let index = self.resize(index, Type::I32, false);
        (1..lanes.len()).fold(lanes[0], |found, position| {
            let is_here = self.compare(Opcode::Eq, index, position as i64);
            self.select(is_here, lanes[position], found)
        })
    }

    fn insert_lane(&mut self, vector: Val, index: Val, new: Val) -> Val {
        let mut lanes = self.lanes(vector);
        let index = self.resize(index, Type::I32, false);
        if let Some(lane) = self.as_constant(index).and_then(|index| lanes.get_mut(index as usize))
        {
            *lane = new;
        } else {
            for (position, lane) in lanes.iter_mut().enumerate() {
                let is_here = self.compare(Opcode::Eq, index, position as i64);
                *lane = self.select(is_here, new, *lane);
            }
        }
        self.vector(vector.ty, &lanes)
    }

    fn shuffle(&mut self, ty: Type, first: Val, second: Val, indices: Val) -> Val {
        let mut pool = self.lanes(first);
        pool.extend(self.lanes(second));
        let pick = |index: Val| pool.get(self.as_constant(index)? as usize).copied();
        let lanes: Vals =
            self.parts(indices).into_iter().map(|index| pick(index).unwrap_or(pool[0])).collect();
        self.vector(ty, &lanes)
    }

    fn reduce(&mut self, opcode: Opcode, vector: Val) -> Val {
        let step = opcode.name().strip_prefix("reduce.").and_then(Opcode::from_name);
        let step = step.expect("a reduction is named after its step");
        self.lanes(vector)
            .into_iter()
            .reduce(|total, lane| self.binary(step, total, lane))
            .expect("there is a lane")
    }
}
