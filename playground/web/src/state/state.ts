// All that the page shows, as plain data. Links and storage hold the same, so both are checked against this schema.

import * as v from "valibot";

/** The most bytes of a file, and the most UTF-16 code units of a text. */
export const MAX_INPUT = 2 << 20;
/** The most characters of a title, and of the arguments. */
export const MAX_FIELD = 4096;

export const LANGUAGES = ["mirl", "llvm", "toy"] as const;
export const LEVELS = ["O0", "O2", "Os"] as const;
export const TABS = ["wat", "ir", "graph", "sizes", "verdict"] as const;

const text = (limit: number) => v.optional(v.pipe(v.string(), v.maxLength(limit)), "");
const flag = v.optional(v.boolean(), false);

const schema = v.object({
  /** The name of an example or of a file. */
  title: text(MAX_FIELD),
  language: v.optional(v.picklist(LANGUAGES), "mirl"),
  text: v.pipe(
    text(MAX_INPUT),
    v.transform((it) => it.replace(/\r\n?/g, "\n")),
  ),
  /** Bitcode or a module, which takes the place of the text. */
  binary: v.optional(
    v.pipe(
      v.custom<Uint8Array<ArrayBuffer>>((it) => it instanceof Uint8Array),
      v.maxLength(MAX_INPUT),
    ),
  ),
  level: v.optional(v.picklist(LEVELS), "O2"),
  object: flag,
  allowLeaks: flag,
  tab: v.optional(v.picklist(TABS), "wat"),
  /** The step whose IR is shown. */
  step: v.optional(v.string(), "optimised"),
  /** The function that is drawn. */
  drawn: text(MAX_INPUT),
  drawnOptimised: flag,
  /** The export that is run. */
  entry: text(MAX_INPUT),
  arguments: text(MAX_FIELD),
  stdin: text(MAX_INPUT),
});

export type State = Readonly<v.InferOutput<typeof schema>>;
export type Language = State["language"];
export type Tab = State["tab"];

/** A state with these fields, and defaults for the others. Throws if they make no state. */
export function stateOf(fields: Partial<State>): State {
  return v.parse(schema, fields);
}

/** A line of JSON, and then the binary input if there is one. */
export function serialise({ binary, ...fields }: State): Uint8Array<ArrayBuffer> {
  const line = new TextEncoder().encode(`${JSON.stringify(fields)}\n`);
  const bytes = new Uint8Array(line.length + (binary?.length ?? 0));
  bytes.set(line);
  bytes.set(binary ?? [], line.length);
  return bytes;
}

/** Throws if the bytes are no state. */
export function deserialise(bytes: Uint8Array): State {
  const end = bytes.indexOf("\n".charCodeAt(0)) + 1;
  const fields = v.parse(v.looseObject({}), JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))));
  return v.parse(schema, { ...fields, binary: end < bytes.length ? bytes.slice(end) : undefined });
}
