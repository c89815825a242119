// Lights up lines of an editor.

import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";

const LIT = Decoration.line({ class: "lit" });
const setStarts = StateEffect.define<number[]>();

export const litLines = StateField.define({
  create: () => Decoration.none,
  update(lit, { effects, changes }) {
    const starts = effects.findLast((effect): effect is StateEffect<number[]> => effect.is(setStarts))?.value;
    return starts ? Decoration.set(starts.map((start) => LIT.range(start))) : lit.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** `lines` are in order, and count from 1. With `reveal`, the editor scrolls to the first, but the page stays still. */
export function light(view: EditorView, lines: number[], reveal: boolean): void {
  const { doc } = view.state;
  const starts = lines.filter((line) => line <= doc.lines).map((line) => doc.line(line).from);
  view.dispatch({ effects: setStarts.of(starts) });
  if (!reveal || starts[0] === undefined) return;
  const [{ top }, { bottom }] = [view.lineBlockAt(starts[0]), view.lineBlockAt(starts.at(-1) ?? 0)];
  const { scrollTop, clientHeight } = view.scrollDOM;
  if (top < scrollTop || bottom + view.defaultLineHeight > scrollTop + clientHeight) {
    view.scrollDOM.scrollTop = top - clientHeight / 3;
  }
}
