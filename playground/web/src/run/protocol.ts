// What the page and the worker of a program tell each other.

import type { Export } from "../compiler/protocol";

/** The export that makes a module a WASI command. */
export const START = "_start";

export interface Call {
  module: Uint8Array<ArrayBuffer>;
  entry: Export;
  /** The arguments of the function, or the command line of a WASI command. */
  arguments: string;
  stdin: string;
}

export type Message = { printed: string } | { outcome: string; isFailure: boolean };
