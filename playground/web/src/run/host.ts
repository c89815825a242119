// What a program may import: WASI preview 1, with standard streams, clocks and random numbers, and no files.

import { ConsoleStdout, File, OpenFile, WASI } from "@bjorn3/browser_wasi_shim";
import { count } from "../words";

const WASI_MODULE = "wasi_snapshot_preview1";
/** Each write is a message to the page, so that it shows even if the program then hangs. Both limits bound that work. */
const MAX_BYTES = 128 << 10;
const MAX_WRITES = 10_000;
/** How many missing imports are named. */
const MAX_NAMED = 5;

export function createWasi(words: string[], stdin: string, print: (text: string) => void): WASI {
  let [bytes, writes, isCut] = [0, 0, false];
  function stream(): ConsoleStdout {
    const decoder = new TextDecoder();
    return new ConsoleStdout((data) => {
      if (isCut || data.length === 0) return;
      if (writes < MAX_WRITES) print(decoder.decode(data.slice(0, MAX_BYTES - bytes), { stream: true }));
      bytes += data.length;
      isCut = bytes > MAX_BYTES || ++writes > MAX_WRITES;
      if (isCut)
        print(
          `\n[The rest is not shown: the limit is ${MAX_BYTES >> 10} KiB, in ${count(MAX_WRITES, "write")}.]\n`,
        );
    });
  }

  const encoder = new TextEncoder();
  const args = ["module.wasm", ...words];
  const wasi = new WASI(args, [], [new OpenFile(new File(encoder.encode(stdin))), stream(), stream()], {
    debug: false,
  });
  // The shim counts UTF-16 code units here, and then writes UTF-8 past the end of the program's buffer.
  wasi.wasiImport.args_sizes_get = (countAddress: number, sizeAddress: number) => {
    const memory = new DataView(wasi.inst.exports.memory.buffer);
    memory.setUint32(countAddress, args.length, true);
    memory.setUint32(sizeAddress, encoder.encode(args.join("\0")).length + 1, true);
    return 0;
  };
  return wasi;
}

/** Throws if the module imports anything else. */
export function importsFor(module: WebAssembly.Module, wasi: WASI): WebAssembly.Imports {
  const missing = WebAssembly.Module.imports(module).filter(
    (it) => it.module !== WASI_MODULE || !Object.hasOwn(wasi.wasiImport, it.name),
  );
  if (missing.length === 0) return { [WASI_MODULE]: wasi.wasiImport };
  const names = missing.slice(0, MAX_NAMED).map((it) => `${it.module}.${it.name}`);
  if (missing.length > MAX_NAMED) names.push(`${missing.length - MAX_NAMED} more`);
  throw new Error(
    `the module imports ${names.join(", ")}. The playground has only WASI preview 1, and no C library: link with one by \`mirl cc\`, and open the .wasm`,
  );
}
