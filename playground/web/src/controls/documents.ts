// The menu of the examples and of the visitor's works.

import { byId, element, setOptions } from "../dom";
import { dismiss } from "../notice";
import { EXAMPLES, FIRST_EXAMPLE } from "../state/examples";
import { deleteWork, type Document, listWorks, loadTab, loadWork } from "../state/storage";
import type { Store } from "../state/store";

/** What this tab had before a reload, or else the latest work, or else an example. */
export function firstDocument(): Document {
  const latest = listWorks()[0];
  return loadTab() ?? (latest && loadWork(latest.id)) ?? { state: FIRST_EXAMPLE, work: undefined };
}

export function connectDocuments(store: Store): void {
  const [menu, remove] = [byId("documents", HTMLSelectElement), byId("delete", HTMLButtonElement)];
  const [opened, works, examples] = [group("Open"), group("Your work"), group("Examples")];
  menu.append(opened, examples, works);
  setOptions(
    examples,
    EXAMPLES.map(({ title }) => [title, title]),
  );

  /** The open document is listed by its title alone, which does not change as it is saved. */
  function refresh(): void {
    const { state, work } = store;
    const example =
      work === undefined
        ? EXAMPLES.find((it) => it.title === state.title && it.text === state.text)
        : undefined;
    const others = listWorks().filter(({ id }) => id !== work);
    setOptions(
      opened,
      example ? [] : [["", `${state.title || "Untitled"}${work === undefined ? "" : " (your work)"}`]],
    );
    setOptions(
      works,
      others.map(({ id, title, saved }) => [
        id,
        `${title || "Untitled"}, ${saved.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })}`,
      ]),
    );
    for (const each of [opened, works]) each.hidden = each.childElementCount === 0;
    menu.value = example?.title ?? "";
    remove.hidden = work === undefined;
  }

  let listedWork = store.work;
  store.subscribe((_, isNew) => {
    if (isNew || listedWork !== store.work) refresh();
    listedWork = store.work;
  });
  addEventListener("storage", refresh);

  menu.addEventListener("change", () => {
    const example = EXAMPLES.find(({ title }) => title === menu.value);
    const chosen = example ? { state: example, work: undefined } : loadWork(menu.value);
    dismiss();
    if (chosen) store.open(chosen);
    refresh();
  });
  remove.addEventListener("click", () => {
    if (store.work === undefined || !confirm("Delete this work for good?")) return;
    deleteWork(store.work);
    dismiss();
    store.abandon({ state: FIRST_EXAMPLE, work: undefined });
    menu.focus();
  });
}

function group(label: string): HTMLOptGroupElement {
  return Object.assign(element("optgroup", ""), { label });
}
