// The host's ticks, gathered as they happen, to compare the page's frames with.

import { setTimeout as sleep } from "node:timers/promises";

const TICK = 0.033333;

// A position travels in eighths of a unit.
const TOLERANCE = 0.25;

// Milliseconds for a tick to reach the page and be painted.
const ON_THE_WAY = 150;

// No link excuses a frame that is this many milliseconds old.
const STALE = 500;

export class Record {
  #ticks = new Map();
  #isRunning = true;
  latest;

  static async start(site) {
    const record = new Record();
    await record.#sample(site);
    record.stopped = record.#run(site);
    return record;
  }

  async #run(site) {
    while (this.#isRunning) await this.#sample(site).then(() => sleep(12));
  }

  async #sample(site) {
    this.latest = await (await fetch(new URL("standing.json", site))).json();
    if (!this.#ticks.has(this.latest.tick)) this.#ticks.set(this.latest.tick, { ...this.latest, seen: Date.now() });
  }

  stop() {
    this.#isRunning = false;
    return this.stopped;
  }

  ship(name) {
    return this.latest.ships.find((ship) => ship.name === name);
  }

  // Whether a frame has the host's ships at the frame's time. The player's own is ahead, so its place is left out.
  agreesWith(frame) {
    const tick = Math.floor(frame.time / TICK);
    const [before, after] = [this.#ticks.get(tick), this.#ticks.get(tick + 1)];
    if (!before || !after || before.ships.length !== frame.ships.length) return false;
    return frame.ships.every((drawn) => {
      const [from, to] = [before, after].map(({ ships }) => ships.find((ship) => ship.name === drawn.name));
      if (!from || !to) return false;
      const blend = (axis) => from[axis] + (to[axis] - from[axis]) * (frame.time / TICK - tick);
      const isInPlace = ["x", "y"].every((axis) => Math.abs(drawn[axis] - blend(axis)) <= TOLERANCE);
      return drawn.mine || (isInPlace && drawn.health === from.health && drawn.score === from.score);
    });
  }

  // Whether a frame has the host's state, from no longer ago than the delay that the link's jitter calls for.
  isFresh(frame) {
    if (!this.agreesWith(frame)) return false;
    const age = frame.painted - this.#ticks.get(Math.floor(frame.time / TICK)).seen;
    return age < Math.min(1000 * frame.delay + ON_THE_WAY, STALE);
  }
}
