// The open document. It tells its listeners of each change, and saves itself.

import { tell } from "../notice";
import type { State } from "./state";
import { type Document, newWorkId, saveTab, saveWork } from "./storage";

const SAVE_DELAY_MS = 300;

/** `isNew` says that another document was opened. */
type Listener = (state: State, isNew: boolean) => void;

export class Store {
  private readonly listeners: Listener[] = [];
  private timer: number | undefined;
  /** Whether the document is a work with changes that storage lacks. */
  private hasUnsavedWork = false;

  constructor(private current: Document) {
    addEventListener("pagehide", () => this.save());
    document.addEventListener("visibilitychange", () => this.save());
    this.saveSoon();
  }

  get state(): State {
    return this.current.state;
  }

  get work(): string | undefined {
    return this.current.work;
  }

  /** The listener is called at once, too. */
  subscribe(listener: Listener): void {
    this.listeners.push(listener);
    listener(this.state, true);
  }

  /** Writing in an example, a file or a link makes a new work of it. */
  update(changes: Partial<State>): void {
    const isWritten = "text" in changes || "stdin" in changes;
    const work = this.work ?? (isWritten ? newWorkId() : undefined);
    this.hasUnsavedWork = work !== undefined;
    this.replace({ state: { ...this.state, ...changes }, work }, false);
  }

  /** Saves the open document first. If that fails, the visitor decides. */
  open(next: Document): void {
    this.save();
    const question = "The browser has no room for what you wrote. Open the other document, and lose that?";
    const opens = !this.hasUnsavedWork || confirm(question);
    if (opens) this.hasUnsavedWork = false;
    this.replace(opens ? next : this.current, opens);
  }

  /** Opens `next`, and drops what is unsaved. */
  abandon(next: Document): void {
    this.hasUnsavedWork = false;
    this.replace(next, true);
  }

  private replace(next: Document, isNew: boolean): void {
    this.current = next;
    this.saveSoon();
    for (const listener of this.listeners) listener(next.state, isNew);
  }

  private saveSoon(): void {
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => this.save(), SAVE_DELAY_MS);
  }

  private save(): void {
    if (this.timer === undefined) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.work !== undefined && this.hasUnsavedWork)
      this.hasUnsavedWork = !saveWork(this.work, this.state);
    if (!saveTab(this.current) || this.hasUnsavedWork) {
      tell("This is not saved: the browser's storage is full or turned off. Delete a work, or keep a link.");
    }
  }
}
