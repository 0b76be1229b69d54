// netblob-web's small client: its size, a whole game, and each way in which joining fails.

import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { after, before, test } from "node:test";
import { brotliCompressSync, gzipSync } from "node:zlib";

import { launchBrowser, openTab, serveFiles, startServer, until } from "./harness.js";

let browser, server;

before(async () => {
  server = await startServer("examples/countdown_server", await serveFiles(process.env.COUNTDOWN));
  browser = await launchBrowser();
});

after(async () => {
  server?.stop();
  await browser?.close();
});

// Opens the page with some parts of its address changed, and returns what it says in place of "Connecting".
async function outcome({ origin = server.url.origin, script, ...query }) {
  const url = new URL(server.url.search, origin);
  Object.entries(query).forEach(([name, value]) => url.searchParams.set(name, value));
  const [tab, exceptions] = await openTab(browser);
  if (script) await tab.evaluateOnNewDocument(script);
  await tab.goto(url);
  const text = await until("the page says something", () => heading(tab).then((it) => it !== "Connecting" && it));
  await tab.close();
  assert.deepEqual(exceptions, []);
  return text;
}

const heading = (tab) => tab.$eval("h1", (element) => element.textContent);

test("a small client is under 200 KB, compressed", async (t) => {
  const wasm = await readFile(`${process.env.COUNTDOWN}/countdown_page_bg.wasm`);
  const [gzip, brotli] = [gzipSync(wasm, { level: 9 }).length, brotliCompressSync(wasm).length];
  t.diagnostic(`${wasm.length} bytes, ${gzip} with gzip, ${brotli} with Brotli`);
  assert.ok(gzip < 200_000);
});

test("a browser without WebTransport is told so", async () => {
  assert.match(await outcome({ script: "delete globalThis.WebTransport" }), /has no WebTransport: update it/);
});

test("a page that is not secure is told so", async () => {
  assert.match(await outcome({ origin: `http://insecure.test:${server.url.port}` }), /needs a secure page/);
});

test("mistakes in the set-up are named", async () => {
  assert.match(await outcome({ server: "127.0.0.1:port" }), /an address is a host, a colon and a port/);
  assert.match(await outcome({ server: "https://127.0.0.1:1" }), /has a scheme or a path/);
  assert.match(await outcome({ fingerprint: "abc" }), /64 hexadecimal digits/);
  assert.match(await outcome({ password: "x".repeat(4097) }), /4097 bytes is over the limit/);
});

test("another certificate fails the handshake", async () => {
  assert.match(await outcome({ fingerprint: "00".repeat(32) }), /the handshake failed .* A pinned one must match/);
});

test("a server that stays silent fails the handshake", async () => {
  const silent = createSocket("udp4").unref();
  await once(silent.bind(0, "127.0.0.1"), "listening");
  assert.match(await outcome({ server: `127.0.0.1:${silent.address().port}` }), /the handshake failed .* UDP port/);
});

test("a page from another origin is turned away, and named", async () => {
  const origin = await serveFiles(process.env.COUNTDOWN);
  assert.equal(await outcome({ origin }), `the server takes no pages from ${origin}: add that to its \`allow_origins\``);
});

test("a refused login has the game's words, also with the longest token", async () => {
  for (const password of ["guess", "x".repeat(4096)]) {
    assert.equal(await outcome({ password }), 'the server refused this client: "wrong password"');
  }
});

test("the page counts down, and hears that the server has shut down", async () => {
  const [tab, exceptions] = await openTab(browser);
  await tab.evaluateOnNewDocument(() => {
    globalThis.shown = [];
    const keep = () => shown.push(document.querySelector("h1")?.textContent);
    new MutationObserver(keep).observe(document, { childList: true, subtree: true });
  });
  await tab.goto(server.url);
  const last = await until("the count ends", () => heading(tab).then((it) => it !== "Connecting" && isNaN(it) && it));
  assert.equal(last, "closed by the peer");
  const numbers = (await tab.evaluate(() => shown)).map(Number).filter((number) => number > 0);
  assert.ok(numbers[0] > numbers.at(-1));
  assert.deepEqual(numbers, numbers.toSorted((a, b) => b - a));
  assert.deepEqual(exceptions, []);
});
