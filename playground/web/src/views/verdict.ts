// What the constant-time check says: in full on its tab, and as a badge beside the compile time.

import type { Compiler } from "../compiler/compiler";
import type { Verdict } from "../compiler/protocol";
import { byId, element } from "../dom";
import type { Store } from "../state/store";

const WORDING: Record<Verdict, { heading: string; tone: string; explanation: string }> = {
  unchecked: {
    heading: "Not checked",
    tone: "faint",
    explanation: "The check runs once the input has no errors.",
  },
  unmarked: {
    heading: "Nothing to check",
    tone: "faint",
    explanation:
      "No function of the output is marked. In mirl text, write constant_time [0] after a signature to say that its first parameter is secret, or see the example “A timing leak”.",
  },
  clean: {
    heading: "Clean",
    tone: "good",
    explanation:
      "No branch, address or division depends on a secret. That holds for the wasm that mirl emits, and says nothing of an engine's machine code or of the processor.",
  },
  unread: {
    heading: "Unread",
    tone: "warning",
    explanation: "No leak was found, but a secret may go where the check cannot follow.",
  },
  leak: {
    heading: "Leak",
    tone: "error",
    explanation:
      "A secret shows in the timing. mirl refuses to compile this, unless each such line is allowed.",
  },
};

export function connectVerdict(store: Store, compiler: Compiler): void {
  const [host, badge] = [byId("verdict", HTMLElement), byId("verdict-badge", HTMLElement)];
  const allow = byId("allow-leaks", HTMLInputElement);
  allow.addEventListener("change", () => store.update({ allowLeaks: allow.checked }));
  store.subscribe((state) => (allow.checked = state.allowLeaks));
  compiler.subscribe({
    finish(reply) {
      const report = "build" in reply ? reply.build.report : undefined;
      const verdict = report?.verdict ?? "unchecked";
      const { heading, tone, explanation } = WORDING[verdict];
      const findings = report?.diagnostics.filter(({ finding }) => finding) ?? [];
      host.replaceChildren(
        element("h2", tone, heading),
        element("p", "", explanation),
        ...findings.map(({ message }) => element("pre", "", message)),
      );
      badge.hidden = verdict === "unchecked" || verdict === "unmarked";
      badge.className = `badge ${tone}`;
      badge.textContent = `Constant time: ${verdict}`;
    },
  });
}
