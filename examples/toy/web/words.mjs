// Runs the module of words.toy: `node words.mjs words.wasm`.
import { readFile } from "node:fs/promises";

/**
 * @typedef {object} Words
 * @property {WebAssembly.Memory} memory
 * @property {WebAssembly.Table} __indirect_function_table
 * @property {(size: number) => number} reserve
 * @property {(text: number) => number} count_words
 * @property {(n: number) => number} fourth_power
 */

const page = {
  /** @type {(text: number, start: number, end: number) => number} */
  word(text, start, end) {
    const bytes = new Uint8Array(toy.memory.buffer, text + start, end - start);
    console.log(new TextDecoder().decode(bytes));
    return 1;
  },
  /** @type {(slot: number, n: number) => number} */
  twice(slot, n) {
    const callback = toy.__indirect_function_table.get(slot);
    return callback(callback(n));
  },
};

const { instance } = await WebAssembly.instantiate(await readFile(process.argv[2]), { page });
const toy = /** @type {Words} */ (instance.exports);

const text = new TextEncoder().encode("grüße aus  JavaScript\0");
const address = toy.reserve(text.length);
// Memory may have grown, which detaches every earlier view of it.
new Uint8Array(toy.memory.buffer).set(text, address);
console.log(toy.count_words(address), toy.fourth_power(3));
