// Chromium, the servers, and waiting. Everything listens on loopback, and ends with the tests.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import puppeteer from "puppeteer-core";

// Far longer than anything takes, even on a busy machine.
const PATIENCE = 120_000;

export function launchBrowser() {
  return puppeteer.launch({
    executablePath: process.env.CHROMIUM,
    timeout: PATIENCE,
    defaultViewport: { width: 1280, height: 720 },
    // Puppeteer would keep hidden tabs running at full speed.
    ignoreDefaultArgs: [
      "--disable-background-timer-throttling",
      "--disable-backgrounding-occluded-windows",
      "--disable-renderer-backgrounding",
    ],
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--no-proxy-server",
      "--host-resolver-rules=MAP insecure.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      // Hidden tabs' timers slow to one a minute after 2 s, and not after five minutes.
      "--enable-features=IntensiveWakeUpThrottling:grace_period_seconds/2",
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ],
  });
}

// Returns a tab, and a list that gathers the exceptions which its scripts do not catch.
export async function openTab(browser) {
  const [tab, exceptions] = [await browser.newPage(), []];
  tab.setDefaultTimeout(PATIENCE);
  tab.on("pageerror", (error) => exceptions.push(error.message));
  return [tab, exceptions];
}

// Starts a program, and waits for the address of a page in its output.
export async function startServer(program, ...args) {
  const child = spawn(join(process.env.PROGRAMS, program), args, { stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => child.kill());
  for await (const line of createInterface(child.stdout)) {
    const url = line.match(/http:\S+/)?.[0];
    if (url) {
      child.stdout.resume();
      return { url: new URL(url), stop: () => child.kill() };
    }
  }
  throw new Error(`${program} ended without an address`);
}

export async function serveFiles(directory) {
  const types = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };
  const server = createServer((request, response) => {
    const file = new URL(request.url, "http://127.0.0.1").pathname.replace(/\/$/, "/index.html");
    readFile(join(directory, file)).then(
      (body) => response.writeHead(200, { "Content-Type": types[extname(file)] }).end(body),
      () => response.writeHead(404).end(),
    );
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

// Returns the first outcome of `check` that is truthy.
export async function until(what, check) {
  for (const start = Date.now(); Date.now() - start < PATIENCE; await sleep(20)) {
    const outcome = await check();
    if (outcome) return outcome;
  }
  throw new Error(`gave up waiting until ${what}`);
}
