// Starts and stops a program, and shows what it gives.

import { byId } from "../dom";
import type { Call, Message } from "./protocol";

export class Runner {
  private readonly box = byId("console", HTMLElement);
  private readonly printed = byId("printed", HTMLElement);
  private readonly outcome = byId("outcome", HTMLElement);
  private readonly stopButton = byId("stop", HTMLButtonElement);
  private worker: Worker | undefined;
  /** What is printed reaches the page once a frame. */
  private unshown = "";

  constructor() {
    this.stopButton.addEventListener("click", () => this.end("Stopped", "warning"));
  }

  start(call: Call): void {
    this.reset("Running…", "faint");
    this.stopButton.disabled = false;
    this.worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
    this.worker.onmessage = ({ data }: MessageEvent<Message>) => {
      if ("outcome" in data) {
        this.end(data.outcome, data.isFailure ? "error" : "good");
        return;
      }
      if (!this.unshown) requestAnimationFrame(() => this.show());
      this.unshown += data.printed;
    };
    this.worker.onerror = (event) =>
      this.end(`The worker failed: ${event.message || "its script did not load"}`, "error");
    this.worker.postMessage(call);
  }

  /** Stops any program, and leaves only this message. */
  reset(message: string, tone: string): void {
    this.printed.textContent = this.unshown = "";
    this.end(message, tone);
  }

  private end(message: string, tone: string): void {
    this.worker?.terminate();
    this.worker = undefined;
    // A button that is disabled would lose the keyboard's place.
    if (document.activeElement === this.stopButton) byId("run", HTMLButtonElement).focus();
    this.stopButton.disabled = true;
    this.outcome.textContent = message;
    this.outcome.className = tone;
    this.show();
  }

  private show(): void {
    if (this.unshown) this.printed.append(this.unshown);
    this.unshown = "";
    this.box.scrollTop = this.box.scrollHeight;
  }
}
