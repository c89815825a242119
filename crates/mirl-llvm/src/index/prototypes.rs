//! Gives a function that C declared without a prototype the signature of its first call, as llc does.
//!
//! Cost: nothing for a file without one; otherwise one search for `@`, until each has been met.

use memchr::memchr_iter;
use mirl_ir::{Item, Signature, Symbol};
use rustc_hash::FxHashSet;

use super::{Global, Index};
use crate::error::Result;
use crate::syntax::Cursor;
use crate::types::Types;

impl<'a> Index<'a> {
    pub(super) fn infer_prototypes(&mut self, mut waiting: FxHashSet<Symbol>) -> Result<()> {
        let text = self.text;
        let mut searched = 0;
        for at in memchr_iter(b'@', text) {
            if waiting.is_empty() {
                break;
            }
            let mut after = Cursor::new(text, at);
            if let Ok(name) = after.name(b'@')
                && after.peek() == b'('
                && let Some(&Global::Symbol(symbol)) = self.globals.get(&name)
                && waiting.contains(&symbol)
                && let Some(call) = call_of(text, std::mem::replace(&mut searched, at), at)
                && let Item::Function(function) = &mut self.module.declaration_mut(symbol).item
            {
                function.signature = signature_of_call(call, &mut self.types)?;
                waiting.remove(&symbol);
            }
        }
        Ok(())
    }
}

/// The place after the word `call`, if the name at `callee` is called and not declared or just mentioned.
/// No text before `from` is searched, so none is searched twice.
fn call_of(text: &[u8], from: usize, callee: usize) -> Option<Cursor<'_>> {
    let mut cursor =
        Cursor::new(text, from + mirl_text::last_line_end(&text[from..callee]).unwrap_or(0));
    let mut call = None;
    while cursor.offset() < callee {
        if cursor.eat_keyword("call") || cursor.eat_keyword("invoke") {
            call = Some(cursor);
        } else if cursor.peek() == b'%' {
            cursor.name(b'%').ok()?;
        } else {
            cursor.skip_token().ok()?;
        }
    }
    call.filter(|_| cursor.offset() == callee)
}

fn signature_of_call<'a>(mut cursor: Cursor<'a>, types: &mut Types<'a>) -> Result<Signature> {
    let mut signature = Signature::default();
    let (_, states_params) = cursor.call_type(types, &mut signature)?;
    cursor.name(b'@')?;
    cursor.expect(b'(')?;
    let mut is_first = true;
    while !states_params && cursor.next_item(std::mem::take(&mut is_first), b')')? {
        let at = cursor.offset();
        let ty = cursor.ty(types)?;
        let extension = cursor.value_attributes(types)?.extension;
        types.push_params(&mut signature.params, ty, extension, at)?;
        cursor.skip_item()?;
    }
    Ok(signature)
}
