//! Stands in for a player: its hands on the controls, and its client's frame.

use std::time::Duration;

use netblob::Error;
use netblob::sim::Frame;

use crate::netcode::Prediction;
use crate::referee::{Referee, Stage};
use crate::types::Controls;

/// What it holds while nobody changes input. The car goes round in circles, through the middle of the pitch.
const STEADY: Controls = Controls { throttle: 0.5, steer: 0.75 };

pub struct Driver {
    prediction: Option<Prediction>,
    rng: fastrand::Rng,
    controls: Controls,
    next_change: Duration,
}

impl Driver {
    pub fn new(seed: u64) -> Self {
        Self { prediction: None, rng: fastrand::Rng::with_seed(seed), controls: STEADY, next_change: Duration::ZERO }
    }

    pub fn frame(&mut self, frame: Frame<'_>, stage: Stage, referee: &mut Referee) -> Result<(), Error> {
        let Frame { client, now, .. } = frame;
        while client.poll_event().is_some() {}
        let controls = self.read_controls(now, stage);
        if self.prediction.is_none() {
            self.prediction = Prediction::start(client)?;
        }
        let Some(prediction) = &mut self.prediction else { return Ok(()) };

        referee.on_corrections(prediction.reconcile(client)?.len());
        client.set_input(prediction.my_car, &controls, None)?;
        while let Some(tick) = client.poll_tick(now) {
            prediction.advance(client)?;
            referee.on_predicted(tick, &prediction.pitch, prediction.my_place);
        }
        Ok(())
    }

    fn read_controls(&mut self, now: Duration, stage: Stage) -> Controls {
        if stage != Stage::Changing {
            return STEADY;
        }
        if now >= self.next_change {
            self.next_change = now + Duration::from_millis(self.rng.u64(200..800));
            self.controls = Controls { throttle: self.rng.f32() * 1.5 - 0.5, steer: self.rng.i8(-1..=1).into() };
        }
        self.controls
    }
}
