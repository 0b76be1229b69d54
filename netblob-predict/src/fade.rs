//! Hides a correction on the screen: the old error is added to what is drawn, and dies away.

use netblob_core::Replicated;
use netblob_runtime::Tick;
use netblob_runtime::scene::blend;

/// An error of which less is left is dropped.
const INVISIBLE: f32 = 0.001;

/// The error is the way from `corrected` to `drawn`, which are one object at one tick.
#[derive(Clone, Debug)]
pub(crate) struct Fade<T> {
    pub(crate) drawn: T,
    pub(crate) corrected: T,
    /// The tick at which the error has its whole size.
    pub(crate) since: Tick,
    /// In ticks.
    pub(crate) half_life: f32,
}

impl<T: Replicated + Clone> Fade<T> {
    /// Adds what is left of the error, a `fraction` of a tick after `tick`, to the `interpolate` fields of a value.
    pub(crate) fn add_to(&self, value: &mut T, tick: Tick, fraction: f32) {
        let left = 0.5f32.powf(((tick - self.since) as f32 + fraction) / self.half_life);
        if left < INVISIBLE {
            return;
        }
        // Blending is all that fields of every type can do. The sum is the fourth corner of a parallelogram, which lies
        // twice as far from `corrected` as the middle of the other two does.
        let mut middle = self.corrected.clone();
        blend(&mut middle, &self.drawn, left);
        blend(&mut middle, value, 0.5);
        let mut sum = self.corrected.clone();
        blend(&mut sum, &middle, 2.0);
        blend(value, &sum, 1.0);
    }
}
