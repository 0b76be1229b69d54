//! The page's clock, and a loop that outlasts a hidden tab.

use std::ops::ControlFlow;
use std::time::Duration;

use wasm_bindgen::prelude::{Closure, JsValue, wasm_bindgen};

#[wasm_bindgen(module = "/src/frames.js")]
extern "C" {
    #[wasm_bindgen(js_name = runFrames)]
    fn run_frames(step: JsValue);
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn milliseconds() -> f64;
}

/// The time since the page was opened. Use it for every `now`, as `Instant::now` panics in a browser.
pub fn now() -> Duration {
    Duration::from_micros((milliseconds() * 1000.0) as u64)
}

/// One turn of [`every_frame`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// The time, as [`now`] gives it.
    pub now: Duration,
    /// Whether the browser is about to paint. If not, do the networking and draw nothing.
    pub is_visible: bool,
}

/// Calls `step` in each of the browser's frames until it breaks, and then drops it. This returns at once.
///
/// A hidden tab gets no frames, and its timers may run only once a minute. So `step` is then called as a
/// [`WebClient`](crate::WebClient)'s packets arrive, at most every 15 ms. The connection stays up, nothing piles up, and
/// the first frame after the player's return shows the present.
///
/// A game whose engine has its own loop can run this beside it, and act only on frames that are not visible.
pub fn every_frame(step: impl FnMut(Frame) -> ControlFlow<()> + 'static) {
    let mut step = Some(step);
    let turn = move |is_visible: bool| {
        step.take_if(|step| step(Frame { now: now(), is_visible }).is_break());
        step.is_some()
    };
    run_frames(Closure::<dyn FnMut(bool) -> bool>::new(turn).into_js_value());
}
