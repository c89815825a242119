// The export to run, its arguments and its input. Nothing runs until the visitor says so.

import type { Compiler } from "../compiler/compiler";
import type { Export, Reply } from "../compiler/protocol";
import { byId, setOptions } from "../dom";
import { MAX_FIELD, MAX_INPUT, type State } from "../state/state";
import type { Store } from "../state/store";
import { type Call, START } from "./protocol";
import { Runner } from "./runner";

export function connectRunForm(store: Store, compiler: Compiler): void {
  const [form, menu] = [byId("run-form", HTMLFormElement), byId("entry", HTMLSelectElement)];
  const [words, stdin] = [byId("arguments", HTMLInputElement), byId("stdin", HTMLTextAreaElement)];
  const runner = new Runner();
  let exports: Export[] = [];
  /** Counts the documents that were opened, so that a run that waits for the compiler never starts another. */
  let opened = 0;
  /** The count when `exports` were found. They outlast an error, but not their document. */
  let openedAtExports = 0;

  function showEntry(): void {
    const entry = chosen(exports, store.state.entry);
    setOptions(menu, entry ? exports.map((it) => [it.name, signature(it)]) : [["", "no exports"]]);
    menu.value = entry?.name ?? "";
    words.placeholder = entry?.name === START ? "command line" : (entry?.params.join(" ") ?? "");
    byId("stdin-box", HTMLElement).hidden = entry?.name !== START && !store.state.stdin;
  }

  async function run(): Promise<void> {
    const asked = opened;
    const call = callOf(await compiler.settled(), store.state);
    if (asked !== opened) return;
    if (typeof call === "string") runner.reset(`Cannot run: ${call}.`, "error");
    else runner.start(call);
  }

  [words.maxLength, stdin.maxLength] = [MAX_FIELD, MAX_INPUT];
  menu.addEventListener("change", () => {
    store.update({ entry: menu.value });
    showEntry();
  });
  words.addEventListener("input", () => store.update({ arguments: words.value }));
  stdin.addEventListener("input", () => store.update({ stdin: stdin.value }));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void run();
  });
  addEventListener(
    "keydown",
    (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      event.stopPropagation();
      void run();
    },
    { capture: true },
  );

  store.subscribe((state, isNew) => {
    if (!isNew) return;
    opened++;
    [words.value, stdin.value] = [state.arguments, state.stdin];
    runner.reset("Press Run, or Ctrl+Enter. The program stays in your browser.", "faint");
    showEntry();
  });
  compiler.subscribe({
    finish(reply) {
      if ("build" in reply && reply.build.output)
        [exports, openedAtExports] = [reply.build.report.exports, opened];
      else if (openedAtExports !== opened) exports = [];
      showEntry();
    },
  });
}

function chosen(exports: Export[], entry: string): Export | undefined {
  const named = (wanted: string) => exports.find(({ name }) => name === wanted);
  return named(entry) ?? named(START) ?? exports.find(({ name }) => name !== "__wasm_call_ctors");
}

function signature({ name, params, results }: Export): string {
  return `${name}(${params.join(", ")})${results.length > 0 ? ` → ${results.join(", ")}` : ""}`;
}

/** The call, or the reason why there is none. */
function callOf(reply: Reply, state: State): Call | string {
  if (!("build" in reply) || !reply.build.output) return "the input has errors";
  const { exports, isObject, undefinedSymbol } = reply.build.report;
  if (undefinedSymbol !== null) {
    return `nothing defines \`${undefinedSymbol}\`. The playground has no C library: link with one by \`mirl cc\`, and open the .wasm`;
  }
  if (isObject) return "an object has to be linked first";
  const entry = chosen(exports, state.entry);
  if (!entry) return "the module exports no function";
  return { module: reply.build.output, entry, arguments: state.arguments, stdin: state.stdin };
}
