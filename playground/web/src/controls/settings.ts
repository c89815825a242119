// The language, the level, and whether to stop at an object.

import { byId } from "../dom";
import { LANGUAGES, LEVELS } from "../state/state";
import type { Store } from "../state/store";

export function connectSettings(store: Store): void {
  const [menu, object] = [byId("language", HTMLSelectElement), byId("object", HTMLInputElement)];
  menu.addEventListener("change", () =>
    store.update({ language: LANGUAGES.find((it) => it === menu.value) ?? "mirl" }),
  );
  object.addEventListener("change", () => store.update({ object: object.checked }));
  store.subscribe((state) => {
    menu.value = state.language;
    menu.hidden = state.binary !== undefined;
    object.checked = state.object;
  });

  for (const radio of byId("levels", HTMLElement).querySelectorAll("input")) {
    radio.addEventListener("change", () =>
      store.update({ level: LEVELS.find((it) => it === radio.value) ?? "O2" }),
    );
    store.subscribe(({ level }) => (radio.checked = radio.value === level));
  }
}
