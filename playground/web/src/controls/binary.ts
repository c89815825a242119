// What stands in for the editor while the input is bitcode or a module.

import type { Compiler } from "../compiler/compiler";
import { byId } from "../dom";
import { tell } from "../notice";
import { MAX_INPUT, stateOf } from "../state/state";
import type { Store } from "../state/store";
import { count } from "../words";

export function connectBinary(store: Store, compiler: Compiler): void {
  store.subscribe(({ binary, title }) => {
    byId("editor", HTMLElement).hidden = binary !== undefined;
    byId("binary", HTMLElement).hidden = binary === undefined;
    if (!binary) return;
    byId("binary-name", HTMLElement).textContent = title;
    byId("binary-size", HTMLElement).textContent =
      `${binary[0] === 0 ? "WebAssembly" : "LLVM bitcode"}, ${count(binary.length, "byte")}`;
  });

  async function edit(): Promise<void> {
    const before = store.state;
    store.update({ tab: "ir", step: "input" });
    const reply = await compiler.settled();
    const answer = "build" in reply && reply.view?.view === "ir" ? reply.view.answer : undefined;
    if (!answer || store.state.binary !== before.binary || store.state.step !== "input") return;
    if ("failure" in answer) {
      tell(`There is no text: ${answer.failure}`);
    } else if (answer.isCut || answer.text.length > MAX_INPUT) {
      tell(`The text is too long to edit: the limit is ${count(MAX_INPUT, "character")}.`);
    } else {
      store.open({
        state: stateOf({ ...before, binary: undefined, language: "mirl", text: answer.text }),
        work: undefined,
      });
    }
  }
  byId("binary-edit", HTMLButtonElement).addEventListener("click", () => void edit());
}
