// One player's visit to the arena, among native bots. Each test goes on where the one before it stopped.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, afterEach, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, gzipSync } from "node:zlib";

import { launchBrowser, openTab, startServer, until } from "./harness.js";
import { Record } from "./record.js";

const NAME = "Page";
const BOTS = 5;

// The host's, in milliseconds.
const TIMEOUT = 10_000;

let browser, server, host, tab, exceptions;

before(async () => {
  server = await startServer("netblob-arena-serve", "--bots", String(BOTS), "--seconds", "900");
  host = await Record.start(server.url);
  browser = await launchBrowser();
  [tab, exceptions] = await openTab(browser);
  await tab.evaluateOnNewDocument(keepFrames);
});

afterEach(() => assert.deepEqual(exceptions, []));

after(async () => {
  await host?.stop();
  server?.stop();
  await browser?.close();
});

// Runs in the page. It keeps a report of each recent frame.
function keepFrames() {
  globalThis.kept = [];
  addEventListener("visibilitychange", () => (globalThis.shownAt = Date.now()));
  requestAnimationFrame(function keep() {
    requestAnimationFrame(keep);
    const report = globalThis.arena?.report();
    if (report) kept.push({ ...JSON.parse(JSON.stringify(report)), painted: Date.now() });
    kept.splice(0, kept.length - 600);
  });
}

const takeFrames = () => tab.evaluate(() => kept.splice(0));
const mine = (frame) => frame.ships.find((ship) => ship.mine);
const notice = (page) => page.$eval("[role=alert]", (element) => element.textContent);

// Returns the first frame from now on that passes.
async function frameWhere(what, passes) {
  await takeFrames();
  return until(what, async () => (await takeFrames()).find(passes));
}

async function join(url = new URL(`?name=${NAME}`, server.url)) {
  await (url ? tab.goto(url) : tab.reload());
  return frameWhere("the page has its ship", (frame) => frame.joins > 0 && mine(frame));
}

async function assertAgreement() {
  await takeFrames();
  const frames = [];
  await until("30 frames are the host's own state", async () => {
    frames.push(...(await takeFrames()));
    return frames.filter((frame) => mine(frame) && host.agreesWith(frame)).length >= 30;
  });
}

async function holding(keys, action) {
  for (const key of keys) await tab.keyboard.down(key);
  const outcome = await action();
  for (const key of keys) await tab.keyboard.up(key);
  return outcome;
}

// Puts another tab in front, and returns the first frame after that which shows the present.
async function leaveAndReturn(t, whileAway) {
  const other = await browser.newPage();
  await other.bringToFront();
  await until("the tab is hidden", () => tab.evaluate(() => document.hidden));
  await takeFrames();
  await whileAway();
  assert.deepEqual(await takeFrames(), [], "a hidden tab has no frames");
  await tab.bringToFront();

  const frames = [];
  const fresh = await until("a frame is fresh", async () => {
    frames.push(...(await takeFrames()));
    await sleep(100);
    return frames.find((frame) => mine(frame) && host.agreesWith(frame) && host.age(frame) < 300);
  });
  const delay = fresh.painted - (await tab.evaluate(() => shownAt));
  await other.close();
  t.diagnostic(`fresh ${delay} ms after the return`);
  assert.ok(delay < 500);
  return fresh;
}

// Stops the tab's scripts altogether, as a phone does.
async function freeze(action) {
  const session = await tab.createCDPSession();
  await session.send("Page.setWebLifecycleState", { state: "frozen" });
  await action();
  await session.send("Page.setWebLifecycleState", { state: "active" });
}

test("the page joins the native players, and shows the host's state", async (t) => {
  await join();
  const frame = await frameWhere("all are there", (it) => it.ships.length === BOTS + 1 && it.roundTrip > 0);
  assert.equal(mine(frame).name, NAME);
  assert.equal(await notice(tab), "");
  await assertAgreement();

  const wasm = await readFile(`${process.env.ARENA}/netblob_arena_page_bg.wasm`);
  t.diagnostic(`${wasm.length} bytes, ${gzipSync(wasm, { level: 9 }).length} with gzip, ${brotliCompressSync(wasm).length} with Brotli`);
});

test("keys fly the ship into two corners, on the page and on the host", async () => {
  for (const [keys, x, y] of [[["KeyD", "KeyS"], 885, 625], [["ArrowLeft", "ArrowUp"], 15, 15]]) {
    const isThere = (ship) => Math.hypot(ship.x - x, ship.y - y) < 0.25;
    await holding(keys, () => frameWhere("it is in the corner", (it) => isThere(mine(it)) && isThere(host.ship(NAME))));
  }
});

test("the space bar shoots, and aimed shots score on the host", async () => {
  await holding(["Space"], () => frameWhere("a bolt flies", (frame) => frame.bolts > 0));
  const scoreBefore = host.ship(NAME).score;
  await tab.mouse.move(400, 300);
  await tab.mouse.down();
  await until("a ship is wrecked", async () => {
    const me = host.ship(NAME);
    const others = host.latest.ships.filter((ship) => ship !== me && ship.health > 0);
    const cost = (ship) => Math.hypot(ship.x - me.x, ship.y - me.y) + 60 * ship.health;
    const target = others.sort((a, b) => cost(a) - cost(b))[0] ?? me;
    await tab.mouse.move(20 + target.x, 20 + target.y);
    await holding([target.x < me.x ? "KeyA" : "KeyD", target.y < me.y ? "KeyW" : "KeyS"], () => sleep(80));
    return me.score > scoreBefore;
  });
  await tab.mouse.up();
  await frameWhere("the page has the score", (frame) => mine(frame).score > scoreBefore);
});

test("typed chat comes back as text", async () => {
  await tab.keyboard.type("\n<b>wasd</b> from a page\n");
  await frameWhere("the line is heard", (frame) => frame.chat.includes(`${NAME}: <b>wasd</b> from a page`));
  await holding(["KeyD", "Space"], () => frameWhere("a bolt flies", (frame) => frame.bolts > 0));
  await tab.screenshot({ path: process.env.SCREENSHOT });
});

test("a hidden tab stays connected past the timeout, and is fresh on its return", async (t) => {
  const frame = await leaveAndReturn(t, () => sleep(TIMEOUT * 1.5));
  assert.equal(frame.joins, 1);
});

test("a tab that was frozen briefly is fresh on its return", async (t) => {
  await leaveAndReturn(t, () => freeze(() => sleep(TIMEOUT / 3)));
});

test("a tab that was frozen until the host dropped it joins again, and is fresh on its return", async (t) => {
  const { joins } = await frameWhere("there is a frame", mine);
  const frame = await leaveAndReturn(t, () => freeze(() => until("the host drops it", () => !host.ship(NAME))));
  assert.equal(frame.joins, joins + 1);
});

test("slow frames and busy keys build no queue of packets", async () => {
  await tab.evaluate(() => {
    globalThis.isBusy = true;
    requestAnimationFrame(function work() {
      for (const start = performance.now(); performance.now() - start < 30; );
      if (isBusy) requestAnimationFrame(work);
    });
  });
  for (const start = Date.now(); Date.now() - start < 8000; ) {
    await tab.mouse.move(Date.now() % 500, 100);
    await tab.keyboard.press("KeyD", { delay: 60 });
  }
  const { roundTrip } = await frameWhere("there is a frame", mine);
  await tab.evaluate(() => (globalThis.isBusy = false));
  assert.ok(roundTrip < 1, `the round trip is ${roundTrip} s`);
});

test("a reload leaves and joins under the same name", async () => {
  assert.equal((await join(null)).joins, 1);
  await assertAgreement();
  assert.equal(host.latest.ships.length, BOTS + 1);
});

test("a second page with that name is told why it cannot join", async () => {
  const [second] = await openTab(browser);
  await second.goto(tab.url());
  await until("it gives up", async () => (await notice(second)).startsWith("Cannot"));
  assert.equal(await notice(second), 'Cannot join: the server refused this client: "that name is taken"');
  await second.close();
});

test("closing the tab takes the ship away at once", async () => {
  const start = Date.now();
  await tab.close();
  await until("the ship is gone", () => !host.ship(NAME));
  assert.ok(Date.now() - start < TIMEOUT / 2);
});

test("alone on the field, the page predicts what the native host computes, and P turns that off", async (t) => {
  const empty = await startServer("netblob-arena-serve", "--bots", "0", "--seconds", "300");
  t.after(empty.stop);
  [tab, exceptions] = await openTab(browser);
  await tab.evaluateOnNewDocument(keepFrames);
  await join(empty.url);
  for (const keys of [["KeyD", "KeyW"], ["KeyS", "Space"], ["KeyA"], ["KeyW", "KeyD", "Space"]]) {
    await holding(keys, () => sleep(800));
  }
  await sleep(2000);
  const rest = await frameWhere("there is a frame", mine);
  t.diagnostic(`${rest.corrections} corrections, ${rest.missed} missed inputs`);
  assert.ok(rest.corrections <= rest.missed, "only a missed input is a cause for a correction");

  // With every packet lost, only the prediction can move the ship.
  await tab.keyboard.type("2".repeat(20));
  const hasMoved = (frame) => Math.hypot(mine(frame).x - mine(rest).x, mine(frame).y - mine(rest).y) > 10;
  await holding(["KeyS", "KeyA"], () => frameWhere("the ship has moved", hasMoved));
  await tab.keyboard.press("KeyP");
  assert.ok(!hasMoved(await frameWhere("there is a frame", mine)));
});
