// One player's visit to the arena, among native bots. Each test goes on where the one before it stopped.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { after, afterEach, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, gzipSync } from "node:zlib";

import { launchBrowser, openTab, startServer, until } from "./harness.js";
import { Record } from "./record.js";

const NAME = "Page";
const BOTS = 5;

// The host's, in milliseconds.
const TIMEOUT = 10_000;

// Milliseconds from a tab's return to a frame that shows the present.
const FRESH_WITHIN = 500;

let browser, server, host, tab, exceptions;

async function startGame(bots) {
  server = await startServer("netblob-arena-serve", "--bots", String(bots), "--seconds", "1200");
  host = await Record.start(server.url);
}

async function openArena() {
  [tab, exceptions] = await openTab(browser);
  await tab.evaluateOnNewDocument(keepFrames);
}

before(async () => {
  browser = await launchBrowser();
  await startGame(BOTS);
  await openArena();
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

// Puts another tab in front. Returns the first frame after that which shows the present, and the milliseconds to it.
async function leaveAndReturn(whileAway) {
  const before = await frameWhere("there is a frame", mine);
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
    return frames.find((frame) => mine(frame) && host.isFresh(frame));
  });
  const delay = fresh.painted - (await tab.evaluate(() => shownAt));
  await other.close();
  return { delay, rejoins: fresh.joins - before.joins };
}

// A busy machine can delay any one return, where a fault delays them all. So one of several has to be in time.
async function assertFreshOnReturn(t, rejoins, whileAway) {
  const delays = [];
  do {
    const outcome = await leaveAndReturn(whileAway);
    assert.equal(outcome.rejoins, rejoins);
    delays.push(outcome.delay);
  } while (delays.at(-1) >= FRESH_WITHIN && delays.length < 12);
  t.diagnostic(`fresh ${delays.join(", then ")} ms after the return`);
  assert.ok(delays.at(-1) < FRESH_WITHIN);
}

// Stops the tab's scripts in a synchronous request, and leaves its session open.
async function suspend(action) {
  const gate = createServer();
  await once(gate.listen(0, "127.0.0.1").unref(), "listening");
  const requested = once(gate, "request");
  const resumed = tab.evaluate((url) => {
    const request = new XMLHttpRequest();
    request.open("GET", url, false);
    request.send();
  }, `http://127.0.0.1:${gate.address().port}/`);
  const [, response] = await requested;
  await action();
  response.writeHead(200, { "Access-Control-Allow-Origin": "*", Connection: "close" }).end();
  await resumed;
  gate.close();
}

// What Chromium does to a tab that has been hidden for long. It also closes the session.
async function freeze(action) {
  const session = await tab.createCDPSession();
  await session.send("Page.setWebLifecycleState", { state: "frozen" });
  await action();
  await session.send("Page.setWebLifecycleState", { state: "active" });
  await session.detach();
}

// It then waits until nothing that the old connection brought can pass for fresh.
async function hostDropsIt() {
  await until("the host drops it", () => !host.ship(NAME));
  await sleep(1000);
}

// Flies the tab's ship until both it and the host have it in a corner.
function flyTo(name, keys, x, y) {
  const isThere = (ship) => ship && Math.hypot(ship.x - x, ship.y - y) < 0.25;
  return holding(keys, () => frameWhere("it is in the corner", (it) => isThere(mine(it)) && isThere(host.ship(name))));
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
  await flyTo(NAME, ["KeyD", "KeyS"], 885, 625);
  await flyTo(NAME, ["ArrowLeft", "ArrowUp"], 15, 15);
});

test("the space bar shoots on the host", async () => {
  // Without prediction, a bolt is drawn only once the host has sent it.
  await tab.keyboard.press("KeyP");
  await holding(["KeyD", "KeyS", "Space"], () => frameWhere("a bolt flies", (frame) => frame.bolts > 0));
  await tab.keyboard.press("KeyP");
});

test("typed chat comes back as text", async () => {
  await tab.keyboard.type("\n<b>wasd</b> from a page\n");
  await frameWhere("the line is heard", (frame) => frame.chat.includes(`${NAME}: <b>wasd</b> from a page`));
  await holding(["KeyD", "Space"], () => frameWhere("a bolt flies", (frame) => frame.bolts > 0));
  await tab.screenshot({ path: process.env.SCREENSHOT });
});

test("a hidden tab stays connected past the timeout, and is fresh on its return", (t) =>
  assertFreshOnReturn(t, 0, () => sleep(TIMEOUT * 1.2)));

test("a tab whose scripts stop for a while stays connected, and is fresh on its return", (t) =>
  assertFreshOnReturn(t, 0, () => suspend(() => sleep(TIMEOUT / 4))));

test("a tab whose scripts stop past the timeout joins again, and is fresh on its return", (t) =>
  assertFreshOnReturn(t, 1, () => suspend(hostDropsIt)));

test("a frozen tab joins again, and is fresh on its return", (t) => assertFreshOnReturn(t, 1, () => freeze(hostDropsIt)));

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
  await host.stop();
  server.stop();
  await startGame(0);
  await openArena();
  await join();
  for (const keys of [["KeyD", "KeyW"], ["KeyS", "Space"], ["KeyA"], ["KeyW", "KeyD", "Space"]]) {
    await holding(keys, () => sleep(800));
  }
  await sleep(2000);
  const rest = await frameWhere("there is a frame", mine);
  t.diagnostic(`${rest.corrections} corrections, ${rest.missed} missed inputs`);
  // A missed input is corrected once, and once more if it had a press, which the host takes late.
  assert.ok(rest.corrections <= 2 * rest.missed, "only a missed input is a cause for a correction");

  // With every packet lost, only the prediction can move the ship.
  await tab.keyboard.type("2".repeat(20));
  const hasMoved = (frame) => Math.hypot(mine(frame).x - mine(rest).x, mine(frame).y - mine(rest).y) > 10;
  await holding(["KeyS", "KeyA"], () => frameWhere("the ship has moved", hasMoved));
  await tab.keyboard.press("KeyP");
  assert.ok(!hasMoved(await frameWhere("there is a frame", mine)));
  await tab.close();
});

test("a page aims with the mouse, and wrecks the ship of a hidden one", async () => {
  await openArena();
  await join(new URL("?name=Target", server.url));
  await flyTo("Target", ["KeyA", "KeyW"], 15, 15);

  await openArena();
  await join(new URL("?name=Hunter", server.url));
  await flyTo("Hunter", ["KeyD", "KeyW"], 885, 15);
  // The field starts 20 pixels into the picture.
  await tab.mouse.move(20 + 15, 20 + 15);
  await tab.mouse.down();
  await frameWhere("both have the score", (frame) => mine(frame).score > 0 && host.ship("Hunter").score > 0);
});
