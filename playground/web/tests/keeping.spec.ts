// Links, reloads and files: nothing is lost, and what is refused is named.

import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import { exampleText, mirl } from "./support/mirl";
import { expect, HOME, Playground, test } from "./support/playground";

const MINE = "; mine, é😀\n(fn f ((x int)) int x)\n(fn g ((x int)) int (+ x 1))";

function linkTo(contents: string | Buffer): string {
  return `${HOME}#1.${deflateSync(contents).toString("base64url")}`;
}

test("a link and a reload restore the whole page, and run nothing", async ({ playground, page, browser }) => {
  await playground.write(MINE);
  await playground.setLevel("-Os");
  await playground.show("IR");
  await page.locator("#step").selectOption("legalise");
  await page.locator("#entry").selectOption("g");
  await playground.run("41");
  const link = await playground.share();

  const stranger = new Playground(await browser.newPage());
  await stranger.visit(link);
  await playground.reload();
  for (const visitor of [stranger, playground]) {
    expect(await visitor.read("Input")).toBe(MINE);
    await expect(visitor.page.getByRole("radio", { name: "-Os" })).toBeChecked();
    await expect(visitor.page.locator("#ir")).toContainText("after legalise");
    await expect(visitor.outcome).toContainText("Press Run");
    await visitor.run();
    await expect(visitor.outcome).toContainText("Returned 42 ");
  }
  await stranger.page.close();
});

test("the last key before a reload is kept, in a link's document too", async ({ playground, page }) => {
  await playground.visit(linkTo(`${JSON.stringify({ text: "mirl 1\n" })}\n`));
  await playground.input.focus();
  await page.keyboard.type(";x");
  await playground.reload();
  expect(await playground.read("Input")).toBe(";xmirl 1\n");
});

test("no example and no link replaces the visitor's work", async ({ playground, page, context }) => {
  await playground.write(MINE);
  await playground.choose("GC types");
  await playground.choose("Exceptions");
  await playground.visit(linkTo(`${JSON.stringify({ title: "Theirs", text: "mirl 1" })}\n`));
  await playground.write("mirl 1 ; changed");
  await playground.reload();

  const later = new Playground(await context.newPage());
  await page.close();
  await later.visit();
  expect(await later.read("Input")).toBe("mirl 1 ; changed");
  later.page.once("dialog", (dialog) => void dialog.accept());
  await later.press("Delete");
  const works = later.page.locator("optgroup[label='Your work'] option");
  await expect(works).toHaveCount(1);
  await later.choose(await works.innerText());
  expect(await later.read("Input")).toBe(MINE);
});

test("work that cannot be saved is not dropped unasked", async ({ playground, page }) => {
  await page.evaluate(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await playground.write(MINE);
  await expect(playground.notice).toContainText("This is not saved");
  page.once("dialog", (dialog) => void dialog.dismiss());
  await playground.choose("GC types");
  expect(await playground.read("Input")).toBe(MINE);
});

test("a bad link gives a message, and changes nothing", async ({ playground }) => {
  await playground.write(MINE);
  const link = await playground.share();
  for (const [bad, reason] of [
    [link.slice(0, -9), "damaged"],
    [`${HOME}#1.%%%`, "damaged"],
    [linkTo('{"level":"O9"}\n'), "damaged"],
    [`${HOME}#2.AAAA`, "not of this version"],
    [linkTo(Buffer.alloc(64 << 20)), "more than 8 MiB"],
  ] as const) {
    await playground.press("Close");
    await playground.visit(bad);
    await expect(playground.notice).toContainText(reason);
  }
  expect(await playground.read("Input")).toBe(MINE);
});

test("a binary file survives a reload, and goes into a link", async ({ playground, page }) => {
  await playground.drop("collatz.wasm", mirl("emit - -o -", exampleText("collatz.ll")));
  await playground.reload();
  const link = await playground.share();
  await playground.choose("GC types");
  await playground.visit(link);
  await expect(page.locator("#binary")).toContainText("collatz.wasm");
  await playground.run("27");
  await expect(playground.outcome).toContainText("Returned 111 ");
});

test("text is the same however it was saved", async ({ playground, page }) => {
  const marked = `\ufeff${MINE.replaceAll("\n", "\r\n")}`;
  const files = [
    Buffer.from(marked),
    Buffer.from(marked, "utf16le"),
    Buffer.from(marked, "utf16le").swap16(),
  ];
  for (const [position, bytes] of files.entries()) {
    await playground.drop(`${position}.txt`, bytes);
    expect(await playground.read("Input")).toBe(MINE);
    await expect(playground.problems).toHaveCount(0);
  }
  await page.locator("#file").setInputFiles({
    name: "picked",
    mimeType: "text/plain",
    buffer: Buffer.from(exampleText("collatz.ll")),
  });
  await expect(page.getByLabel("Language")).toHaveValue("llvm");
});

test("what is too large, or no input at all, is refused by name", async ({ playground }) => {
  await playground.drop("photo.png", Buffer.from("\x89PNG", "latin1"));
  await expect(playground.notice).toContainText("it is not LLVM bitcode, WebAssembly, or text");
  await playground.drop("huge.ll", Buffer.alloc((2 << 20) + 1, " "));
  await expect(playground.notice).toContainText("the limit is 2 MiB");
  const noise = createHash("shake128", { outputLength: 800_000 }).digest();
  await playground.drop("noise.wasm", Buffer.concat([Buffer.from("\0asm"), noise]));
  await expect(playground.problems).toContainText(["at byte 0x"]);
  await playground.press("Share");
  await expect(playground.notice).toContainText("the limit is 1,000,000 characters");
});
