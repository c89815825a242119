// Has Graphviz lay out mirl's DOT, off the page's thread.

import { instance } from "@viz-js/viz";
import { messageOf } from "../words";

/** This Graphviz sees no fonts, but knows the widths of Courier, which other monospaced fonts share. */
const FONT = "Courier";

let graphviz = instance();

onmessage = async ({ data: dot }: MessageEvent<string>) => {
  try {
    const layout = (await graphviz).renderJSON(dot.replace("fontname=monospace", `fontname=${FONT}`), {
      yInvert: true,
      graphAttributes: { fontname: FONT, fontsize: 1, ranksep: 0.3, nodesep: 0.3 },
      nodeAttributes: { fontsize: 12, height: 0.35, margin: "0.12,0.09" },
      edgeAttributes: { fontname: FONT, fontsize: 12, arrowsize: 0.75 },
    });
    postMessage(layout);
  } catch (error) {
    graphviz = instance();
    postMessage({ failure: `Graphviz failed: ${messageOf(error)}` });
  }
};
