// Files in, by the button or by a drop, and the output out.

import type { Compiler } from "../compiler/compiler";
import { byId, element } from "../dom";
import { dismiss, tell } from "../notice";
import { readFile } from "../state/file";
import type { Store } from "../state/store";
import { messageOf } from "../words";

export function connectOpening(store: Store): void {
  async function open(files: FileList | null | undefined): Promise<void> {
    const [file, second] = files ?? [];
    if (second) tell("Open one file at a time.");
    if (!file || second) return;
    try {
      const state = { ...(await readFile(file)), level: store.state.level, tab: store.state.tab };
      dismiss();
      store.open({ state, work: undefined });
    } catch (error) {
      tell(`Cannot open ${file.name}: ${messageOf(error)}.`);
    }
  }

  const picker = byId("file", HTMLInputElement);
  byId("open", HTMLButtonElement).addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    void open(picker.files);
    // The same file can be chosen again.
    picker.value = "";
  });

  for (const type of ["dragover", "dragleave", "drop"] as const) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") void open(event.dataTransfer.files);
    });
  }
}

export function connectDownload(compiler: Compiler): void {
  const button = byId("download", HTMLButtonElement);
  let url = "";
  async function download(): Promise<void> {
    const reply = await compiler.settled();
    if (!("build" in reply) || !reply.build.output) return;
    URL.revokeObjectURL(url);
    url = URL.createObjectURL(new Blob([reply.build.output]));
    Object.assign(element("a", ""), {
      href: url,
      download: reply.build.report.isObject ? "module.o" : "module.wasm",
    }).click();
  }

  button.addEventListener("click", () => void download());
  compiler.subscribe({ finish: (reply) => (button.disabled = !("build" in reply && reply.build.output)) });
}
