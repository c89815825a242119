// The parts of Graphviz's JSON that the pictures use: https://graphviz.org/docs/outputs/json/

export type Point = [x: number, y: number];

export type Operation =
  /** An outline, a filled polygon, and a chain of cubic curves. */
  | { op: "p" | "P" | "b"; points: Point[] }
  | { op: "T"; pt: Point; align: "l" | "c" | "r"; text: string }
  /** Colours, fonts and styles, which the style sheet decides. */
  | { op: "c" | "C" | "F" | "S" };

export interface Drawn {
  label?: string;
  _draw_?: Operation[];
  _hdraw_?: Operation[];
  _ldraw_?: Operation[];
}

export interface Cluster {
  name: string;
  /** The corners, as `left,bottom,right,top`. */
  bb: string;
  /** Indices of `objects`. */
  nodes: number[];
  /** Each is the `_gvid` of an edge. */
  edges?: number[];
}

export interface Layout {
  objects: (Cluster | Drawn)[];
  edges?: (Drawn & { _gvid: number })[];
}
