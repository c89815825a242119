// The IR after the step that the visitor chooses.

import type { Compiler } from "../compiler/compiler";
import { byId, setOptions } from "../dom";
import { basics } from "../editor/base";
import { HIGHLIGHTERS } from "../editor/languages";
import { ListingView } from "../editor/listing-view";
import type { Store } from "../state/store";

/** The steps that are no pass of the optimiser. */
const LABELS = new Map([
  ["input", "reading the input"],
  ["optimised", "all passes"],
  ["legalise", "the legaliser"],
]);

export function connectIr(store: Store, compiler: Compiler): void {
  const listing = new ListingView("ir", [HIGHLIGHTERS.mirl, basics("IR")]);
  const menu = byId("step", HTMLSelectElement);
  menu.addEventListener("change", () => store.update({ step: menu.value }));
  compiler.subscribe({
    finish(reply) {
      if ("failure" in reply) {
        listing.show(reply);
      } else if (reply.view?.view === "ir") {
        const passes = reply.build.report.steps.filter((step) => !LABELS.has(step));
        setOptions(menu, [...LABELS, ...passes.map((pass) => [pass, `pass: ${pass}`] as const)]);
        menu.value = store.state.step;
        listing.show(reply.view.answer, "This step did not run on any function.");
      }
    },
  });
}
