// The one line under the header, for whatever the visitor must be told.

import { byId } from "./dom";

const box = byId("notice", HTMLElement);
const text = byId("notice-text", HTMLElement);
const field = byId("notice-link", HTMLInputElement);

byId("notice-close", HTMLButtonElement).addEventListener("click", dismiss);

/** A `link` is shown after the message, selected. */
export function tell(message: string, link = ""): void {
  box.hidden = false;
  text.textContent = message;
  field.value = link;
  field.hidden = !link;
  if (link) field.select();
}

export function dismiss(): void {
  box.hidden = true;
}
