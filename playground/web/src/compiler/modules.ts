// The compiler's two modules. Most visits need only the smaller, so each is fetched when an input first needs it.

import coreUrl from "../../generated/core_compiler.wasm?url";
import fullUrl from "../../generated/full_compiler.wasm?url";
import type { State } from "../state/state";

const URLS = { core: coreUrl, full: fullUrl };

export type Edition = keyof typeof URLS;

/** What starts a mangled name, and the escapes that could spell that. */
const MAY_BE_MANGLED = /[@"](_[ZR]|_?\\[xu])/;

/** The core reads only mirl text, and has no demangler for the name section. */
export function editionFor({ binary, language, text }: State): Edition {
  return binary || language !== "mirl" || MAY_BE_MANGLED.test(text) ? "full" : "core";
}

const modules = new Map<Edition, Promise<WebAssembly.Module>>();

/** After a failure, the next call tries again. */
export function moduleOf(edition: Edition): Promise<WebAssembly.Module> {
  const module = modules.get(edition) ?? load(URLS[edition]);
  modules.set(edition, module);
  module.catch(() => modules.delete(edition));
  return module;
}

/** Not by streaming, which would need the host to know the type of the file. */
async function load(url: string): Promise<WebAssembly.Module> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}
