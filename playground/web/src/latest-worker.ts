// A worker for jobs of which only the latest counts.

/** How long an outdated job may delay the latest. Then its worker is replaced. */
const PATIENCE_MS = 1000;

export interface Client<Result> {
  start(): Worker;
  /** Gets the result of the latest job, and of no other. */
  finish(result: Result): void;
  fail(message: string): void;
}

export class LatestWorker<Result> {
  private worker: Worker | undefined;
  private isBusy = false;
  private waiting: { job: unknown; timer: number } | undefined;

  constructor(private readonly client: Client<Result>) {}

  submit(job: unknown): void {
    if (this.isBusy) {
      const timer =
        this.waiting?.timer ??
        window.setTimeout(() => {
          this.discardWorker();
          this.takeNext();
        }, PATIENCE_MS);
      this.waiting = { job, timer };
    } else {
      this.isBusy = true;
      (this.worker ??= this.start()).postMessage(job);
    }
  }

  private start(): Worker {
    const worker = this.client.start();
    worker.onmessage = ({ data }: MessageEvent<Result>) => {
      if (!this.takeNext()) this.client.finish(data);
    };
    worker.onerror = (event) => {
      this.discardWorker();
      if (!this.takeNext()) this.client.fail(event.message || "its script did not load");
    };
    return worker;
  }

  private discardWorker(): void {
    this.worker?.terminate();
    this.worker = undefined;
  }

  /** Starts the job that waits, and says whether there was one. */
  private takeNext(): boolean {
    const next = this.waiting;
    this.isBusy = false;
    this.waiting = undefined;
    if (!next) return false;
    clearTimeout(next.timer);
    this.submit(next.job);
    return true;
  }
}
