// The examples, each with the view and the call that show it best.

import closures from "../../../examples/closures.toy?raw";
import collatz from "../../../examples/collatz.ll?raw";
import exceptions from "../../../examples/exceptions.mirl?raw";
import gc from "../../../examples/gc.mirl?raw";
import hello from "../../../examples/hello.mirl?raw";
import irreducible from "../../../examples/irreducible.mirl?raw";
import leak from "../../../examples/leak.mirl?raw";
import struct from "../../../examples/struct.mirl?raw";
import { stateOf } from "./state";

export const FIRST_EXAMPLE = stateOf({ title: "Irreducible gotos", text: irreducible, arguments: "10" });

export const EXAMPLES = [
  FIRST_EXAMPLE,
  stateOf({ title: "A struct through the ABI", text: struct, entry: "area", arguments: "3 4" }),
  stateOf({ title: "Exceptions", text: exceptions, arguments: "-7" }),
  stateOf({ title: "GC types", text: gc, arguments: "100" }),
  stateOf({ title: "A timing leak", text: leak, arguments: "1234", allowLeaks: true, tab: "verdict" }),
  stateOf({ title: "Hello, WASI", text: hello }),
  stateOf({ title: "LLVM IR: Collatz", language: "llvm", text: collatz, arguments: "27" }),
  stateOf({ title: "Toy: closures", language: "toy", text: closures, arguments: "20" }),
];
