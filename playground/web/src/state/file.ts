// Makes a state of a file, which is recognised by its content.

import { count, mebibytes } from "../words";
import { type Language, MAX_INPUT, type State, stateOf } from "./state";

/** WebAssembly, bitcode, and bitcode in a wrapper. */
const BINARY_MARKS = [
  [0x00, 0x61, 0x73, 0x6d],
  [0x42, 0x43, 0xc0, 0xde],
  [0xde, 0xc0, 0x17, 0x0b],
];

/** Throws, with the reason in words, if the playground cannot take the file. */
export async function readFile(file: File): Promise<State> {
  if (file.size > MAX_INPUT) {
    throw new Error(`it has ${count(file.size, "byte")}, and the limit is ${mebibytes(MAX_INPUT)}`);
  }
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (BINARY_MARKS.some((mark) => startsWith(bytes, mark)))
    return stateOf({ title: file.name, binary: bytes });
  const text = decode(bytes);
  if (text === undefined || text.includes("\0")) {
    throw new Error("it is not LLVM bitcode, WebAssembly, or text in UTF-8 or UTF-16");
  }
  const named = file.name.endsWith(".ll") ? "llvm" : file.name.endsWith(".toy") ? "toy" : "mirl";
  return stateOf({ title: file.name, text, language: languageOf(text) ?? named });
}

/** The language that the first line of code shows, if it does. All three start a comment with `;`. */
export function languageOf(text: string): Language | undefined {
  const line = /^[ \t]*([^;\s].*)/m.exec(text)?.[1] ?? "";
  if (/^mirl\b/.test(line)) return "mirl";
  if (/^(source_filename|target (triple|datalayout)|define|declare)\b/.test(line)) return "llvm";
  return line.startsWith("(") ? "toy" : undefined;
}

/** UTF-8, or UTF-16 after a byte-order mark. The mark is no part of the text. */
function decode(bytes: Uint8Array): string | undefined {
  const encoding = startsWith(bytes, [0xff, 0xfe])
    ? "utf-16le"
    : startsWith(bytes, [0xfe, 0xff])
      ? "utf-16be"
      : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

function startsWith(bytes: Uint8Array, mark: number[]): boolean {
  return mark.every((byte, at) => bytes[at] === byte);
}
