// What the page shows of an input.

import { exampleText, mirl } from "./support/mirl";
import { expect, test } from "./support/playground";

test("a line lights up its WAT in each language, and the other way round", async ({ playground, page }) => {
  for (const [title, line, instruction] of [
    ["Exceptions", "%square = mul %x, %x", "i32.mul"],
    ["LLVM IR: Collatz", "%thrice = mul i64", "i64.mul"],
    ["Toy: closures", "(if (< times 1)", "i32.lt_s"],
  ] as const) {
    await playground.choose(title);
    await playground.setLevel("-O0");
    await playground.input.focus();
    await page.locator("#editor .cm-line", { hasText: line }).click();
    const lit = page.locator("#wat .lit", { hasText: instruction });
    await expect(lit).toBeInViewport();
    expect(await page.locator("#wat .lit").count()).toBeLessThan(12);

    await page.keyboard.press("ControlOrMeta+Home");
    await expect(page.locator(".lit")).toHaveCount(0);
    await page.locator("#wat .cm-line", { hasText: instruction }).first().click();
    await expect(page.locator("#editor .lit")).toContainText(line);
  }
});

test("an error is marked in place, after any characters", async ({ playground, page }) => {
  for (const [text, place] of [
    ['; é😀\nmirl 1\nfunc @"é😀"() { wrong }', "3:16"],
    ['; é😀\ndefine void @"é😀"() { wrong }', "2:23"],
    ["; é😀\n(fn é😀 () int wrong)", "2:15"],
  ] as const) {
    await playground.write(text);
    await expect(page.locator(".cm-lintRange-error")).toHaveText("wrong");
    await expect(playground.problems).toContainText([`error at ${place}`]);
    await expect(page.getByRole("button", { name: "Download" })).toBeDisabled();
  }
  await playground.problems.getByRole("button").click();
  await page.keyboard.press("Shift+End");
  await page.keyboard.type("7)");
  await expect(playground.problems).toHaveCount(0);
  expect(await playground.read("WAT")).toContain("i32.const 7");
});

test("the IR is shown after each step", async ({ playground, page }) => {
  await playground.choose("LLVM IR: Collatz");
  await playground.show("IR");
  async function after(step: string): Promise<string> {
    await page.locator("#step").selectOption(step);
    await playground.settle();
    return playground.read("IR");
  }
  expect(await after("input")).toBe(mirl("fmt -", exampleText("collatz.ll")).toString());
  expect(await after("optimised")).toBe(mirl("opt -", exampleText("collatz.ll")).toString());
  expect(await after("legalise")).toMatch(/^; after legalise\n/);
  const promoted = await after("promote");
  expect(promoted).toMatch(/^; after promote\n/);
  expect(promoted).not.toContain("load");
  await playground.setLevel("-O0");
  await expect(page.locator("#ir-note")).toContainText("no pass runs at -O0");
});

test("the pictures follow the function that is chosen", async ({ playground, page }) => {
  await playground.show("Graph");
  await expect(page.getByRole("group", { name: "Control flow" }).locator(".block")).toHaveCount(4);
  await expect(page.getByRole("group", { name: "Region tree" })).toContainText("(dispatched)");
  await playground.choose("Exceptions");
  await playground.show("Graph");
  await expect(page.locator(".edge.catch")).toHaveCount(1);
  await page.locator("#drawn").selectOption("checked_square");
  await expect(page.locator("#graph")).toContainText("throw @negative");
});

test("the sizes are by function, the largest first", async ({ playground, page }) => {
  await playground.choose("A struct through the ABI");
  await playground.show("Sizes");
  await expect(page.locator("#sizes td:first-child")).toHaveText(["area", "doubled", "padded"]);
  const { length } = await playground.download();
  await expect(page.locator("#status")).toHaveText(new RegExp(`^Compiled to ${length} bytes in .* m?s$`));
});

test("a leak is shown, refused, and can be mended", async ({ playground, page }) => {
  await playground.choose("A timing leak");
  await expect(page.locator("#verdict")).toContainText("a branch depends on a secret");
  await page.getByLabel("Compile in spite of leaks").uncheck();
  await expect(page.locator(".cm-lintRange-error")).toHaveText("br_if");
  await expect(page.locator("#status")).toHaveText("Not compiled");
  await playground.write(exampleText("leak.mirl").replace(/br_if .* ; the leak/, "br next"));
  await expect(page.locator("#verdict-badge")).toHaveText("Constant time: clean");
});

test("hostile names stay text", async ({ playground, page }) => {
  const name = "</text><img src=x onerror=alert(1)>&lt;'é";
  const hello = exampleText("hello.mirl")
    .replace("Hello, world!\\n", name)
    .replace("i32 14", `i32 ${Buffer.byteLength(name)}`);
  await playground.drop(
    `${name}.mirl`,
    Buffer.from(`${hello}export func @"${name}"() {\n"${name}":\n  br "x${name}"\n"x${name}":\n  ret\n}\n`),
  );
  await expect(page.locator("#wat")).toContainText("<img src=x onerror=alert(1)>");
  await expect(page.locator("#entry")).toContainText(name);
  await playground.run();
  await expect(page.locator("#printed")).toHaveText(name);
  await playground.show("Sizes");
  await expect(page.locator("#sizes")).toContainText(name);
  await playground.show("Graph");
  await page.locator("#drawn").selectOption(name);
  await expect(page.locator("#graph")).toContainText(name);
  await playground.write(`mirl 1\nfunc @f() {\n  call @"${name}"()\n  ret\n}`);
  await expect(playground.problems).toContainText([name]);
  await expect(page.locator("img")).toHaveCount(1);
});
