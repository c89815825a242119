// What every editor on the page has: its look, its keys, and its place in the page.

import { defaultKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import type { Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { litLines } from "./lit-lines";

const colours = HighlightStyle.define([
  { tag: [tags.comment, tags.meta], color: "var(--faint)" },
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: tags.operator, color: "var(--operation)" },
  { tag: tags.typeName, color: "var(--type)" },
  { tag: tags.className, color: "var(--symbol)" },
  { tag: tags.number, color: "var(--literal)" },
  { tag: tags.string, color: "var(--string)" },
  { tag: tags.labelName, fontWeight: "600" },
]);

const box = { background: "var(--bar)", color: "var(--text)", border: "1px solid var(--line)" };

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "0.82rem" },
  "&.cm-focused": { outline: "none" },
  "&.cm-focused .cm-gutters": { boxShadow: "inset 2px 0 var(--accent)" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.55" },
  ".cm-content": { padding: "0.5rem 0", caretColor: "var(--text)" },
  ".cm-line": { padding: "0 0.6rem" },
  "& ::selection": { background: "var(--selection)" },
  ".cm-gutters": { paddingLeft: "0.4rem", background: "var(--card)", color: "var(--faint)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "2.2em", paddingRight: "0.5rem" },
  ".lit": { background: "var(--lit)", boxShadow: "inset 2px 0 var(--lit-edge)" },
  "&.cm-focused .cm-matchingBracket, .cm-searchMatch": { background: "var(--selection)" },
  ".cm-tooltip, .cm-panels, .cm-button, .cm-textfield": box,
  ".cm-panel.cm-search [name=close]": { color: "inherit" },
  ".cm-diagnostic": { maxWidth: "60ch" },
  ".cm-lintRange": { backgroundImage: "none", textUnderlineOffset: "3px", textDecorationSkipInk: "none" },
  ".cm-lintRange-error": { textDecoration: "underline wavy var(--error)" },
  ".cm-lintRange-warning": { textDecoration: "underline wavy var(--warning)" },
});

/** No key is bound to Tab, so that always leaves an editor. */
export function basics(label: string, onCursor?: (line: number) => void): Extension {
  return [
    theme,
    syntaxHighlighting(colours),
    lineNumbers(),
    highlightSpecialChars(),
    bracketMatching(),
    litLines,
    keymap.of([...defaultKeymap, ...searchKeymap]),
    EditorView.contentAttributes.of({ "aria-label": label }),
    EditorView.updateListener.of(({ state, selectionSet, focusChanged, view }) => {
      if ((selectionSet || focusChanged) && view.hasFocus)
        onCursor?.(state.doc.lineAt(state.selection.main.head).number);
    }),
  ];
}

/** In a shadow root CodeMirror adopts its style sheets, so the page's policy need not allow inline ones. */
export function mount(host: HTMLElement): EditorView {
  const root = host.attachShadow({ mode: "open" });
  return new EditorView({ parent: root, root });
}
