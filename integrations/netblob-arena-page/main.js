// Starts the game, and passes it the keys and the mouse.

import init, { Arena } from "./netblob_arena_page.js";

const canvas = document.querySelector("canvas");
const notice = document.querySelector("[role=alert]");

async function start() {
  const [{ port, fingerprint }] = await Promise.all([fetch("host.json").then((it) => it.json()), init()]);
  sessionStorage.name ??= `Pilot ${100 + Math.floor(Math.random() * 900)}`;
  const name = new URLSearchParams(location.search).get("name") ?? sessionStorage.name;
  // The name localhost may stand for IPv6 alone, and the host listens on IPv4.
  const host = location.hostname === "localhost" ? "127.0.0.1" : location.hostname;
  return new Arena(canvas, notice, `${host}:${port}`, fingerprint, name);
}

function listen(arena) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey) return;
    if (arena.press(event.code, event.key)) event.preventDefault();
  });
  addEventListener("keyup", (event) => arena.release(event.code));
  addEventListener("blur", () => arena.releaseAll());
  addEventListener("pointermove", pointAt);
  canvas.addEventListener("pointerdown", (event) => {
    pointAt(event);
    if (event.button === 0) arena.press("Pointer", "");
  });
  addEventListener("pointerup", () => arena.release("Pointer"));

  function pointAt({ clientX, clientY }) {
    const box = canvas.getBoundingClientRect();
    arena.pointAt((clientX - box.left) / box.width, (clientY - box.top) / box.height);
  }
}

try {
  // It is global so that `arena.report()` can be called from the console.
  globalThis.arena = await start();
  listen(arena);
} catch (error) {
  notice.textContent = `Cannot join: ${error.message}`;
}
