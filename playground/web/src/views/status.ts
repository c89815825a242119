// The line under the output: the compile time, the size, and the command that gives the same bytes.

import type { Compiler } from "../compiler/compiler";
import type { Report } from "../compiler/protocol";
import { byId } from "../dom";
import type { State } from "../state/state";
import type { Store } from "../state/store";
import { count, duration } from "../words";

/** A quicker compilation is not announced, so that the line does not flicker. */
const ANNOUNCE_AFTER_MS = 200;

export function connectStatus(store: Store, compiler: Compiler): void {
  const [card, status, command] = [
    byId("output-card", HTMLElement),
    byId("status", HTMLElement),
    byId("command", HTMLElement),
  ];
  let timer: number | undefined;
  function say(text: string, tone = ""): void {
    status.textContent = text;
    status.className = tone;
  }

  card.setAttribute("aria-busy", "true");
  compiler.subscribe({
    start() {
      card.setAttribute("aria-busy", "true");
      timer ??= window.setTimeout(() => {
        say("Compiling…");
        card.classList.add("slow");
      }, ANNOUNCE_AFTER_MS);
    },
    finish(reply) {
      card.setAttribute("aria-busy", "false");
      card.classList.remove("slow");
      clearTimeout(timer);
      timer = undefined;
      const build = "build" in reply ? reply.build : undefined;
      if (build?.output)
        say(`Compiled to ${count(build.output.length, "byte")} in ${duration(build.milliseconds)}`);
      else say("Not compiled", "error");
      command.textContent = build ? commandLine(store.state, build.report) : "";
    },
  });
}

/** The program does not read Toy. */
function commandLine({ binary, language, level }: State, report: Report): string {
  if (!binary && language === "toy") return "";
  const words = [
    `mirl emit FILE -${level}`,
    report.isObject && "-c",
    report.exportsAll && "--export-all",
    report.undefinedSymbol !== null && "--allow-undefined",
    ...report.allowedLeaks.map(([name, line]) => `--allow ${quote(`${name}:${line}`)}`),
  ];
  return words.filter(Boolean).join(" ");
}

/** As one word of a POSIX shell. */
function quote(word: string): string {
  return /^[\w.:]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
