//! The table from which the personality routine learns what a `catchpad` catches: the *language-specific data area*.
//!
//! In WebAssembly the routine is called from the pad, and is told the number of its *call site*. It tries that site's
//! types in order, and gives the *selector* of the first that matches, or zero.
//!
//! | Part | Contents |
//! |---|---|
//! | Header | The encodings, and the distance to the end of the types |
//! | Call sites | For each, its number and one more than the offset of its first action |
//! | Actions | A selector, and the distance to the next action or zero |
//! | Types | The address of each `type_info`, from the highest selector down to 1 |

use mirl_ir::{Initializer, Symbol};

/// DWARF's encodings of pointers.
const OMITTED: u8 = 0xFF;
const ABSOLUTE: u8 = 0x00;
const ULEB128: u8 = 0x01;

/// The address of a `type_info`. `None` matches every exception.
pub(crate) type TypeInfo = Option<Symbol>;

/// What one function catches.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Clauses {
    /// The type of each selector, from 1 on.
    pub(crate) types: Vec<TypeInfo>,
    /// The selectors of each call site.
    pub(crate) sites: Vec<Vec<u32>>,
}

impl Clauses {
    /// The routine copies a pointer out before it reads it, so nothing is aligned.
    pub(super) fn encode(&self, pointer_bytes: u32) -> Initializer {
        let (mut sites, mut actions) = (Vec::new(), Vec::new());
        for (number, selectors) in self.sites.iter().enumerate() {
            push_unsigned(&mut sites, number);
            push_unsigned(&mut sites, if selectors.is_empty() { 0 } else { actions.len() + 1 });
            for (position, &selector) in selectors.iter().enumerate() {
                push_signed(&mut actions, selector as usize);
                push_signed(&mut actions, usize::from(position + 1 < selectors.len()));
            }
        }
        let mut middle = vec![ULEB128];
        push_unsigned(&mut middle, sites.len());
        middle.extend(sites.into_iter().chain(actions));
        let mut header = vec![OMITTED, ABSOLUTE];
        push_unsigned(&mut header, middle.len() + self.types.len() * pointer_bytes as usize);

        let mut table = Initializer::new();
        table.bytes(&header).bytes(&middle);
        for &ty in self.types.iter().rev() {
            match ty {
                Some(symbol) => table.address(symbol, 0),
                None => table.zeros(pointer_bytes.into()),
            };
        }
        table
    }
}

fn push_unsigned(bytes: &mut Vec<u8>, number: usize) {
    push_leb128(bytes, number, 0x80);
}

/// The number is not negative, so its last byte must have no sign bit.
fn push_signed(bytes: &mut Vec<u8>, number: usize) {
    push_leb128(bytes, number, 0x40);
}

fn push_leb128(bytes: &mut Vec<u8>, mut number: usize, last_below: usize) {
    while number >= last_below {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}
