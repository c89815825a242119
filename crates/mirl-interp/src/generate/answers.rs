//! What a random program must compute.

use mirl_ir::{Module, Target};

use super::{ENTRY, ROWS};
use crate::{Error, Interpreter, Trap};

/// Far more than any program needs.
const FUEL: u64 = 10_000_000;

/// For each row of inputs the checksum, or `None` for a trap that the IR defines.
pub type Answers = Vec<Option<u64>>;

/// Interprets every row in turn. An error means that the program is faulty.
pub fn answers(module: &Module, target: &Target) -> Result<Answers, Error> {
    let mut interpreter = Interpreter::new(module, target)?;
    interpreter.set_fuel(FUEL);
    let answer = |row: u64| match interpreter.call(ENTRY, &[row.into()]) {
        Ok(results) => Ok(results.first().map(|sum| sum.low_u64())),
        Err(Error::Trapped {
            trap:
                Trap::Requested
                | Trap::DivisionByZero
                | Trap::DivisionOverflow
                | Trap::Conversion
                | Trap::Null
                | Trap::Cast
                | Trap::OutOfRange(_)
                | Trap::Misaligned(_)
                | Trap::CallType(_)
                | Trap::NotAFunction(0),
            ..
        }) => Ok(None),
        Err(error) => Err(error),
    };
    (0..ROWS).map(answer).collect()
}
