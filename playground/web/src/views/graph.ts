// The control flow and the region tree of the function that the visitor chooses.

import type { Compiler } from "../compiler/compiler";
import type { Failure } from "../compiler/protocol";
import { byId, setOptions } from "../dom";
import type { Layout } from "../graph/layout";
import { pictures } from "../graph/pictures";
import { LatestWorker } from "../latest-worker";
import type { Store } from "../state/store";

/** Layout takes more than linear time, and a larger picture tells nothing. */
const MAX_DOT_LINES = 2000;

export function connectGraph(store: Store, compiler: Compiler): void {
  const [host, note] = [byId("graph", HTMLElement), byId("graph-note", HTMLElement)];
  const [menu, optimised] = [byId("drawn", HTMLSelectElement), byId("drawn-optimised", HTMLInputElement)];
  menu.addEventListener("change", () => store.update({ drawn: menu.value }));
  optimised.addEventListener("change", () => store.update({ drawnOptimised: optimised.checked }));
  store.subscribe((state) => (optimised.checked = state.drawnOptimised));

  let isWanted = false;
  function fail({ failure }: Failure): void {
    isWanted = false;
    host.classList.add("stale");
    note.textContent = `Nothing new to show: ${failure}`;
  }

  // Graphviz is fetched with its worker, at the first job.
  const graphviz = new LatestWorker<Layout | Failure>({
    start() {
      note.textContent = "Loading Graphviz…";
      return new Worker(new URL("../graph/worker.ts", import.meta.url), { type: "module" });
    },
    finish(layout) {
      if (!isWanted) return;
      if ("failure" in layout) {
        fail(layout);
        return;
      }
      host.classList.remove("stale");
      host.replaceChildren(...pictures(layout));
      note.textContent = "";
    },
    fail: (message) => fail({ failure: `Graphviz failed: ${message}` }),
  });

  compiler.subscribe({
    finish(reply) {
      const answer =
        "failure" in reply ? reply : reply.view?.view === "graph" ? reply.view.answer : undefined;
      if (!answer) return;
      if ("failure" in answer) {
        fail(answer);
        return;
      }
      setOptions(
        menu,
        answer.functions.map((name) => [name, name]),
      );
      menu.value = answer.function;
      isWanted = answer.dot.split("\n").length <= MAX_DOT_LINES;
      if (isWanted) graphviz.submit(answer.dot);
      else fail({ failure: `this function has more than ${MAX_DOT_LINES} nodes and edges to draw` });
    },
  });
}
