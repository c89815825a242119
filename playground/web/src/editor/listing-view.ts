// An editor that only shows text, with a note above it.

import { EditorState, type Extension } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import type { Failure, Listing } from "../compiler/protocol";
import { byId } from "../dom";
import { mount } from "./base";

export class ListingView {
  readonly view: EditorView;
  private readonly host: HTMLElement;
  private readonly note: HTMLElement;
  private text = "";

  constructor(id: string, extensions: Extension) {
    this.host = byId(id, HTMLElement);
    this.note = byId(`${id}-note`, HTMLElement);
    this.view = mount(this.host);
    this.view.setState(
      EditorState.create({
        extensions: [extensions, EditorState.readOnly.of(true), EditorState.lineSeparator.of("\n")],
      }),
    );
  }

  /** After a failure the last text stays, dimmed, so that nothing jumps while a line is half typed. */
  show(answer: Listing | Failure, ifEmpty = ""): void {
    this.host.classList.toggle("stale", "failure" in answer);
    if ("failure" in answer) {
      this.note.textContent = `Nothing new to show: ${answer.failure}`;
      return;
    }
    this.note.textContent = answer.isCut
      ? "This is too long, and only its start is shown."
      : answer.text
        ? ""
        : ifEmpty;
    this.view.dispatch({ changes: difference(this.text, answer.text) });
    this.text = answer.text;
  }
}

/** The one change that leaves the common start and end alone, and with them the scroll position. */
function difference(before: string, after: string): { from: number; to: number; insert: string } {
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shorter && before[start] === after[start]) start++;
  while (start + end < shorter && before.at(-1 - end) === after.at(-1 - end)) end++;
  return { from: start, to: before.length - end, insert: after.slice(start, after.length - end) };
}
