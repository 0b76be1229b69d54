//! Input and predicted spawns across holds, handovers, spectators and the local link.

use std::collections::BTreeMap;

use netblob::input::{Input, SpawnAnswer};
use netblob::{Protocol, Replicated, Server};

use super::*;

const TICK: Duration = Duration::from_millis(20);
const RACE: Protocol = netblob::protocol! { objects: [Car], inputs: [Pedals] };

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
struct Car {
    #[net(step = 1.0, predict)]
    distance: f32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
struct Pedals {
    /// Which client this is from, counted from 1.
    foot: u8,
    #[net(once)]
    horn: bool,
}

struct Race {
    net: Network,
    car: Object<Car>,
    feet: BTreeMap<ConnectionId, u8>,
    is_honking: bool,
    /// What the server has taken, late presses included.
    taken: Vec<Input<Pedals>>,
    /// The greatest lead of a tick that a client ran over the newest that it had.
    lead: u64,
}

impl Race {
    fn new(faults: Faults) -> Self {
        let mut net = Network::new(&RACE, Config::default().tick_length(TICK).scenes(true), faults, 1);
        let car = net.server.spawn(&Car { distance: 0.25 }).unwrap();
        Self { net, car, feet: BTreeMap::new(), is_honking: false, taken: Vec::new(), lead: 0 }
    }

    fn add(&mut self, connect: fn(&mut Network) -> ConnectionId) -> ConnectionId {
        let id = connect(&mut self.net);
        self.feet.insert(id, self.feet.len() as u8 + 1);
        id
    }

    fn with_driver(faults: Faults, connect: fn(&mut Network) -> ConnectionId) -> (Self, ConnectionId) {
        let mut race = Self::new(faults);
        let id = race.add(connect);
        race.net.server.set_owner(race.car, id).unwrap();
        race.run(100);
        (race, id)
    }

    /// Takes these steps, and returns what the server took in them.
    fn run(&mut self, steps: usize) -> Vec<Input<Pedals>> {
        (0..steps).for_each(|_| self.step(|_, _| {}));
        std::mem::take(&mut self.taken)
    }

    fn step(&mut self, mut after_input: impl FnMut(&mut Server, &Input<Pedals>)) {
        let car = self.car.id();
        self.net.step_game(
            |server| {
                self.taken.extend(std::iter::from_fn(|| server.take_late_press(car).unwrap()));
                let input = server.take_input(car).unwrap();
                after_input(server, &input);
                self.taken.push(input);
            },
            |frame| {
                let pedals = Pedals { foot: self.feet[&frame.connection], horn: self.is_honking };
                _ = frame.client.set_input(car, &pedals, None);
                while let Some(tick) = frame.client.poll_tick(frame.now) {
                    self.lead = self.lead.max(tick - frame.client.server_tick());
                }
            },
        );
    }
}

fn feet(inputs: &[Input<Pedals>]) -> BTreeSet<u8> {
    inputs.iter().map(|input| input.value.foot).collect()
}

fn far() -> Faults {
    Faults::none().delay(millis(60))
}

#[test]
fn a_handover_moves_the_right_to_steer_at_once() {
    let (mut race, old) = Race::with_driver(far(), Network::connect);
    let new = race.add(Network::connect);
    assert_eq!(feet(&race.run(50)), [1].into());
    race.net.server.hand_over(old, new).unwrap();
    assert_eq!(feet(&race.run(50)), [0, 2].into(), "not even the inputs that were waiting apply");
    assert!(stats(&race.net, old).inputs_refused > 0);
}

#[test]
fn a_held_connection_cannot_steer_and_its_counters_stay_true() {
    let (mut race, id) = Race::with_driver(far(), Network::connect);
    race.is_honking = true;
    let mut applied = race.run(20);
    let epoch = race.net.server.resync(id).unwrap();
    assert_eq!(feet(&race.run(200)), [0].into());
    let lost = race.net.client(id).stats().presses_lost;
    assert!((6..14).contains(&lost), "{lost} presses were on their way or waiting");

    race.net.client(id).ready(epoch);
    race.net.server.admit(id).unwrap();
    race.run(100);
    applied = [applied.split_off(15), race.run(100)].concat();
    assert!(applied.iter().all(|input| !input.missed && input.value == Pedals { foot: 1, horn: true }));
    assert_eq!(race.net.client(id).stats().presses_lost, lost);
}

#[test]
fn a_press_from_before_a_resync_is_not_applied_again_after_it() {
    let (mut race, id) = Race::with_driver(Faults::none(), Network::connect);
    race.net.server.set_owner(race.car, netblob::Owner::Nobody).unwrap();
    race.run(3);
    race.net.server.set_owner(race.car, id).unwrap();
    // The first packet of a turn has no baseline. It is held up here, and the next repeats its press.
    race.is_honking = true;
    race.net.uplink(id).set_faults(Faults::none().delay(millis(1)));
    race.run(1);
    race.is_honking = false;
    let soon = race.net.now() + millis(1);
    let late = race.net.uplink(id).poll(soon).unwrap();
    let mut taken = race.run(4);
    let epoch = race.net.server.resync(id).unwrap();
    race.net.server.admit(id).unwrap();
    while race.net.server.is_held(id) {
        race.net.client(id).ready(epoch);
        taken.extend(race.run(1));
    }
    race.net.server.handle_packet(race.net.now(), id, &late).unwrap();
    taken.extend(race.run(20));
    assert_eq!(taken.iter().filter(|input| input.value.horn).count(), 1);
}

#[test]
fn a_resync_leaves_every_earlier_spawn_key_gone() {
    let (mut race, id) = Race::with_driver(far(), Network::connect);
    let mut spawned = Vec::new();
    for _ in 0..10 {
        race.step(|server, input| {
            let key = input.spawn_key(0);
            spawned.push((key, server.spawn_predicted(&Car::default(), key).unwrap().id()));
        });
    }
    let (key, object) = spawned[0];
    assert_eq!(race.net.client(id).spawn_answer(key), Some(SpawnAnswer::Spawned(object)));
    let epoch = race.net.server.resync(id).unwrap();
    race.net.server.admit(id).unwrap();
    race.run(15);
    race.net.client(id).ready(epoch);
    race.run(15);
    let client = race.net.client(id);
    for (key, object) in spawned {
        assert!(client.get::<Car>(object).is_some(), "the object stays, as an ordinary one");
        assert_eq!((client.spawn_answer(key), client.spawn_key_of(object)), (Some(SpawnAnswer::Gone), None));
    }
}

#[test]
fn a_spectator_cannot_steer_and_gets_no_exact_field_and_no_key() {
    let (mut race, driver) = Race::with_driver(Faults::none(), Network::connect);
    let spectator = race.add(Network::connect);
    race.net.server.spectate(spectator, Some(driver)).unwrap();
    let mut spawned = None;
    race.step(|server, input| spawned = server.spawn_predicted(&Car { distance: 0.25 }, input.spawn_key(0)).ok());
    assert_eq!(feet(&race.run(20)), [1].into());
    for object in [race.car.id(), spawned.unwrap().id()] {
        let distances = [driver, spectator].map(|id| race.net.client(id).get::<Car>(object).unwrap().distance);
        assert_eq!(distances, [0.25, 0.0]);
    }
    let has_key = [driver, spectator].map(|id| race.net.client(id).spawn_key_of(spawned.unwrap().id()).is_some());
    assert_eq!(has_key, [true, false]);
    assert!(race.net.client(spectator).set_input(race.car.id(), &Pedals::default(), None).is_err());
}

#[test]
fn a_connection_that_is_replaced_after_its_input_was_taken_gets_no_key() {
    let (mut race, old) = Race::with_driver(Faults::none(), Network::connect);
    let (new, mut spawned) = (race.add(Network::connect), None);
    race.step(|server, input| {
        server.hand_over(old, new).unwrap();
        spawned = server.spawn_predicted(&Car { distance: 0.25 }, input.spawn_key(0)).ok();
    });
    race.run(5);
    let (client, object) = (race.net.client(old), spawned.unwrap().id());
    assert_eq!((client.get(object), client.spawn_key_of(object)), (Some(Car::default()), None));
}

#[test]
fn the_hosts_input_applies_at_the_next_tick() {
    for frame in [TICK, millis(7), millis(1)] {
        let (mut race, host) = Race::with_driver(bad_link(), Network::connect_local);
        race.net.set_frame_length(host, frame);
        race.run(5);
        race.lead = 0;
        assert!(race.run(200).iter().all(|input| !input.missed && input.value.foot == 1));
        assert_eq!(race.lead, 1);
    }
}

#[test]
fn a_host_with_fewer_frames_than_ticks_misses_no_input() {
    for (frame, lead) in [(millis(27), 2), (millis(40), 2), (millis(100), 5)] {
        let (mut race, host) = Race::with_driver(Faults::none(), Network::connect_local);
        race.net.set_frame_length(host, frame);
        race.run(50);
        assert!(race.run(200).iter().all(|input| !input.missed));
        assert_eq!(race.lead, lead);
    }
}
