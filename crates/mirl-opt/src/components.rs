//! The strongly connected components of a graph of symbols, by Tarjan's algorithm. Cost: one depth-first walk.

use cranelift_entity::SecondaryMap;
use mirl_ir::Symbol;

/// Marks a symbol whose component is complete.
const DONE: u32 = 1 << 31;

/// A number for each of `symbols`, which two share exactly if each leads to the other.
pub(crate) fn components<S: Iterator<Item = Symbol>>(
    symbols: impl Iterator<Item = Symbol>,
    successors: impl Fn(Symbol) -> S,
) -> SecondaryMap<Symbol, u32> {
    // Zero until a symbol is met, and then the lowest number that it is known to lead to.
    let mut lowest = SecondaryMap::<Symbol, u32>::new();
    let (mut path, mut open, mut count) = (Vec::new(), Vec::new(), 0);
    for root in symbols {
        let mut next = Some(root);
        loop {
            if let Some(symbol) = next.filter(|&symbol| lowest[symbol] == 0) {
                count += 1;
                lowest[symbol] = count;
                path.push((symbol, count, open.len(), successors(symbol)));
                open.push(symbol);
            } else if let Some((met, &(from, ..))) = next.zip(path.last()) {
                lowest[from] = lowest[from].min(lowest[met]);
            }
            let Some((symbol, number, start, rest)) = path.last_mut() else { break };
            next = rest.next();
            if next.is_none() {
                if lowest[*symbol] == *number {
                    open.drain(*start..).for_each(|member| lowest[member] = DONE | *number);
                }
                next = path.pop().map(|(symbol, ..)| symbol);
            }
        }
    }
    lowest
}
