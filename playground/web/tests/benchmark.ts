// Measures the compiler's modules, and how soon the page shows the result of a key. It asserts no speed.

import { readFileSync, writeFileSync } from "node:fs";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { test } from "./support/playground";

const EDITS = 21;

function median(figures: number[]): number {
  return figures.toSorted((a, b) => a - b)[figures.length >> 1] ?? NaN;
}

function sizes(label: string, file: string): string {
  const module = readFileSync(`generated/${file}`);
  const forms = [module, gzipSync(module), brotliCompressSync(module)];
  return `| ${label} | ${forms.map(({ length }) => length.toLocaleString("en")).join(" | ")} |`;
}

test("benchmark", async ({ playground, page, browser }) => {
  const lines = [
    "| Module | Bytes | gzip -6 | brotli -11 |",
    "|---|--:|--:|--:|",
    sizes("The compiler, for mirl text", "core_compiler.wasm"),
    sizes("With the other front ends, fetched on demand", "full_compiler.wasm"),
    "",
    `Milliseconds over ${EDITS} edits at \`-O2\`, in Chromium ${browser.version()}:`,
    "",
    "| Example | Compiler, median | From the edit to its WAT, median | Slowest |",
    "|---|--:|--:|--:|",
  ];
  for (const title of await page.locator("optgroup[label=Examples] option").allInnerTexts()) {
    await playground.choose(title);
    await playground.show("WAT");
    await playground.input.focus();
    const [compiler, whole]: [number[], number[]] = [[], []];
    while (whole.length < EDITS) {
      await page.keyboard.press("Enter");
      await playground.settle();
      const times = await page.evaluate(() => {
        const measure = performance.getEntriesByName("recompile")[0] as PerformanceMeasure;
        return { compiler: measure.detail as number, whole: measure.duration };
      });
      compiler.push(times.compiler);
      whole.push(times.whole);
    }
    const figures = [median(compiler), median(whole), Math.max(...whole)];
    lines.push(`| ${title} | ${figures.map((it) => it.toFixed(1)).join(" | ")} |`);
  }
  writeFileSync("test-results/benchmark.md", `${lines.join("\n")}\n`);
});
