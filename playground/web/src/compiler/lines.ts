// Which line of the input each line of the WAT comes from.

import { decode } from "@jridgewell/sourcemap-codec";
import type { Wat } from "./protocol";

/** For each line of the WAT in order, the number of its line in the input, from 1. */
export function inputLines({ offsets, sourceMap }: Wat): (number | undefined)[] {
  if (sourceMap === null) return [];
  // A module is one line of a source map, and a column is an offset in it.
  const [segments = []] = decode((JSON.parse(sourceMap) as { mappings: string }).mappings);
  // Code is printed in the order of its offsets, so one sweep does.
  let next = 0;
  return offsets.map((offset) => {
    if (offset === null) return undefined;
    if ((segments[next - 1]?.[0] ?? 0) > offset) next = 0;
    while ((segments[next]?.[0] ?? Infinity) <= offset) next++;
    const line = segments[next - 1]?.[2];
    return line === undefined ? undefined : line + 1;
  });
}
