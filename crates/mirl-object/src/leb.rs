//! Numbers in LEB128. Most take one byte, for which `wasm-encoder` makes a call and a copy of 60 instructions.

/// Appends a number that has no sign.
#[inline(always)]
pub fn unsigned(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// Appends a number in two's complement.
#[inline(always)]
pub fn signed(bytes: &mut Vec<u8>, mut number: i64) {
    while !(-0x40..0x40).contains(&number) {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8 & 0x7f);
}

#[cfg(test)]
mod tests {
    use wasm_encoder::Encode;

    #[test]
    fn numbers_around_each_power_of_two_are_written_as_wasm_encoder_writes_them() {
        let powers = (0..64).flat_map(|shift| [1i64 << shift, -1 << shift]);
        for number in powers.flat_map(|power| [power.wrapping_sub(1), power]) {
            let (mut own, mut expected) = (Vec::new(), Vec::new());
            super::signed(&mut own, number);
            super::unsigned(&mut own, number as u64);
            number.encode(&mut expected);
            (number as u64).encode(&mut expected);
            assert_eq!(own, expected, "{number}");
        }
    }
}
