// The editor of the input.

import { history, historyKeymap } from "@codemirror/commands";
import { lintKeymap, setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import type { Diagnostic } from "../compiler/protocol";
import { byId } from "../dom";
import { tell } from "../notice";
import { languageOf } from "../state/file";
import { MAX_INPUT } from "../state/state";
import type { Store } from "../state/store";
import { count } from "../words";
import { basics, mount } from "./base";
import { HIGHLIGHTERS } from "./languages";

const withinLimit = EditorState.transactionFilter.of((transaction) => {
  if (transaction.newDoc.length <= MAX_INPUT) return transaction;
  tell(`That is too much text: the limit is ${count(MAX_INPUT, "character")}.`);
  return [];
});

export class InputEditor {
  readonly view = mount(byId("editor", HTMLElement));
  /** Is told the line of the cursor. */
  onCursor: ((line: number) => void) | undefined;

  constructor(store: Store) {
    const highlighter = new Compartment();
    const extensions: Extension = [
      basics("Input", (line) => this.onCursor?.(line)),
      history(),
      keymap.of([...historyKeymap, ...lintKeymap]),
      withinLimit,
      // The page opens a file that is dropped anywhere, so the editor must not insert it too.
      EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
      EditorView.updateListener.of(({ docChanged, state, transactions }) => {
        if (!docChanged) return;
        const text = state.doc.toString();
        const isWholesale = transactions.some((it) =>
          ["input.paste", "undo", "redo"].some((event) => it.isUserEvent(event)),
        );
        store.update({ text, language: (isWholesale && languageOf(text)) || store.state.language });
      }),
    ];
    store.subscribe(({ text, language }, isNew) => {
      const wanted = HIGHLIGHTERS[language];
      if (isNew) {
        this.view.setState(
          EditorState.create({ doc: text, extensions: [extensions, highlighter.of(wanted)] }),
        );
        this.view.scrollDOM.scrollTo(0, 0);
      } else if (highlighter.get(this.view.state) !== wanted) {
        this.view.dispatch({ effects: highlighter.reconfigure(wanted) });
      }
    });
  }

  /** Underlines the word at the place of each diagnostic. */
  mark(diagnostics: Diagnostic[]): void {
    const { state } = this.view;
    const marks = diagnostics.flatMap(({ offset, severity, message }) => {
      if (offset === null) return [];
      const word = /^[^\s,()]*/.exec(state.sliceDoc(offset, state.doc.lineAt(offset).to))?.[0] ?? "";
      return [{ from: offset, to: offset + word.length, severity, message }];
    });
    this.view.dispatch(setDiagnostics(state, marks));
  }

  /** The line and the column of an offset, as `12:5`. */
  place(offset: number): string {
    const line = this.view.state.doc.lineAt(offset);
    return `${line.number}:${Array.from(line.text.slice(0, offset - line.from)).length + 1}`;
  }

  goTo(offset: number): void {
    this.view.focus();
    this.view.dispatch({
      selection: { anchor: Math.min(offset, this.view.state.doc.length) },
      scrollIntoView: true,
    });
  }
}
