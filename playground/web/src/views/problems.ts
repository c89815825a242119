// Errors and warnings: marked in the editor, and listed under it.

import type { Compiler } from "../compiler/compiler";
import type { Diagnostic } from "../compiler/protocol";
import { byId, element } from "../dom";
import type { InputEditor } from "../editor/input-editor";

export function connectProblems(compiler: Compiler, editor: InputEditor): void {
  const list = byId("problems", HTMLElement);

  function item({ severity, message, offset, finding }: Diagnostic): HTMLElement {
    // The rest of a finding is on its own tab.
    const text = finding ? message.replace(/\n.*/s, "") : message;
    if (offset === null)
      return element("li", "", element("p", "", element("b", severity, severity), " ", text));
    const button = element(
      "button",
      "",
      element("b", severity, `${severity} at ${editor.place(offset)}`),
      " ",
      text,
    );
    button.addEventListener("click", () => editor.goTo(offset));
    return element("li", "", button);
  }

  compiler.subscribe({
    finish(reply) {
      if ("failure" in reply) {
        editor.mark([]);
        list.replaceChildren(
          item({ severity: "error", message: reply.failure, offset: null, finding: false }),
        );
        return;
      }
      const { diagnostics, omittedDiagnostics } = reply.build.report;
      editor.mark(diagnostics);
      list.replaceChildren(...diagnostics.map(item));
      if (omittedDiagnostics > 0)
        list.append(element("li", "", element("p", "faint", `and ${omittedDiagnostics} more`)));
    },
  });
}
