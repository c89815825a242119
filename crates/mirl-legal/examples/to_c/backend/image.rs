//! Gives every symbol its place, as a linker would. Memory is the stack, and then the data.

use mirl_ir::{Item, Linkage, Symbol};
use mirl_legal::Context;

use super::{Error, c_type, lacks, string};

const STACK_BYTES: u64 = 1 << 20;
/// Well below what `runtime.c` lets memory grow to.
const MAX_IMAGE_BYTES: u64 = 1 << 28;

pub(super) struct Image {
    /// For each symbol, its address in memory or its slot in the table.
    addresses: Vec<u64>,
    pub(super) table_size: u64,
    /// The C variables for the sizes and for the globals.
    pub(super) declarations: String,
    /// The C function that gives memory and the globals their first values.
    pub(super) initialise: String,
}

impl Image {
    pub(super) fn new(cx: &Context<'_>) -> Result<Self, Error> {
        let module = cx.module();
        let (mut addresses, mut table_size, mut end) = (Vec::new(), 1, STACK_BYTES);
        for symbol in module.symbols() {
            let declaration = module.declaration(symbol);
            if matches!(declaration.linkage, Linkage::Import | Linkage::WeakImport) {
                return Err(lacks(format!("imports, such as `{}`", module.name(symbol))));
            }
            addresses.push(match &declaration.item {
                Item::Function(_) => {
                    table_size += 1;
                    table_size - 1
                }
                Item::Data(data) => {
                    let start = end.next_multiple_of(data.align.into());
                    end = start.saturating_add(cx.data_size(data));
                    start
                }
                Item::Global(_)
                | Item::Alias(_)
                | Item::Tag(_)
                | Item::Table(_)
                | Item::Memory(_)
                | Item::Segment(_) => 0,
            });
            if end > MAX_IMAGE_BYTES {
                return Err(lacks(format!("room for `{}`", module.name(symbol))));
            }
        }

        let mut image = Self {
            addresses,
            table_size,
            declarations: format!(
                "const u64 image_size = {end}, stack_size = {STACK_BYTES}, table_size = {table_size};\n"
            ),
            initialise: String::new(),
        };
        image.place_aliases(cx);
        image.fill(cx)?;
        Ok(image)
    }

    pub(super) fn address(&self, symbol: Symbol) -> u64 {
        self.addresses[symbol.index()]
    }

    fn place_aliases(&mut self, cx: &Context<'_>) {
        for symbol in cx.module().symbols() {
            if let Item::Alias(alias) = &cx.module().declaration(symbol).item {
                self.addresses[symbol.index()] = self.address(alias.of).wrapping_add(alias.offset);
                self.declarations += &format!("#define {symbol} {}\n", alias.of);
            }
        }
    }

    fn fill(&mut self, cx: &Context<'_>) -> Result<(), Error> {
        let mut code = String::new();
        for symbol in cx.module().symbols() {
            match &cx.module().declaration(symbol).item {
                Item::Data(data) => {
                    for (offset, bytes) in cx.data_bytes(data, |held| self.address(held)) {
                        let start = self.address(symbol) + offset;
                        code += &format!(
                            "memcpy(memory + {start}, {}, {});\n",
                            string(&bytes),
                            bytes.len()
                        );
                    }
                }
                Item::Global(global) => {
                    let ty = c_type(cx.abi().parts(global.ty).ty)?;
                    self.declarations += &format!("static {ty} {symbol};\n");
                    let address = |(of, offset)| self.address(of).wrapping_add_signed(offset);
                    let bits = global.address.map_or(global.initial, address);
                    code += &format!("{symbol} = as_{ty}({bits:#x}u);\n");
                }
                Item::Table(_) | Item::Memory(_) | Item::Segment(_) => {
                    return Err(lacks("tables and declared memories"));
                }
                Item::Function(_) | Item::Alias(_) | Item::Tag(_) => {}
            }
        }
        self.initialise = format!("static void initialise(void) {{\n{code}}}\n");
        Ok(())
    }
}
