//! `prediction`: what input and lag compensation cost a server with 100 players, and what a rollback costs a client.

use std::{hint::black_box, iter, time::Duration};

use anyhow::{Result, ensure};
use netblob::input::Input;
use netblob::predict::{Pawn, Settings};
use netblob::sim::{Faults, Link};
use netblob::{Client, Config, ConnectionId, Object, Protocol, Server};

use crate::play::game::{Controls, FULL_SPEED, Player};
use crate::report::{Table, figure};
use crate::wire::{Packets, TICK};
use crate::{heap, timing};

const GAME: Protocol = netblob::protocol! { objects: [Player], inputs: [Controls] };

const PLAYERS: usize = 100;
const WARM_UP_TICKS: usize = 300;
const TICKS: usize = 300;

/// With this delay each way, a client is that many ticks ahead of the newest state that it has.
const DELAY: Duration = Duration::from_millis(90);
const ROLLBACK_TICKS: usize = 12;

/// The server moves every player this far in every tick, which no client predicts.
const PUSH: f32 = 0.05;

/// The processor time of one tick's parts, each for all players together.
#[derive(Default)]
struct Costs {
    read_packets: Duration,
    take_inputs: Duration,
    tick_and_send: Duration,
    rewinds: Duration,
    rollbacks: Duration,
    rollback_allocations: usize,
}

pub fn run() -> Result<()> {
    let (mut steered, mut watched) = (Match::new(true)?, Match::new(false)?);
    let (mut with_input, mut without) = (Vec::new(), Vec::new());
    for tick in 0..WARM_UP_TICKS + TICKS {
        let costs = (steered.step()?, watched.step()?);
        if tick >= WARM_UP_TICKS {
            steered.check()?;
            with_input.push(costs.0);
            without.push(costs.1);
        }
    }

    let per_player = |costs: &[Costs], part: fn(&Costs) -> Duration| {
        timing::median(costs.iter().map(part).collect()).as_secs_f64() * 1e6 / PLAYERS as f64
    };
    let mut table = Table::new(&["Per player, µs", "With input", "Without"]);
    let mut row = |name: &str, part: fn(&Costs) -> Duration| {
        let [with_input, without] = [&with_input, &without].map(|costs| per_player(costs, part));
        table.row(name, [with_input, without].map(|micros| format!("{micros:.2}")));
        with_input - without
    };
    let input = row("reading its packet", |costs| costs.read_packets)
        + row("taking its input", |costs| costs.take_inputs)
        + row("the tick, and sending", |costs| costs.tick_and_send);
    table.print();

    let allocations = with_input.iter().map(|costs| costs.rollback_allocations).sum::<usize>();
    figure("prediction.input_us", input, 2);
    figure("prediction.rewind_us", per_player(&with_input, |costs| costs.rewinds), 2);
    figure("prediction.rollback_us", per_player(&with_input, |costs| costs.rollbacks), 2);
    figure("prediction.rollback_allocations", allocations as f64 / (TICKS * PLAYERS) as f64, 2);
    Ok(())
}

/// One player at both ends, and the links between them.
struct Seat {
    connection: ConnectionId,
    object: Object<Player>,
    player: Player,
    /// That of the server's last tick.
    input: Option<Input<Controls>>,
    client: Client,
    me: Option<Pawn<Player, Controls>>,
    controls: Controls,
    up: Link,
    down: Link,
}

struct Match {
    /// Without it the clients only watch, and the server moves the players in the same way by itself.
    has_input: bool,
    server: Server,
    seats: Vec<Seat>,
    rng: fastrand::Rng,
    now: Duration,
    /// The work of the last tick.
    players_rewound: usize,
    ticks_replayed: usize,
}

impl Match {
    fn new(has_input: bool) -> Result<Self> {
        let config = Config::default().tick_length(TICK).scenes(true);
        let mut server = Server::new(&GAME, config.clone());
        let mut seats = Vec::new();
        for _ in 0..PLAYERS {
            let (connection, player) = (server.connect(Duration::ZERO), Player::default());
            let object = server.spawn(&player)?;
            server.set_owner(object, connection)?;
            let client = Client::new(&GAME, config.clone(), Duration::ZERO);
            let [up, down] = [(); 2].map(|()| Link::new(Faults::none().delay(DELAY), 0));
            let controls = Controls { forward: FULL_SPEED, ..Controls::default() };
            seats.push(Seat { connection, object, player, input: None, client, me: None, controls, up, down });
        }
        let rng = fastrand::Rng::with_seed(1);
        Ok(Self { has_input, server, seats, rng, now: Duration::ZERO, players_rewound: 0, ticks_replayed: 0 })
    }

    fn step(&mut self) -> Result<Costs> {
        self.now += TICK;
        let mut costs = Costs::default();
        self.run_server(&mut costs)?;
        self.run_clients(&mut costs)?;
        Ok(costs)
    }

    fn run_server(&mut self, costs: &mut Costs) -> Result<()> {
        let Self { server, seats, now, .. } = self;
        let mut inbox = Vec::new();
        for seat in seats.iter_mut() {
            inbox.extend(iter::from_fn(|| seat.up.poll(*now)).map(|packet| (seat.connection, packet)));
        }
        timed(&mut costs.read_packets, || {
            inbox.iter().try_for_each(|(connection, packet)| server.handle_packet(*now, *connection, packet))
        })?;
        while server.poll_event().is_some() {}

        if self.has_input {
            let take = |seat: &mut Seat| server.take_input(seat.object).map(|input| seat.input = Some(input));
            timed(&mut costs.take_inputs, || seats.iter_mut().try_for_each(take))?;
            let rewind = |seat: &Seat| {
                let scene = server.scene(seat.connection, seat.input.as_ref()?.view);
                Some(scene.all::<Player>().map(black_box).count())
            };
            self.players_rewound = timed(&mut costs.rewinds, || seats.iter().filter_map(rewind).sum());
        }
        for seat in seats.iter_mut() {
            seat.player.step(seat.input.as_ref().map_or(&seat.controls, |input| &input.value), TICK);
            seat.player.position[0] += PUSH;
            server.sync(seat.object, &seat.player)?;
        }

        let mut outbox = Packets::default();
        timed(&mut costs.tick_and_send, || {
            server.tick(*now);
            for (index, seat) in seats.iter().enumerate() {
                outbox.drain(index, |buffer| server.poll_transmit(seat.connection, buffer));
            }
        });
        outbox.iter().for_each(|(index, packet)| seats[index].down.send(*now, packet.to_vec()));
        Ok(())
    }

    fn run_clients(&mut self, costs: &mut Costs) -> Result<()> {
        let Self { seats, now, rng, .. } = self;
        for seat in seats.iter_mut() {
            iter::from_fn(|| seat.down.poll(*now)).try_for_each(|packet| seat.client.handle_packet(*now, &packet))?;
            while seat.client.poll_event().is_some() {}
            if self.has_input {
                Pawn::follow(&mut seat.me, &seat.client, Settings::default())?;
            }
        }

        self.ticks_replayed = 0;
        let mut replay = |player: &mut Player, input: &Input<Controls>| {
            player.step(&input.value, TICK);
            self.ticks_replayed += 1;
        };
        let mut pawns = seats.iter_mut().filter_map(|seat| Some((seat.me.as_mut()?, &seat.client)));
        let roll_back = || pawns.try_for_each(|(me, client)| me.reconcile(client, &mut replay).map(drop));
        let (result, usage) = heap::count(|| timed(&mut costs.rollbacks, roll_back));
        costs.rollback_allocations = result.map(|()| usage.allocations)?;

        let mut outbox = Packets::default();
        for (index, Seat { client, me, controls, .. }) in seats.iter_mut().enumerate() {
            controls.yaw = controls.yaw.wrapping_add_signed(rng.i16(-300..=300));
            if let Some(me) = me {
                let view = client.scene_time(*now);
                client.set_input(me.id(), controls, view)?;
                while client.poll_tick(*now).is_some() {
                    me.advance(client, |player, input| player.step(&input.value, TICK))?;
                }
            }
            client.tick(*now);
            outbox.drain(index, |buffer| client.poll_transmit(buffer));
        }
        outbox.iter().for_each(|(index, packet)| seats[index].up.send(*now, packet.to_vec()));
        Ok(())
    }

    /// The last tick did all the work that its figures are for.
    fn check(&self) -> Result<()> {
        let Self { players_rewound, ticks_replayed, .. } = *self;
        let is_in_time = |seat: &Seat| seat.input.as_ref().is_some_and(|input| !input.missed);
        ensure!(self.seats.iter().all(is_in_time), "an input was missed");
        ensure!(players_rewound == PLAYERS * PLAYERS, "{PLAYERS} rewinds found {players_rewound} players");
        ensure!(ticks_replayed == PLAYERS * ROLLBACK_TICKS, "{PLAYERS} rollbacks ran {ticks_replayed} ticks");
        Ok(())
    }
}

/// Runs a job, and notes its processor time in `cost`.
fn timed<T>(cost: &mut Duration, job: impl FnOnce() -> T) -> T {
    let mut result = None;
    *cost = timing::cpu_time(|| result = Some(job()));
    result.expect("the job has run")
}
