// What the page and the compiler's worker tell each other. The crate in `playground/src` has the same types in Rust.

import type { State } from "../state/state";
import type { Edition } from "./modules";

export interface Settings extends Pick<State, "level" | "object" | "allowLeaks"> {
  language: State["language"] | "binary";
}

export type Query =
  { view: "wat" } | { view: "ir"; step: string } | { view: "graph"; function: string; optimised: boolean };

export interface Diagnostic {
  severity: "error" | "warning";
  message: string;
  /** In UTF-16 code units. */
  offset: number | null;
  /** Whether the constant-time check found it. */
  finding: boolean;
}

export type Verdict = "unchecked" | "unmarked" | "clean" | "unread" | "leak";
export type Size = [name: string, bytes: number];

export interface Export {
  name: string;
  params: string[];
  results: string[];
}

export interface Report {
  diagnostics: Diagnostic[];
  omittedDiagnostics: number;
  verdict: Verdict;
  isObject: boolean;
  /** Whether the link is that of `--export-all`. */
  exportsAll: boolean;
  /** The first symbol that only a library could define. With one, the link is that of `--allow-undefined`. */
  undefinedSymbol: string | null;
  allowedLeaks: [name: string, line: number][];
  functionSizes: Size[];
  dataSizes: Size[];
  exports: Export[];
  steps: string[];
}

export interface Listing {
  text: string;
  isCut: boolean;
}

export interface Wat {
  listing: Listing;
  /** For each line, the offset in the output of what it shows. */
  offsets: (number | null)[];
  sourceMap: string | null;
}

export interface Graph {
  functions: string[];
  function: string;
  dot: string;
}

export interface Failure {
  failure: string;
}

export type View =
  | { view: "wat"; answer: Wat | Failure }
  | { view: "ir"; answer: Listing | Failure }
  | { view: "graph"; answer: Graph | Failure };

export interface Job {
  edition: Edition;
  compiler: WebAssembly.Module;
  /** Jobs of one revision have the same input and settings, and share one compilation. */
  revision: number;
  input: string | Uint8Array;
  settings: Settings;
  query: Query | undefined;
}

export interface Build {
  report: Report;
  /** Absent if the input was refused. */
  output: Uint8Array<ArrayBuffer> | undefined;
  milliseconds: number;
}

export type Reply = { build: Build; view: View | undefined } | Failure;
