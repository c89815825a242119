//! The bodies of mirl's own helpers, so that a final module needs no other file for them.

#![deny(clippy::wildcard_enum_match_arm)]

mod bulk;
mod conversions;
mod loops;

use self::bulk::bulk_in_loops;
use self::conversions::{
    double_to_half, float_to_wide, half_to_single, signed_wide_to_float, wide_to_float,
};
use self::loops::{integer_power, long_division};
use crate::Helper;
use crate::helper::HelperKind;
use crate::ops::Ops;
use crate::val::Val;

/// Writes the code of `helper`, and returns its result if it has one.
pub(crate) fn helper_body(ops: &mut Ops<'_>, helper: Helper, params: &[Val]) -> Option<Val> {
    Some(match helper.kind {
        HelperKind::Quotient | HelperKind::Remainder => {
            long_division(ops, helper.opcode(), params[0], params[1])
        }
        HelperKind::Power => integer_power(ops, params[0], params[1]),
        HelperKind::HalfToSingle => half_to_single(ops, params[0]),
        HelperKind::DoubleToHalf => double_to_half(ops, params[0]),
        HelperKind::FloatToWide => float_to_wide(ops, params[0], helper.result),
        HelperKind::UnsignedWideToFloat => wide_to_float(ops, params[0], helper.result),
        HelperKind::SignedWideToFloat => signed_wide_to_float(ops, params[0], helper.result),
        HelperKind::Move | HelperKind::Fill => {
            bulk_in_loops(ops, helper.opcode(), params[0], params[1], params[2]);
            return None;
        }
    })
}
