//! All of the netcode: the server's tick and the client's frame. This is the file to copy.

use netblob::predict::{Correction, History, Predicted, Rollback, Settings};
use netblob::{Audience, Client, ConnectionId, Error, Object, ObjectId, Server, Tick, Viewers};

use crate::pitch::{Physics, Pitch};
use crate::types::{Body, Car, Controls};

/// The server's game.
pub struct Match {
    pub pitch: Pitch,
    cars: [Object<Car>; 2],
    ball: Object<Body>,
}

impl Match {
    pub fn start(server: &mut Server, drivers: [ConnectionId; 2]) -> Result<Self, Error> {
        let pitch = Pitch::at_kickoff();
        let (cars, ball) = ([server.spawn(&pitch.cars[0])?, server.spawn(&pitch.cars[1])?], server.spawn(&pitch.ball)?);
        for (car, driver) in cars.into_iter().zip(drivers) {
            server.set_owner(car, driver)?;
        }
        // Only an object's owner gets its exact state, unless the server names more predictors.
        for object in [cars[0].id(), cars[1].id(), ball.id()] {
            server.set_audience(object, Audience::PREDICTORS, Viewers::Only(drivers.to_vec()))?;
        }
        Ok(Self { pitch, cars, ball })
    }

    /// Runs after the server has read its packets, and before it ticks.
    pub fn serve(&mut self, server: &mut Server) -> Result<(), Error> {
        for (car, object) in self.pitch.cars.iter_mut().zip(self.cars) {
            car.controls = server.take_input(object)?.value;
        }
        self.pitch.step();
        for (car, object) in self.pitch.cars.iter().zip(self.cars) {
            server.sync(object, car)?;
        }
        server.sync(self.ball, &self.pitch.ball)
    }
}

/// A client's game: the whole pitch, a round trip ahead of what the server has said of it.
pub struct Prediction {
    pub pitch: Pitch,
    /// This client's car, and its place among the two.
    pub my_car: ObjectId,
    pub my_place: usize,
    /// A game draws what [`Predicted::shown`] gives for these three.
    cars: [Predicted<Car>; 2],
    ball: Predicted<Body>,
    physics: History<Physics>,
    rollback: Rollback,
}

impl Prediction {
    /// `None` until the client has both cars and the ball.
    pub fn start(client: &Client) -> Result<Option<Self>, Error> {
        let (mut cars, mut balls): (Vec<_>, Vec<_>) = client.objects().partition(|&id| client.get::<Car>(id).is_some());
        // An engine's results depend on the order of its bodies, so this has to be the server's.
        cars.sort();
        let (&[first, second], Some(ball)) = (&cars[..], balls.pop()) else { return Ok(None) };
        let Some(my_place) = cars.iter().position(|&car| client.owns(car)) else { return Ok(None) };

        let (settings, pitch) = (Settings::default(), Pitch::at_kickoff());
        Ok(Some(Self {
            my_car: cars[my_place],
            my_place,
            cars: [Predicted::new(client, first, settings)?, Predicted::new(client, second, settings)?],
            ball: Predicted::new(client, ball, settings)?,
            physics: History::new(client.server_tick(), pitch.physics.clone(), settings),
            rollback: Rollback::new(settings),
            pitch,
        }))
    }

    /// Due in each frame, before [`Client::poll_tick`]. If any of the three was wrong, all go back and run again.
    pub fn reconcile(&mut self, client: &Client) -> Result<Vec<Correction>, Error> {
        let mut corrections = Vec::from_iter(self.rollback.compare(client, &mut self.ball)?);
        for car in &mut self.cars {
            corrections.extend(self.rollback.compare(client, car)?);
        }
        if let Some(replay) = self.rollback.take_replay(client) {
            self.pitch = Pitch {
                cars: self.cars.each_mut().map(|car| car.rewind(replay).clone()),
                ball: self.ball.rewind(replay).clone(),
                physics: self.physics.get(replay.start()).clone(),
            };
            for tick in replay.ticks() {
                self.step(tick, client.past_input(self.my_car, tick)?.value);
            }
        }
        Ok(corrections)
    }

    /// Predicts the tick that [`Client::poll_tick`] has just given.
    pub fn advance(&mut self, client: &mut Client) -> Result<(), Error> {
        client.take_input(self.my_car).map(|input| self.step(input.tick, input.value))
    }

    fn step(&mut self, tick: Tick, controls: Controls) {
        self.pitch.cars[self.my_place].controls = controls;
        self.pitch.step();
        for (predicted, car) in self.cars.iter_mut().zip(&mut self.pitch.cars) {
            predicted.record(tick, car);
        }
        self.ball.record(tick, &mut self.pitch.ball);
        self.physics.record(tick, &self.pitch.physics);
    }
}
