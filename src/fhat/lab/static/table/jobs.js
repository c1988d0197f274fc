// Following a job that the server runs: its progress, its Stop button, and how it ends.

import { ask } from "../common.js";

export class Runner {
  #run = null;
  #requests = Promise.resolve();

  /** `bar` is made by the template's macro `working`. */
  constructor(bar) {
    this.bar = bar;
    this.button = bar.querySelector("button");
  }

  /** Shows a step of the work. With no `doing`, the bar goes. */
  show({ doing = "", done, steps, still = false } = {}) {
    const [status, progress] = this.bar.children;
    this.bar.hidden = !doing;
    progress.hidden = this.button.hidden = still;
    if (status.textContent !== doing) status.textContent = doing;
    if (steps) progress.value = done / steps;
    else progress.removeAttribute("value");
  }

  showStopped() {
    this.show({ doing: "Stopped.", still: true });
  }

  /** Starts and stops reach the server in order. Otherwise a late stop could end the run that came after it. */
  #inTurn(request) {
    const reply = this.#requests.then(request);
    this.#requests = reply.catch(() => {});
    return reply;
  }

  cancel() {
    const run = this.#run;
    this.#run = null;
    this.show();
    if (run) this.#inTurn(async () => ask(`/api/jobs/${(await run.started).job}`, { method: "DELETE" })).catch(() => {});
  }

  /**
   * Posts to `address`, and gives the job's last status: finished, or stopped from another tab.
   * It gives null if the job was cancelled, or if the same one is already being followed.
   */
  async run(address) {
    if (this.#run?.address === address) return null;
    this.cancel();
    const run = (this.#run = { address, started: this.#inTurn(() => ask(address, { method: "POST" })) });
    this.show({ doing: "Starting" });
    try {
      const started = await run.started;
      while (run === this.#run) {
        const status = await ask(`/api/jobs/${started.job}`);
        if (run !== this.#run) break;
        if (status.stage === "failed") throw new Error(status.error);
        if (status.stage !== "running") return { ...started, ...status };
        this.show(status);
        await new Promise((resume) => setTimeout(resume, 150));
      }
    } catch (error) {
      if (run === this.#run) throw error;
    } finally {
      if (run === this.#run) {
        this.#run = null;
        this.show();
      }
    }
    return null;
  }
}
