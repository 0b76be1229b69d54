// Calls the game in every frame, and on arrivals and a timer while there are no frames. frames.rs has the Rust side.

// Milliseconds. Frames can also stop in a page that is not hidden, such as an iframe that is scrolled out of view.
const FRAMES_HAVE_STOPPED = 100;
const SHORTEST_PAUSE = 15;
const TIMER = 50;

export function runFrames(step) {
  let lastFrame = performance.now();
  let lastStep = lastFrame;

  function run(isVisible) {
    lastStep = performance.now();
    // It stays false if the game throws: wasm that has panicked must not be entered again.
    let isRunning = false;
    try {
      isRunning = step(isVisible);
    } finally {
      if (!isRunning) stop();
    }
  }

  function onFrame() {
    lastFrame = performance.now();
    frame = requestAnimationFrame(onFrame);
    run(true);
  }

  function betweenFrames() {
    const now = performance.now();
    const hasNoFrames = document.hidden || now - lastFrame > FRAMES_HAVE_STOPPED;
    if (hasNoFrames && now - lastStep >= SHORTEST_PAUSE) run(false);
  }

  function stop() {
    cancelAnimationFrame(frame);
    clearInterval(timer);
    removeEventListener("netblob-arrival", betweenFrames);
  }

  let frame = requestAnimationFrame(onFrame);
  const timer = setInterval(betweenFrames, TIMER);
  addEventListener("netblob-arrival", betweenFrames);
}
