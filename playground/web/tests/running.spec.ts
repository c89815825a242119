// Programs that misbehave, and a compiler that does.

import type { Page, Route, Worker } from "@playwright/test";
import { exampleText } from "./support/mirl";
import { expect, test } from "./support/playground";

const HELLO = exampleText("hello.mirl");

test("an endless loop is stopped, and the page works meanwhile", async ({ playground, page }) => {
  await playground.choose("LLVM IR: Collatz");
  await playground.run("0");
  await playground.show("Sizes");
  await expect(playground.outcome).toHaveText("Running…");
  await expect.poll(() => page.workers().length).toBe(2);
  await playground.press("Stop");
  await expect(playground.outcome).toHaveText("Stopped");
  await expect.poll(() => page.workers().length).toBe(1);
  await playground.run("6");
  await expect(playground.outcome).toContainText("Returned 8 ");
});

test("a flood of output is cut", async ({ playground, page }) => {
  for (const length of [1, 14]) {
    await playground.write(
      HELLO.replace("entry:", "entry:\n  br again\nagain:")
        .replace("  ret", "  br again")
        .replace("i32 14", `i32 ${length}`),
    );
    await playground.run();
    await expect(page.locator("#printed")).toContainText("The rest is not shown");
    await playground.press("Stop");
    expect((await page.locator("#printed").innerText()).length).toBeLessThan(132_000);
  }
});

test("a WASI program has arguments, input and an exit code", async ({ playground, page }) => {
  await playground.write(`mirl 1
target "wasm32-wasip1"
import func @args_sizes_get(ptr, ptr) -> i32
import func @fd_read(i32, ptr, i32, ptr) -> i32
import func @fd_write(i32, ptr, i32, ptr) -> i32
import func @proc_exit(i32)
data @text = [zeros 8]
data @list align 4 = [@text, i32 4]
export func @_start() {
  %count = slot i32
  %size = slot i32
  call @fd_read(0, @list, 1, %count)
  call @fd_write(2, @list, 1, %count)
  call @args_sizes_get(%count, %size)
  %code = load i32 %size
  call @proc_exit(%code)
  ret
}`);
  await page.getByText("Standard input").click();
  await page.getByRole("textbox", { name: "Standard input" }).fill("éte!");
  await playground.run('"é é" x');
  await expect(playground.outcome).toHaveText(
    `Exited with code ${Buffer.byteLength("module.wasm\0é é\0x\0")}`,
  );
  await expect(page.locator("#printed")).toHaveText("éte");
});

test("each way of failing is named", async ({ playground }) => {
  const calling = (triple: string) =>
    `target triple = "${triple}"\ndeclare i32 @puts(ptr)\ndefine void @f() {\n  call i32 @puts(ptr null)\n  ret void\n}`;
  const divide = "(fn divide ((a int) (b int)) int (/ a b))";
  for (const [text, words, outcome] of [
    [divide, "1 0", "Trapped: divide by zero"],
    [divide, "1", "divide takes 2 arguments, not 1"],
    [divide, "1 4294967296", "“4294967296” is no value of the type i32"],
    ["(fn f () int (throw 1))", "", "uncaught exception"],
    ["(local f () int 1)", "", "exports no function"],
    ["(fn", "", "the input has errors"],
    [calling("wasm32-unknown-wasip1"), "", /nothing defines `puts`.*no C library/],
    [calling("wasm32-unknown-unknown"), "", /imports env.puts.*no C library/],
  ] as const) {
    await playground.write(text);
    await playground.run(words);
    await expect(playground.outcome).toContainText(outcome);
  }
});

function compilerWorker(page: Page): Worker {
  const [worker] = page.workers();
  if (!worker) throw new Error("the compiler has no worker");
  return worker;
}

test("the page recovers from a trap of the compiler", async ({ playground, page }) => {
  // The compiler panics at settings that are no JSON.
  await compilerWorker(page).evaluate(() => {
    const { stringify } = JSON;
    JSON.stringify = () => ((JSON.stringify = stringify), "no JSON");
  });
  await playground.setLevel("-O0");
  await expect(playground.problems).toContainText([/The compiler crashed.*the page sends settings/s]);
  await playground.setLevel("-Os");
  await expect(playground.problems).toHaveCount(0);
  await playground.run();
  await expect(playground.outcome).toContainText("Returned 1 ");
});

test("the next edit replaces a compilation that does not end", async ({ playground, page }) => {
  await compilerWorker(page).evaluate(() => {
    JSON.stringify = () => {
      for (;;);
    };
  });
  await page.getByRole("radio", { name: "-O0" }).check();
  await expect(page.locator("#status")).toHaveText("Compiling…");
  await playground.write("(fn f () int 77)");
  expect(await playground.read("WAT")).toContain("i32.const 77");
});

test("only another language fetches the larger module, and a slow fetch shows nothing outdated", async ({
  playground,
  page,
}) => {
  const fetched = () =>
    page.evaluate(() =>
      performance
        .getEntriesByType("resource")
        .map(({ name }) => /\w+(?=_compiler)/.exec(name)?.[0])
        .filter(Boolean),
    );
  await playground.choose("GC types");
  expect(await fetched()).toEqual(["core"]);

  const held = new Promise<Route>((resolve) => void page.route("**/full_compiler*", resolve));
  await page.locator("#documents").selectOption("Toy: closures");
  const route = await held;
  await playground.choose("Exceptions");
  await route.continue();
  await expect.poll(fetched).toEqual(["core", "full"]);
  await playground.run();
  await expect(playground.outcome).toContainText("Returned 7 ");
});
