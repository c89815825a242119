// The page as a visitor handles it. Every test also fails on a request to another origin, or an error in the page.

import { readFile } from "node:fs/promises";
import { test as base, expect, type Locator, type Page } from "@playwright/test";

export const HOME = process.env.PLAYGROUND_URL ?? "";

export class Playground {
  readonly input: Locator;
  readonly problems: Locator;
  readonly notice: Locator;
  readonly outcome: Locator;

  constructor(readonly page: Page) {
    this.input = page.getByRole("textbox", { name: "Input", exact: true });
    this.problems = page.locator("#problems li");
    this.notice = page.getByRole("alert");
    this.outcome = page.locator("#outcome");
  }

  async visit(url = HOME): Promise<void> {
    await this.page.goto(url);
    await this.page.waitForFunction(() => !location.hash);
    await this.settle();
  }

  async reload(): Promise<void> {
    await this.page.reload();
    await this.settle();
  }

  /** Waits until the views are those of the input. */
  async settle(): Promise<void> {
    await this.page.locator("#output-card[aria-busy=false]").waitFor();
  }

  async press(button: string): Promise<void> {
    await this.page.getByRole("button", { name: button, exact: true }).click();
  }

  async choose(title: string): Promise<void> {
    await this.page.locator("#documents").selectOption({ label: title });
    await this.settle();
  }

  async show(tab: string): Promise<void> {
    await this.page.getByRole("tab", { name: tab }).click();
    await this.settle();
  }

  async setLevel(level: string): Promise<void> {
    await this.page.getByRole("radio", { name: level }).check();
    await this.settle();
  }

  /** Pastes over the whole input. */
  async write(text: string): Promise<void> {
    await this.input.focus();
    await this.page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.press("ControlOrMeta+v");
    await this.settle();
  }

  /** The whole text of an editor, which has elements only for the lines in sight. */
  async read(name: "Input" | "WAT" | "IR"): Promise<string> {
    await this.page.getByRole("textbox", { name, exact: true }).focus();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.press("ControlOrMeta+c");
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  /** Drops a file on the editor's card, and waits until it is open or refused. */
  async drop(name: string, bytes: Buffer): Promise<void> {
    const dataTransfer = await this.page.evaluateHandle(
      ({ name, base64 }) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(atob(base64), (it) => it.charCodeAt(0))], name));
        return transfer;
      },
      { name, base64: bytes.toString("base64") },
    );
    await this.page.locator("#editor .cm-content").dispatchEvent("drop", { dataTransfer });
    await this.page
      .locator("#documents option, #notice-text")
      .filter({ hasText: name })
      .first()
      .waitFor({ state: "attached" });
    await this.settle();
  }

  async run(words?: string): Promise<void> {
    if (words !== undefined) await this.page.getByLabel("Arguments").fill(words);
    await this.press("Run");
  }

  async download(): Promise<Buffer> {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.press("Download")]);
    return readFile(await download.path());
  }

  async share(): Promise<string> {
    await this.press("Share");
    await expect(this.notice).toContainText("copied");
    return this.page.evaluate(() => navigator.clipboard.readText());
  }
}

export const test = base.extend<{ playground: Playground }>({
  playground: async ({ context, page }, use) => {
    const faults: string[] = [];
    context.on("request", (request) => {
      if (!request.url().startsWith(HOME)) faults.push(`a request for ${request.url()}`);
    });
    context.on("weberror", (error) => faults.push(String(error.error())));
    // What the page's policy blocks shows here.
    context.on("console", (message) => {
      if (message.type() === "error") faults.push(message.text());
    });
    const playground = new Playground(page);
    await playground.visit();
    await use(playground);
    expect(faults).toEqual([]);
  },
});

export { expect };
