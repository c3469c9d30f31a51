// Talking to the server. Decisions leave one at a time, in the order in which they were made.

const RETRY_MS = 1000;

class Refusal extends Error {}

export async function call(path, options) {
  const response = await fetch(path, options);
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({}));
  throw new Refusal(typeof detail === "string" ? detail : `The server answered ${response.status}.`);
}

/** An entry has a `decision`. It gets `hasEffect` once it is saved and has changed something. */
export class Outbox {
  waiting = [];
  isOffline = false;
  #revision;
  #on;

  constructor(revision, on) {
    [this.#revision, this.#on] = [revision, on];
  }

  post(entry) {
    entry.key = crypto.randomUUID();
    if (this.waiting.push(entry) === 1) this.#drain();
  }

  async #drain() {
    while (this.waiting.length) {
      const [entry] = this.waiting;
      const outcome = this.#on.isMoot(entry) ? {} : await this.#deliver(entry);
      this.waiting.shift();
      this.#on.settled(entry, outcome);
    }
  }

  async #deliver(entry) {
    const body = JSON.stringify({ key: entry.key, since: this.#revision, decision: entry.decision });
    for (;;) {
      try {
        const reply = await call("decisions", { method: "POST", body });
        this.isOffline = false;
        this.#revision = reply.revision;
        entry.hasEffect = reply.touched.length > 0;
        return { reply };
      } catch (error) {
        this.isOffline = !(error instanceof Refusal);
        if (!this.isOffline) return { refusal: error.message };
        this.#on.stalled();
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
      }
    }
  }
}
