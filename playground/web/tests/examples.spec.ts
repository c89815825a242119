// Each example compiles and runs, and the page gives what the `mirl` program does.

import { exampleText, mirl, repositoryFile } from "./support/mirl";
import { expect, type Playground, test } from "./support/playground";

const LEVELS = ["-O0", "-O2", "-Os"];
const OUTCOMES = {
  "Irreducible gotos": "Returned 1 ",
  "A struct through the ABI": "Returned 56 ",
  Exceptions: "Returned 7 ",
  "GC types": "Returned 5050 ",
  "A timing leak": "Returned 1 ",
  "Hello, WASI": "Exited with code 0 ",
  "LLVM IR: Collatz": "Returned 111 ",
  "Toy: closures": "Returned 6765 ",
};

/** The download and the WAT are those of the command that the page shows. */
async function compareWithProgram(playground: Playground, input: string | Buffer): Promise<void> {
  const command = (await playground.page.locator("#command").innerText()).replace("mirl emit FILE", "emit -");
  expect((await playground.download()).equals(mirl(`${command} -o -`, input)), command).toBe(true);
  // The program prints no object as text.
  if (command.includes(" -c")) return;
  expect(await playground.read("WAT")).toBe(mirl(`${command} --wat`, input).toString());
}

test("each example runs at each level", async ({ playground, page }) => {
  await expect(page.locator("optgroup[label=Examples] option")).toHaveText(Object.keys(OUTCOMES));
  for (const [title, outcome] of Object.entries(OUTCOMES)) {
    await playground.choose(title);
    for (const level of LEVELS) {
      await playground.setLevel(level);
      await playground.run();
      await expect(playground.outcome, `${title} at ${level}`).toContainText(outcome);
    }
    await expect(playground.problems).toHaveCount(title.includes("leak") ? 1 : 0);
  }
});

test("each example is compiled as by mirl emit, and can be drawn", async ({ playground, page }) => {
  for (const [position, title] of Object.keys(OUTCOMES).entries()) {
    await playground.choose(title);
    await playground.setLevel(LEVELS[position % LEVELS.length] ?? "");
    await playground.show("WAT");
    if (!title.startsWith("Toy")) await compareWithProgram(playground, await playground.read("Input"));
    await playground.show("Graph");
    await expect(page.locator("#graph figcaption")).toHaveText(["Control flow", "Region tree"]);
    await expect(page.locator("#graph-note")).toBeEmpty();
  }
});

test("bitcode and modules are compiled as by mirl emit", async ({ playground, page }) => {
  const bitcode = repositoryFile("crates/mirl-llvm/tests/bitcode/zig.bc");
  await playground.drop("zig.bc", bitcode);
  await compareWithProgram(playground, bitcode);
  await page.getByLabel("Object").check();
  await playground.settle();
  await expect(page.locator("#command")).toHaveText("mirl emit FILE -O2 -c");
  await compareWithProgram(playground, bitcode);

  const module = mirl("emit - -o -", exampleText("collatz.ll"));
  await playground.drop("collatz.wasm", module);
  await playground.setLevel("-Os");
  await compareWithProgram(playground, module);
  await playground.press("Edit as mirl text");
  expect(await playground.read("Input")).toBe(mirl("fmt -", module).toString());
  await playground.run("27");
  await expect(playground.outcome).toContainText("Returned 111 ");
});

test("names are demangled as by mirl emit", async ({ playground, page }) => {
  const text = "define i32 @_Z4areaii(i32 %a, i32 %b) {\n  ret i32 %a\n}\n";
  await playground.write(text);
  await compareWithProgram(playground, text);
  const translated = mirl("fmt -", text).toString();
  await playground.write(translated);
  await compareWithProgram(playground, translated);
  await playground.show("Sizes");
  await expect(page.getByRole("cell").first()).toHaveText("area(int, int)");
});

test("what clang makes of a C program is shown, though it is hidden and needs a library", async ({
  playground,
  page,
}) => {
  const text = `target triple = "wasm32-unknown-wasip1"
@stdout = external global ptr
declare i32 @fflush(ptr)
define hidden i32 @__main_argc_argv(i32 %count, ptr %words) {
  %stream = load ptr, ptr @stdout
  %code = call i32 @fflush(ptr %stream)
  ret i32 %code
}`;
  await playground.write(text);
  await expect(page.locator("#command")).toHaveText("mirl emit FILE -O2 --export-all --allow-undefined");
  await compareWithProgram(playground, text);
  await page.locator("#editor .cm-line", { hasText: "call i32 @fflush" }).click();
  await expect(page.locator("#wat .lit", { hasText: "call $fflush" })).toBeVisible();
  await playground.run();
  await expect(playground.outcome).toContainText("The playground has no C library");
});
