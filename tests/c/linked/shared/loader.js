// Loads a program and the libraries that it needs, as DynamicLinking.md in WebAssembly/tool-conventions says,
// and prints what its `check` returns. With `threads`, the memory is shared and each module gets new thread-locals.

const fs = require("fs");
const path = require("path");

const [program, threads] = process.argv.slice(2);
const variable = (value, mutable) => new WebAssembly.Global({ value: "i32", mutable }, value);
const memory = new WebAssembly.Memory({ initial: 8, maximum: 8, shared: Boolean(threads) });
const table = new WebAssembly.Table({ element: "anyfunc", initial: 50 });
const stack = variable(0x80000, true);

// The first pages are for a program with fixed addresses. An odd multiple shows an alignment that is too small.
let free = 0x30001;
function allocate(size, alignment) {
  const start = (Math.ceil(free / alignment) | 1) * alignment;
  free = start + size;
  return start;
}

function readDylink(module) {
  const bytes = new Uint8Array(WebAssembly.Module.customSections(module, "dylink.0")[0]);
  let at = 0;
  const number = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + number() * 128);
  const text = (length = number()) => Buffer.from(bytes.slice(at, (at += length))).toString();
  const list = (item) => Array.from({ length: number() }, item);
  const info = { needed: [], threadLocal: [], weak: [] };
  while (at < bytes.length) {
    const [kind, size] = [number(), number()];
    if (kind == 1) [info.size, info.alignment, info.slots] = [number(), 2 ** number(), number(), number()];
    else if (kind == 2) info.needed = list(() => text());
    else if (kind == 3) info.threadLocal = list(() => [text(), number()][0]);
    else if (kind == 4) info.weak = list(() => [text(), text(), number()][1]);
    else at += size;
  }
  return info;
}

const modules = [];
const definer = (name) => modules.find((it) => name in it.exports);

function load(file) {
  const module = new WebAssembly.Module(fs.readFileSync(file));
  const it = { ...readDylink(module), got: [] };
  it.base = it.size ? allocate(it.size, it.alignment) : 0;
  const given = { memory, __indirect_function_table: table, __stack_pointer: stack };
  given.__memory_base = variable(it.base, false);
  given.__table_base = variable(table.grow(it.slots), false);
  const imports = { env: {}, "GOT.mem": {}, "GOT.func": {} };
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    const forward = (...values) => definer(name).exports[name](...values);
    imports[from][name] = from == "env" ? given[name] ?? forward : variable(0, true);
    if (from != "env") it.got.push([from, name, imports[from][name]]);
  }
  it.exports = new WebAssembly.Instance(module, imports).exports;
  if (threads) it.tls = allocate(it.exports.__tls_size.value, it.exports.__tls_align.value);
  modules.push(it);
  it.needed.forEach((name) => load(path.join(path.dirname(file), name)));
}

load(program);
const slots = {};
for (const it of modules) {
  for (const [from, name, entry] of it.got) {
    const owner = definer(name);
    if (!owner && !it.weak.includes(name)) throw new Error(`nothing defines ${name}`);
    if (!owner) continue;
    const symbol = owner.exports[name];
    if (from == "GOT.mem") entry.value = symbol.value + (owner.threadLocal.includes(name) ? owner.tls : owner.base);
    else {
      // A function that has a slot already keeps it.
      for (let slot = 0; slot < table.length; slot++) if (table.get(slot) == symbol) slots[name] ??= slot;
      entry.value = slots[name] ??= table.grow(1, symbol);
    }
  }
}
for (const it of modules) it.exports.__wasm_apply_data_relocs?.();
if (threads) for (const it of modules) it.exports.__wasm_init_tls(it.tls);
for (const it of [...modules].reverse()) it.exports.__wasm_call_ctors?.();
console.log(modules[0].exports.check());
