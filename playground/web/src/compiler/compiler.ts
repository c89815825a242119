// Keeps a compilation of the open document, and the view that its tab shows, up to date.

import { LatestWorker } from "../latest-worker";
import type { State } from "../state/state";
import type { Store } from "../state/store";
import { messageOf } from "../words";
import { editionFor, moduleOf } from "./modules";
import type { Job, Query, Reply, Settings } from "./protocol";

type Request = Omit<Job, "compiler">;

interface Listener {
  start?(): void;
  /** Gets a reply only while it is that of the open document. */
  finish(reply: Reply): void;
}

export class Compiler {
  private readonly listeners: Listener[] = [];
  private readonly worker = new LatestWorker<Reply>({
    start: () => new Worker(new URL("./worker.ts", import.meta.url), { type: "module" }),
    finish: (reply) => this.finish(this.submitted, reply),
    fail: (message) => this.finish(this.submitted, { failure: `The compiler's worker failed: ${message}` }),
  });
  private job: Request | undefined;
  /** The last job that the worker got. A later one may still wait for its module. */
  private submitted: Request | undefined;
  private reply: Reply | undefined;
  private waiters: ((reply: Reply) => void)[] = [];
  private started = 0;

  constructor(store: Store) {
    store.subscribe((state) => this.follow(state));
  }

  subscribe(listener: Listener): void {
    this.listeners.push(listener);
  }

  /** The reply for the document as it is, once there is one. */
  async settled(): Promise<Reply> {
    return this.reply ?? new Promise((resolve) => this.waiters.push(resolve));
  }

  private follow(state: State): void {
    const [input, settings, query] = [state.binary ?? state.text, settingsOf(state), queryOf(state)];
    const isCompiled = input === this.job?.input && isSame(settings, this.job.settings);
    if (isCompiled && isSame(query, this.job?.query)) return;

    const revision = (this.job?.revision ?? 0) + (isCompiled ? 0 : 1);
    const job = { edition: editionFor(state), revision, input, settings, query };
    [this.job, this.reply, this.started] = [job, undefined, performance.now()];
    for (const listener of this.listeners) listener.start?.();
    moduleOf(job.edition).then(
      (compiler) => {
        if (job !== this.job) return;
        this.submitted = job;
        this.worker.submit({ compiler, ...job } satisfies Job);
      },
      (error: unknown) => this.finish(job, { failure: `The compiler did not load: ${messageOf(error)}` }),
    );
  }

  private finish(job: Request | undefined, reply: Reply): void {
    if (job !== this.job) return;
    this.reply = reply;
    for (const listener of this.listeners) listener.finish(reply);
    for (const waiter of this.waiters.splice(0)) waiter(reply);
    // For the browser's profiler, and for the benchmark.
    performance.clearMeasures("recompile");
    performance.measure("recompile", {
      start: this.started,
      detail: "build" in reply && reply.build.milliseconds,
    });
  }
}

function settingsOf({ binary, language, level, object, allowLeaks }: State): Settings {
  return { language: binary ? "binary" : language, level, object, allowLeaks };
}

function queryOf(state: State): Query | undefined {
  switch (state.tab) {
    case "wat":
      return { view: "wat" };
    case "ir":
      return { view: "ir", step: state.step };
    case "graph":
      return { view: "graph", function: state.drawn, optimised: state.drawnOptimised };
    case "sizes":
    case "verdict":
      return undefined;
  }
}

function isSame<T>(a: T, b: T): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
