// Finds and makes elements. Strings become text nodes, never markup.

/** The element of `index.html` that has this id. */
export function byId<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} called ${id}`);
  return found;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Gives a menu these pairs of a value and a label. One that has them already is left alone, and so stays open. */
export function setOptions(
  parent: HTMLSelectElement | HTMLOptGroupElement,
  options: (readonly [string, string])[],
): void {
  const present = [...parent.querySelectorAll("option")].map((it) => [it.value, it.textContent]);
  if (JSON.stringify(present) === JSON.stringify(options)) return;
  parent.replaceChildren();
  for (const [value, label] of options) parent.append(new Option(label, value));
}
