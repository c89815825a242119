// The size of each function and of each piece of data, the largest first.

import type { Compiler } from "../compiler/compiler";
import type { Size } from "../compiler/protocol";
import { byId, element } from "../dom";
import { count } from "../words";

/** The rest share one row. */
const MAX_ROWS = 100;

export function connectSizes(compiler: Compiler): void {
  const host = byId("sizes", HTMLElement);
  compiler.subscribe({
    finish(reply) {
      const build = "build" in reply ? reply.build : undefined;
      host.classList.toggle("stale", !build?.output);
      if (!build?.output) return;
      const { functionSizes, dataSizes } = build.report;
      const summary = `The output has ${count(build.output.length, "byte")}, and ${count(sum(functionSizes), "byte")} of those are code.`;
      host.replaceChildren(
        ...table("Function", functionSizes),
        ...table("Data in memory", dataSizes),
        element("p", "faint", summary),
      );
    },
  });
}

function table(heading: string, sizes: Size[]): HTMLElement[] {
  if (sizes.length === 0) return [];
  const sorted = sizes.toSorted(([, a], [, b]) => b - a);
  const [listed, rest] = [sorted.slice(0, MAX_ROWS), sorted.slice(MAX_ROWS)];
  if (rest.length > 0) listed.push([`(${rest.length} more)`, sum(rest)]);
  const total = Math.max(sum(sizes), 1);
  const rows = listed.map(([name, bytes]) => {
    const share = element("div", "share");
    share.title = share.style.width = `${((100 * bytes) / total).toFixed(1)}%`;
    return row(
      "td",
      Object.assign(element("span", "", name), { title: name }),
      bytes.toLocaleString("en"),
      share,
    );
  });
  return [
    element(
      "table",
      "",
      element("thead", "", row("th", heading, "Bytes", "Share")),
      element("tbody", "", ...rows),
    ),
  ];
}

function row(tag: "td" | "th", ...cells: (Node | string)[]): HTMLElement {
  return element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
}

function sum(sizes: Size[]): number {
  return sizes.reduce((total, [, bytes]) => total + bytes, 0);
}
