// Figures and errors, in words.

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Browsers keep their clocks coarse, so there is one decimal at most. */
export function duration(milliseconds: number): string {
  if (milliseconds < 0.05) return "under 0.1 ms";
  if (milliseconds >= 1000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`;
}

export function mebibytes(bytes: number): string {
  return `${bytes / 2 ** 20} MiB`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
