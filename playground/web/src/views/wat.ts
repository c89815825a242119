// The WAT. A line of the input and the lines that were made of it light up together, from either side.

import type { Compiler } from "../compiler/compiler";
import { inputLines } from "../compiler/lines";
import { basics } from "../editor/base";
import type { InputEditor } from "../editor/input-editor";
import { HIGHLIGHTERS } from "../editor/languages";
import { ListingView } from "../editor/listing-view";
import { light } from "../editor/lit-lines";
import type { Store } from "../state/store";

export function connectWat(store: Store, compiler: Compiler, editor: InputEditor): void {
  let origins: (number | undefined)[] = [];
  let chosen: number | undefined;
  const listing = new ListingView("wat", [
    HIGHLIGHTERS.wat,
    basics("WAT", (line) => choose(origins[line - 1], "input")),
  ]);

  function choose(line: number | undefined, revealed?: "input" | "wat"): void {
    chosen = line;
    const made = line === undefined ? [] : origins.flatMap((origin, at) => (origin === line ? [at + 1] : []));
    light(listing.view, made, revealed === "wat");
    light(editor.view, line !== undefined && made.length > 0 ? [line] : [], revealed === "input");
  }

  editor.onCursor = (line) => choose(line, "wat");
  store.subscribe((_, isNew) => {
    if (!isNew) return;
    chosen = undefined;
    listing.view.scrollDOM.scrollTo(0, 0);
  });
  compiler.subscribe({
    finish(reply) {
      const answer = "failure" in reply ? reply : reply.view?.view === "wat" ? reply.view.answer : undefined;
      origins = answer && "listing" in answer ? inputLines(answer) : [];
      if (answer) listing.show("listing" in answer ? answer.listing : answer);
      choose(chosen);
    },
  });
}
