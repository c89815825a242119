// Writes the picture of the manual, and others to look at in `test-results`.

import { expect, test } from "./support/playground";

const SCREENS = { desktop: { width: 1280, height: 720 }, phone: { width: 375, height: 740 } };
const VIEWS = {
  WAT: "Irreducible gotos",
  IR: "LLVM IR: Collatz",
  Graph: "Exceptions",
  Sizes: "Toy: closures",
  "Constant time": "A timing leak",
};

test("the picture of the manual", async ({ playground, page }) => {
  await page.setViewportSize(SCREENS.desktop);
  await playground.choose("Exceptions");
  await playground.run();
  await expect(playground.outcome).toContainText("Returned");
  await page.locator("#editor .cm-line", { hasText: "throw @negative" }).click();
  await page.screenshot({ path: "../../docs/playground.png" });
});

test("each view, on each screen", async ({ playground, page }) => {
  for (const [view, example] of Object.entries(VIEWS)) {
    await playground.choose(example);
    await playground.show(view);
    if (view === "Graph") await page.locator("#graph svg").first().waitFor();
    for (const [screen, size] of Object.entries(SCREENS)) {
      for (const colorScheme of ["light", "dark"] as const) {
        await page.setViewportSize(size);
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: `test-results/${view}-${screen}-${colorScheme}.png`, fullPage: true });
      }
    }
  }
});
