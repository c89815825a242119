// Calls a module of the compiler, whose functions are in `playground/src/exports.rs`.

import type { Build, Failure, Query, Report, Settings } from "./protocol";

interface Exports {
  memory: WebAssembly.Memory;
  buffer(length: number): number;
  length(): number;
  load(): void;
  compile(): void;
  answer(): void;
  output(): void;
}

/** After any method has thrown, only `panicMessage` may be called. */
export class CompilerInstance {
  private readonly exports: Exports;

  constructor(module: WebAssembly.Module) {
    this.exports = new WebAssembly.Instance(module).exports as unknown as Exports;
  }

  compile(input: string | Uint8Array, settings: Settings): Build {
    this.write(input);
    this.exports.load();
    this.write(JSON.stringify(settings));
    const start = performance.now();
    this.exports.compile();
    const milliseconds = performance.now() - start;

    const report = this.answer({ view: "report" }) as Report | Failure;
    if ("failure" in report) throw new Error(report.failure);
    this.exports.output();
    const output = this.read();
    return { report, output: output.length > 0 ? output : undefined, milliseconds };
  }

  /** Asks about the last compilation. */
  answer(query: Query | { view: "report" }): unknown {
    this.write(JSON.stringify(query));
    this.exports.answer();
    return JSON.parse(new TextDecoder().decode(this.read()));
  }

  /** Empty if the trap came from something else, such as a lack of memory. */
  panicMessage(): string {
    try {
      return new TextDecoder().decode(this.read());
    } catch {
      return "";
    }
  }

  private write(data: string | Uint8Array): void {
    const bytes = typeof data === "string" ? new TextEncoder().encode(data) : data;
    this.buffer(bytes.length).set(bytes);
  }

  private read(): Uint8Array<ArrayBuffer> {
    return this.buffer(this.exports.length()).slice();
  }

  private buffer(length: number): Uint8Array {
    // The call may grow the memory, so it comes first. Its result is unsigned.
    const address = this.exports.buffer(length) >>> 0;
    return new Uint8Array(this.exports.memory.buffer, address, length);
  }
}
