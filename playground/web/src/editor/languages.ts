// Highlighting. A language is a list of patterns, of which the first that matches names the token.

import { StreamLanguage } from "@codemirror/language";

/** The pattern of a token, its tag, and a pattern for the text before it on its line. */
type Rule = [token: RegExp, tag: string | null, before?: RegExp];

/** A rule looks back no further, so that a long line takes linear time. */
const LOOK_BEHIND = 120;

function language(lineComment: string, rules: Rule[]): StreamLanguage<unknown> {
  return StreamLanguage.define({
    languageData: { commentTokens: { line: lineComment } },
    token(stream) {
      if (stream.eatSpace()) return null;
      const text = stream.string.slice(Math.max(0, stream.pos - LOOK_BEHIND), stream.pos);
      const rule = rules.find(([token, , before]) => (before?.test(text) ?? true) && stream.match(token));
      if (!rule) stream.next();
      return rule?.[1] ?? null;
    },
  });
}

const STRING: Rule = [/^c?"(?:[^"\\]|\\.)*"?/, "string"];
const NUMBER: Rule = [/^-?\d[\w.]*/, "number"];

/** mirl text and LLVM IR look alike. An instruction starts an indented line, or follows `=`. */
const ir = language(";", [
  [/^;.*/, "comment"],
  STRING,
  [/^@(?:"[^"]*"|[-\p{L}\p{N}_.$]+)/u, "className"],
  [/^%(?:"[^"]*"|[-\p{L}\p{N}_.$]+)/u, null],
  [/^\$(?:"[^"]*"|[\p{L}\p{N}_.$]+)/u, "typeName"],
  [/^[!#][\w.]*/, "meta"],
  [/^[\p{L}\p{N}_.$-]+(?=[:(])/u, "labelName", /^$/],
  NUMBER,
  [/^(?:null|true|false|any|undef|poison|zeroinitializer)\b(?!\.)/, "number"],
  [/^(?:[if]\d+|ptr|void|half|float|double|label|root|exn|ref|\w+ref)\b(?!\.)/, "typeName"],
  [/^[a-z][\w.]*/, "operator", /^\s+(?:%.*=\s*)?$/],
  [/^[a-z]\w*/, "keyword", /^(?:\S.*)?$/],
  [/^[\p{L}\p{N}_.$]+/u, null],
]);

const toy = language(";", [
  [/^;.*/, "comment"],
  [/^"[^"]*"?/, "string"],
  NUMBER,
  [/^(?:int|str)(?![^\s()])/, "typeName"],
  [
    /^(?:fn|local|extern|import|struct|variant|let|set|do|if|while|match|lambda|closure|ref|become|throw|try|catch|finally)(?![^\s()])/,
    "keyword",
    /\($/,
  ],
  [/^(?:[-+*/<=.]|new|get|put|bytes|at)(?![^\s()])/, "operator", /\($/],
  [/^[^\s();"]+/, "className", /^\(\w+\s+$/],
  [/^[^\s();"]+/, null],
]);

const wat = language(";;", [
  [/^(?:;;.*|\(;.*?;\))/, "comment"],
  STRING,
  [/^\$(?:"(?:[^"\\]|\\.)*"|[^\s()]+)/, "className"],
  NUMBER,
  [/^(?:[if]\d+|v128|\w+ref)(?![^\s()])/, "typeName"],
  [/^(?:block|loop|if|else|end|try_table)\b/, "keyword"],
  [/^[a-z][\w.]*/, "operator", /^\s*$/],
  [/^@?[a-z][\w.]*/, "keyword"],
]);

export const HIGHLIGHTERS = { mirl: ir, llvm: ir, toy, wat };
