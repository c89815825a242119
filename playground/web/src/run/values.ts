// The arguments and the results of a function, as words.

import type { Export } from "../compiler/protocol";
import { count } from "../words";

/** Throws if the text does not fit the parameters. */
export function parseArguments(text: string, { name, params }: Export): unknown[] {
  const words = text.split(/[\s,]+/).filter(Boolean);
  if (words.length !== params.length) {
    throw new Error(`${name} takes ${count(params.length, "argument")}, not ${words.length}`);
  }
  return params.map((type, position) => {
    const word = words[position] ?? "";
    const value = parse(word, type);
    if (value === undefined) throw new Error(`“${word}” is no value of the type ${type}`);
    return value;
  });
}

/** An integer may be signed or unsigned. A reference is `null`, or an integer that an `i31` holds. */
function parse(word: string, type: string): number | bigint | null | undefined {
  switch (type) {
    case "i32":
      return narrow(integer(word, 32));
    case "i64":
      return integer(word, 64);
    case "f32":
    case "f64": {
      const value = Number(word.replace(/^(-?)inf$/, "$1Infinity"));
      return Number.isNaN(value) && word.toLowerCase() !== "nan" ? undefined : value;
    }
    default:
      return word === "null" ? null : narrow(integer(word, 31));
  }
}

function integer(word: string, bits: number): bigint | undefined {
  const [, sign, digits] = /^(-?)(\d+|0x[\da-f]+)$/i.exec(word) ?? [];
  if (digits === undefined) return undefined;
  const value = sign ? -BigInt(digits) : BigInt(digits);
  const signed = BigInt.asIntN(bits, value);
  return value === signed || value === BigInt.asUintN(bits, value) ? signed : undefined;
}

function narrow(value: bigint | undefined): number | undefined {
  return value === undefined ? undefined : Number(value);
}

/** The words of a command line, which quotes keep together. */
export function splitCommandLine(text: string): string[] {
  const words = text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

export function showResults(returned: unknown, { results }: Export): string {
  if (results.length === 0) return "Returned";
  const values = results.length === 1 ? [returned] : (returned as unknown[]);
  return `Returned ${values.map(show).join(", ")}`;
}

function show(value: unknown): string {
  if (Object.is(value, -0)) return "-0";
  if (value === null || typeof value === "number" || typeof value === "bigint") return String(value);
  return typeof value === "function" ? "a function" : "a reference";
}
