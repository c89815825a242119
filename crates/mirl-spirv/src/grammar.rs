//! What the words of an instruction are, by `rspirv`'s table.
//!
//! That table is searched linearly, so it is indexed by opcode once.

use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier};

use crate::Op;

/// The layout of the instructions with one opcode.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    pub(crate) op: spirv::Op,
    pub(crate) name: &'static str,
    pub(crate) has_type: bool,
    pub(crate) has_result: bool,
    /// The length of the shortest instruction, with its first word.
    pub(crate) min_words: usize,
    /// What follows the type and the result.
    operands: &'static [LogicalOperand],
}

static FORMS: LazyLock<Vec<Option<Form>>> = LazyLock::new(|| {
    let mut forms = Vec::new();
    for row in INSTRUCTION_TABLE.iter() {
        let has = |kind| row.operands.iter().any(|operand| operand.kind == kind);
        let (has_type, has_result) = (has(OperandKind::IdResultType), has(OperandKind::IdResult));
        let required = row.operands.iter().filter(|it| it.quantifier == OperandQuantifier::One);
        let number = row.opcode as usize;
        forms.resize(forms.len().max(number + 1), None);
        forms[number] = Some(Form {
            op: row.opcode,
            name: row.opname,
            has_type,
            has_result,
            min_words: 1 + required.count(),
            operands: &row.operands[usize::from(has_type) + usize::from(has_result)..],
        });
    }
    forms
});

pub(crate) fn form(op: Op) -> Option<&'static Form> {
    FORMS.get(usize::from(op.number()))?.as_ref()
}

pub(crate) fn number_of(name: &str) -> Option<u16> {
    INSTRUCTION_TABLE.iter().find(|row| row.opname == name).map(|row| row.opcode as u16)
}

/// How many words the string at the start of `words` takes, if it ends.
pub(crate) fn string_words(words: &[u32]) -> Option<usize> {
    Some(words.iter().position(|word| word.to_le_bytes().contains(&0))? + 1)
}

impl Form {
    /// Gives `found` the index of each operand that is surely an id. The walk ends early where the
    /// meaning of the rest depends on a type, an instruction set or an enumerant.
    ///
    /// Fails with the index of a string that has no end.
    pub(crate) fn find_ids(
        &self,
        words: &[u32],
        mut found: impl FnMut(usize),
    ) -> Result<(), usize> {
        use OperandKind::*;

        let mut at = 0;
        for operand in self.operands {
            if at >= words.len() {
                break;
            }
            let repeats = operand.quantifier == OperandQuantifier::ZeroOrMore;
            let end = if repeats { words.len() } else { at + 1 };
            match operand.kind {
                IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef => {
                    (at..end).for_each(&mut found);
                }
                PairIdRefLiteralInteger => (at..end).step_by(2).for_each(&mut found),
                ImageOperands => (end..words.len()).for_each(&mut found),
                LiteralString => {
                    at += string_words(&words[at..]).ok_or(at)?;
                    continue;
                }
                // A mask of 0 has no parameters.
                MemoryAccess if words[at] == 0 => {}
                LiteralInteger | SourceLanguage | ExecutionModel | StorageClass
                | FunctionControl | GroupOperation => {}
                _ => break,
            }
            at = end;
        }
        Ok(())
    }
}
