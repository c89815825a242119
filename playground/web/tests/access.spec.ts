// The page by keyboard, in the dark, on a phone, and under its policy.

import { expect, HOME, test } from "./support/playground";

test("the keyboard reaches every control, and nothing traps it", async ({ playground, page }) => {
  const reached: string[] = [];
  while (reached.at(-1) !== "console" && reached.length < 30) {
    await page.keyboard.press("Tab");
    reached.push(await page.evaluate(() => document.activeElement?.id || "level"));
  }
  expect(reached.join(" ")).toBe(
    "documents open share download language level object editor tab-wat wat entry arguments run console",
  );

  await page.getByRole("tab", { name: "WAT" }).focus();
  await page.keyboard.press("ArrowLeft");
  await expect(page.getByRole("tab", { name: "Constant time", selected: true })).toBeFocused();
  await playground.input.focus();
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(playground.outcome).toContainText("Returned 1 ");
});

test("the colours follow the system", async ({ playground, page }) => {
  await expect(playground.input).toHaveCSS("color", "rgb(33, 31, 48)");
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(playground.input).toHaveCSS("color", "rgb(229, 228, 240)");
});

test("every view fits the width of a phone", async ({ playground, page }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await playground.choose("A timing leak");
  for (const tab of ["WAT", "IR", "Graph", "Sizes", "Constant time"]) {
    await playground.show(tab);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), tab).toBe(360);
  }
  await playground.run();
  await expect(playground.outcome).toContainText("Returned 1 ");
});

test("the page's policy refuses inline scripts and other origins", async ({ context }) => {
  const page = await context.newPage();
  await page.goto(HOME);
  const blocked = await page.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener("securitypolicyviolation", (event) => resolve(event.blockedURI));
        document.body.append(Object.assign(document.createElement("script"), { textContent: "1" }));
      }),
  );
  expect(blocked).toBe("inline");
  const policy = await page.locator("meta[http-equiv]").getAttribute("content");
  const sources = policy?.split("; ").flatMap((directive) => directive.split(" ").slice(1));
  expect(new Set(sources)).toEqual(new Set(["'none'", "'self'", "'wasm-unsafe-eval'"]));
  expect(policy).toContain("default-src 'none'");
});
