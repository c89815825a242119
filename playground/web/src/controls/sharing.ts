// Makes links, and opens them.

import { byId } from "../dom";
import { dismiss, tell } from "../notice";
import { fromFragment, toFragment } from "../state/link";
import type { Store } from "../state/store";
import { messageOf } from "../words";

export function connectSharing(store: Store): void {
  byId("share", HTMLButtonElement).addEventListener("click", () => void share(store));
  addEventListener("hashchange", () => void follow(store));
  void follow(store);
}

async function share(store: Store): Promise<void> {
  try {
    const link = new URL(await toFragment(store.state), location.href).href;
    tell(
      (await copy(link))
        ? "The link is copied. It holds all that you see."
        : "Copy this link. It holds all that you see.",
      link,
    );
  } catch (error) {
    tell(`This is too large for a link: ${messageOf(error)}.`);
  }
}

/** A page that is not served securely, or is not allowed to, has no clipboard. */
async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

/** The fragment then leaves the address, or a reload would undo the edits that follow. */
async function follow(store: Store): Promise<void> {
  const fragment = location.hash;
  if (!fragment) return;
  try {
    const state = await fromFragment(fragment);
    dismiss();
    store.open({ state, work: undefined });
  } catch (error) {
    tell(`Cannot open this link: ${messageOf(error)}.`);
  }
  history.replaceState(null, "", location.pathname + location.search);
}
