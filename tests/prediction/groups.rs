//! Several objects roll back together, with state of the game's own.

use netblob::predict::{Correction, History, Predicted, Rollback, Settings};
use netblob::sim::Network;
use netblob::{Audience, Client, ObjectId, Tick, Viewers};

use crate::common::*;

/// A runner who pushes a ball, and a count of pushes that is not replicated.
#[derive(Clone, Debug, Default, PartialEq)]
struct Pitch {
    runner: Runner,
    ball: Bullet,
    pushes: u32,
}

impl Pitch {
    fn push_ball(&mut self) {
        if self.ball.x - self.runner.x < 1.0 {
            self.ball.x = self.runner.x + 1.0;
            self.pushes += 1;
        }
    }
}

struct Prediction {
    pitch: Pitch,
    rollback: Rollback,
    runner: Predicted<Runner>,
    ball: Predicted<Bullet>,
    pushes: History<u32>,
    corrections: Vec<Correction>,
}

impl Prediction {
    fn new(client: &Client, [runner, ball]: [ObjectId; 2], settings: Settings) -> Option<Self> {
        let (runner, ball) =
            (Predicted::new(client, runner, settings).ok()?, Predicted::new(client, ball, settings).ok()?);
        let pitch = Pitch { runner: Runner::clone(runner.value()), ball: Bullet::clone(ball.value()), pushes: 0 };
        let pushes = History::new(runner.tick(), 0, settings);
        Some(Self { pitch, rollback: Rollback::new(settings), runner, ball, pushes, corrections: Vec::new() })
    }

    fn reconcile(&mut self, client: &Client) {
        self.corrections.extend(self.rollback.compare(client, &mut self.runner).unwrap());
        self.corrections.extend(self.rollback.compare(client, &mut self.ball).unwrap());
        if let Some(replay) = self.rollback.take_replay(client) {
            let (runner, ball) = (self.runner.rewind(replay).clone(), self.ball.rewind(replay).clone());
            self.pitch = Pitch { runner, ball, pushes: *self.pushes.get(replay.start()) };
            replay.ticks().for_each(|tick| self.run(client, tick));
        }
    }

    fn run(&mut self, client: &Client, tick: Tick) {
        step(&mut self.pitch.runner, &client.past_input(self.runner.id().unwrap(), tick).unwrap());
        self.pitch.push_ball();
        self.corrections.extend(self.runner.record(tick, &mut self.pitch.runner));
        self.corrections.extend(self.ball.record(tick, &mut self.pitch.ball));
        self.pushes.record(tick, &self.pitch.pushes);
    }
}

/// Plays for 10 s. `meddle` changes the server's pitch before a tick.
fn play(scenes: bool, settings: Settings, meddle: impl Fn(u32, &mut Pitch)) -> (Pitch, Prediction) {
    let mut net = Network::new(&GAME, config().scenes(scenes), clean(), 1);
    let (id, mut pitch) = (net.connect(), Pitch { ball: Bullet { x: 10.123 }, ..Pitch::default() });
    let (runner, ball) = (net.server.spawn(&pitch.runner).unwrap(), net.server.spawn(&pitch.ball).unwrap());
    net.server.set_owner(runner, id).unwrap();
    net.server.set_audience(ball, Audience::PREDICTORS, Viewers::Everyone).unwrap();
    let mut prediction = None;
    for tick in 0..600 {
        if tick == 60 {
            net.downlink(id).set_faults(clean().loss(0.2));
        }
        let serve = |server: &mut netblob::Server| {
            meddle(tick, &mut pitch);
            step(&mut pitch.runner, &server.take_input(runner).unwrap());
            pitch.push_ball();
            server.sync(runner, &pitch.runner).and(server.sync(ball, &pitch.ball)).unwrap();
        };
        net.step_game(serve, |frame| {
            let client = frame.client;
            prediction = prediction.take().or_else(|| Prediction::new(client, [runner.id(), ball.id()], settings));
            let Some(prediction) = &mut prediction else { return };
            prediction.reconcile(client);
            client.set_input(runner.id(), &walking(if tick < 300 { 1.0 } else { -0.125 }), None).unwrap();
            while let Some(tick) = client.poll_tick(frame.now) {
                client.take_input::<Controls>(runner.id()).unwrap();
                prediction.run(client, tick);
            }
        });
    }
    (pitch, prediction.unwrap())
}

#[test]
fn objects_that_act_on_each_other_are_predicted_exactly() {
    for (scenes, check) in [(true, false), (false, false), (true, true)] {
        let (pitch, prediction) = play(scenes, Settings::default().check(check), |_, _| {});
        assert!(pitch.pushes > 100 && prediction.corrections.is_empty(), "{:?}", prediction.corrections);
        assert_eq!((prediction.pitch.ball, prediction.pitch.pushes), (pitch.ball, pitch.pushes));
    }
}

#[test]
fn a_correction_of_one_takes_the_others_and_the_local_state_back_with_it() {
    // The client has already predicted pushes when it learns that the runner was held back before them.
    let (pitch, prediction) = play(false, Settings::default(), |tick, pitch| {
        if pitch.pushes == 0 && tick < 120 && pitch.runner.x > 8.9 {
            pitch.runner.x = 2.0;
        }
    });
    let fields: Vec<_> = prediction.corrections.iter().map(|correction| correction.difference.field()).collect();
    assert_eq!(fields, ["Runner.x"]);
    assert_eq!((prediction.pitch.ball, prediction.pitch.pushes), (pitch.ball, pitch.pushes));
}

#[test]
fn the_known_tick_of_a_resting_object_advances_for_its_predictors_alone() {
    let mut net = Network::new(&GAME, config().scenes(false), clean(), 1);
    let [predictor, stranger] = [(); 2].map(|()| net.connect());
    let balls: Vec<_> = (0..100).map(|_| net.server.spawn(&Bullet::default()).unwrap().id()).collect();
    for &ball in &balls {
        net.server.set_audience(ball, Audience::PREDICTORS, Viewers::Only(vec![predictor])).unwrap();
    }
    net.run(120);
    let now = net.server.current_tick();
    assert!(balls.iter().all(|&ball| net.client(predictor).known_tick(ball) > Some(now - 8)));
    assert!(balls.iter().all(|&ball| net.client(stranger).known_tick(ball) < Some(now - 60)));
}
