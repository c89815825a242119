// The tabs of the output, which the arrow keys move between.

import { byId } from "../dom";
import { TABS } from "../state/state";
import type { Store } from "../state/store";

export function connectTabs(store: Store): void {
  for (const [position, tab] of TABS.entries()) {
    const [button, panel] = [byId(`tab-${tab}`, HTMLButtonElement), byId(`panel-${tab}`, HTMLElement)];
    const moves: Record<string, number> = {
      ArrowLeft: position - 1,
      ArrowRight: position + 1,
      Home: 0,
      End: -1,
    };
    button.addEventListener("click", () => store.update({ tab }));
    button.addEventListener("keydown", (event) => {
      const move = moves[event.key];
      const next = move === undefined ? undefined : TABS.at(move % TABS.length);
      if (!next || event.altKey) return;
      event.preventDefault();
      store.update({ tab: next });
      byId(`tab-${next}`, HTMLButtonElement).focus();
    });
    store.subscribe((state) => {
      const isOpen = state.tab === tab;
      button.setAttribute("aria-selected", String(isOpen));
      button.tabIndex = isOpen ? 0 : -1;
      panel.hidden = !isOpen;
    });
  }
}
