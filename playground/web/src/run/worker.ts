// Runs one program. The page ends this worker when it has the outcome, or when the visitor stops it.

import { type WASI, WASIProcExit } from "@bjorn3/browser_wasi_shim";
import { duration, messageOf } from "../words";
import { createWasi, importsFor } from "./host";
import { type Call, type Message, START } from "./protocol";
import { parseArguments, showResults, splitCommandLine } from "./values";

const post: (message: Message) => void = postMessage;

/** Throws if the program cannot start. */
function prepare({ module, entry, arguments: words, stdin }: Call): () => string {
  const isCommand = entry.name === START;
  const values = parseArguments(isCommand ? "" : words, entry);
  const unreachable = [...entry.params, ...entry.results].find((type) => /v128|exn/.test(type));
  if (unreachable) throw new Error(`JavaScript cannot pass a value of the type ${unreachable}`);
  const wasi = createWasi(isCommand ? splitCommandLine(words) : [], stdin, (printed) => post({ printed }));
  const compiled = new WebAssembly.Module(module);
  const imports = importsFor(compiled, wasi);

  return () => {
    const instance = new WebAssembly.Instance(compiled, imports);
    wasi.inst = instance as unknown as WASI["inst"];
    const exports = instance.exports as Record<string, ((...values: unknown[]) => unknown) | undefined>;
    if (entry.name !== "_initialize") exports._initialize?.();
    const start = performance.now();
    const returned = exports[entry.name]?.(...values);
    return `${isCommand ? "Exited with code 0" : showResults(returned, entry)} in ${duration(performance.now() - start)}`;
  };
}

function outcomeOf(call: Call): Message {
  let run;
  try {
    run = prepare(call);
  } catch (error) {
    return { outcome: `Cannot run: ${messageOf(error)}.`, isFailure: true };
  }
  try {
    return { outcome: run(), isFailure: false };
  } catch (error) {
    if (error instanceof WASIProcExit)
      return { outcome: `Exited with code ${error.code}`, isFailure: error.code !== 0 };
    // A wasm exception is an object, but no `Error`.
    const isException = typeof error === "object" && !(error instanceof Error);
    const kind = error instanceof WebAssembly.RuntimeError ? "Trapped" : "Failed";
    return {
      outcome: isException ? "Ended with an uncaught exception" : `${kind}: ${messageOf(error)}`,
      isFailure: true,
    };
  }
}

onmessage = ({ data }: MessageEvent<Call>) => post(outcomeOf(data));
