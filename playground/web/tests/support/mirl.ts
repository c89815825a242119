// The `mirl` program, which the page must agree with, and the repository's files.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

export function mirl(words: string, input: string | Buffer): Buffer {
  if (!process.env.MIRL)
    throw new Error("set MIRL to the mirl program, or run `cargo xtask playground --check`");
  return execFileSync(process.env.MIRL, words.split(" "), { input, stdio: "pipe" });
}

export function repositoryFile(path: string): Buffer {
  return readFileSync(new URL(`../../../../${path}`, import.meta.url));
}

export function exampleText(name: string): string {
  return repositoryFile(`playground/examples/${name}`).toString();
}
