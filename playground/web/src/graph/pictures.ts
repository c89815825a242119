// Draws a layout as SVG, element by element, so that no label is ever parsed as markup.

import { element } from "../dom";
import type { Cluster, Drawn, Layout, Operation } from "./layout";

const ANCHORS = { l: "start", c: "middle", r: "end" };
/** The labels of edges that have a colour of their own. */
const COLOURED = ["true", "false", "catch"];
/** A picture shrinks to fit, but no further than this. Then it scrolls. */
const MIN_SCALE = 0.7;

/** A figure for each cluster: the control flow, and the region tree. */
export function pictures(layout: Layout): HTMLElement[] {
  return layout.objects
    .filter((object) => "bb" in object)
    .map((cluster) => {
      const caption = cluster.name.startsWith("cluster_flow") ? "Control flow" : "Region tree";
      return element("figure", "", element("figcaption", "", caption), picture(layout, cluster, caption));
    });
}

function picture(layout: Layout, cluster: Cluster, caption: string): SVGElement {
  const [left = 0, bottom = 0, right = 0, top = 0] = cluster.bb.split(",").map(Number);
  const [width, height] = [right - left, bottom - top];
  const whole = svg("svg", {
    viewBox: `${left} ${top} ${width} ${height}`,
    width,
    height,
    role: "group",
    "aria-label": caption,
  });
  whole.style.minWidth = `${width * MIN_SCALE}px`;
  const own = new Set(cluster.edges);
  for (const edge of layout.edges?.filter(({ _gvid }) => own.has(_gvid)) ?? []) {
    whole.append(group(edge, `edge ${COLOURED.find((label) => label === edge.label) ?? ""}`));
  }
  for (const node of cluster.nodes) whole.append(group(layout.objects[node] as Drawn, "block"));
  return whole;
}

function group({ _draw_ = [], _hdraw_ = [], _ldraw_ = [] }: Drawn, className: string): SVGElement {
  const made = svg("g", { class: className });
  for (const operation of [..._draw_, ..._hdraw_, ..._ldraw_]) made.append(shape(operation) ?? "");
  return made;
}

function shape(operation: Operation): SVGElement | undefined {
  switch (operation.op) {
    case "p": {
      const [xs, ys] = [operation.points.map(([x]) => x), operation.points.map(([, y]) => y)];
      const [x, y] = [Math.min(...xs), Math.min(...ys)];
      return svg("rect", { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y, rx: 6 });
    }
    case "P":
      return svg("polygon", { points: operation.points.join(" ") });
    case "b":
      return svg("path", {
        d: `M${operation.points.slice(0, 1).join()}C${operation.points.slice(1).join(" ")}`,
      });
    case "T": {
      const text = svg("text", {
        x: operation.pt[0],
        y: operation.pt[1],
        "text-anchor": ANCHORS[operation.align],
      });
      text.textContent = operation.text;
      return text;
    }
    case "c":
    case "C":
    case "F":
    case "S":
      return undefined;
  }
}

function svg(tag: string, attributes: Record<string, string | number>): SVGElement {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
}
