//! Bots walk about and shoot at each other. A hit on a bot's screen counts if the server finds the same victim.

use std::collections::{BTreeMap, BTreeSet};
use std::{f32::consts::TAU, time::Duration};

use anyhow::{Result, ensure};
use netblob::input::Input;
use netblob::predict::{Pawn, Settings};
use netblob::sim::{Faults, Frame, Network};
use netblob::{Config, Object, ObjectId, Protocol, Replicated, Server, Tick};

use super::{
    game::{self, Controls, FULL_SPEED, Player},
    run::Timing,
};

const GAME: Protocol = netblob::protocol! { objects: [Player], inputs: [Armed] };

const BOTS: u32 = 6;

/// One match has too few misses to tell their share.
const MATCHES: u64 = 4;

/// In metres. The shake is wider than a player, so some shots only graze.
const FIELD: f32 = 20.0;
const PLAYER_RADIUS: f32 = 0.4;
const SHAKE: f32 = 1.0;

/// The bots hold their fire for this long at both ends of a match.
const QUIET: Duration = Duration::from_secs(2);

#[derive(Replicated, Clone, Default)]
struct Armed {
    #[net(flatten)]
    controls: Controls,
    #[net(once)]
    shoot: bool,
}

/// The shooter, the tick of its input, and the victim.
type Hit = (ObjectId, Tick, ObjectId);

/// The share of the hits on the screen that count.
pub fn measure(faults: Faults, timing: Timing) -> Result<f64> {
    let (mut seen, mut counted) = (0, 0);
    for seed in 0..MATCHES {
        let (on_screen, on_server) = play(faults, timing, seed)?;
        seen += on_screen.len();
        counted += on_screen.intersection(&on_server).count();
    }
    ensure!(seen > 0, "no bot hit another");
    Ok(counted as f64 / seen as f64)
}

/// Gives the hits on the screens, and those on the server.
fn play(faults: Faults, timing: Timing, seed: u64) -> Result<(BTreeSet<Hit>, BTreeSet<Hit>)> {
    let mut net = Network::new(&GAME, Config::default().tick_length(timing.tick).scenes(true), faults, seed);
    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut players, mut bots) = (Vec::new(), BTreeMap::new());
    for number in 0..BOTS {
        let connection = net.connect();
        net.freeze_until(connection, timing.frame * (BOTS + number) / BOTS);
        net.set_clock_drift(connection, timing.drift);
        net.set_frame_length(connection, timing.frame);
        let player = Player { position: [(); 2].map(|()| (rng.f32() - 0.5) * FIELD), ..Player::default() };
        let object = net.server.spawn(&player)?;
        net.server.set_owner(object, connection)?;
        players.push((object, player));
        bots.insert(connection, Bot::new(rng.fork(), timing));
    }

    let mut on_server = BTreeSet::new();
    while net.now() < QUIET + timing.length + QUIET {
        let (mut served, mut played) = (Ok(()), Vec::new());
        net.step_game(
            |server| served = serve(server, &mut players, timing.tick).map(|hits| on_server.extend(hits)),
            |frame| played.extend(bots.get_mut(&frame.connection).map(|bot| bot.frame(frame))),
        );
        played.into_iter().chain([served]).collect::<Result<()>>()?;
    }
    Ok((bots.into_values().flat_map(|bot| bot.hits).collect(), on_server))
}

fn serve(server: &mut Server, players: &mut [(Object<Player>, Player)], tick: Duration) -> Result<Vec<Hit>> {
    while server.poll_event().is_some() {}
    let mut hits = Vec::new();
    for (object, player) in players {
        while let Some(late) = server.take_late_press(*object)? {
            hits.extend(judge(server, &late, player));
        }
        let input = server.take_input::<Armed>(*object)?;
        player.step(&input.value.controls, tick);
        if input.value.shoot {
            hits.extend(judge(server, &input, player));
        }
        server.sync(*object, player)?;
    }
    Ok(hits)
}

fn judge(server: &Server, input: &Input<Armed>, shooter: &Player) -> Option<Hit> {
    hit(input, shooter, server.scene(server.owner(input.pawn)?, input.view).all())
}

/// The nearest player in the way of a shot.
fn hit(input: &Input<Armed>, shooter: &Player, players: impl Iterator<Item = (ObjectId, Player)>) -> Option<Hit> {
    let (sin, cos) = input.value.controls.heading();
    let in_the_way = players.filter(|&(id, _)| id != input.pawn).filter_map(|(id, player)| {
        let [x, y] = shooter.way_to(&player);
        let (ahead, aside) = (x * cos + y * sin, x * sin - y * cos);
        (ahead > 0.0 && aside.abs() < PLAYER_RADIUS).then_some((ahead, id))
    });
    in_the_way.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, victim)| (input.pawn, input.tick, victim))
}

struct Bot {
    timing: Timing,
    me: Option<Pawn<Player, Armed>>,
    hands: Hands,
    hits: Vec<Hit>,
}

impl Bot {
    fn new(rng: fastrand::Rng, timing: Timing) -> Self {
        let hands = Hands { rng, walk: [0; 2], next_turn: Duration::ZERO, next_shot: QUIET };
        Self { timing, me: None, hands, hits: Vec::new() }
    }

    fn frame(&mut self, Frame { client, now, network_time, .. }: Frame<'_>) -> Result<()> {
        while client.poll_event().is_some() {}
        let view = client.scene_time(now);
        let Some(me) = Pawn::follow(&mut self.me, client, Settings::default())? else { return Ok(()) };
        let step = |player: &mut Player, input: &Input<Armed>| {
            player.step(&input.value.controls, self.timing.tick);
            input.clone()
        };
        me.reconcile(client, step)?;

        let others = client.scene(view).all::<Player>().filter(|&(id, _)| id != me.id());
        let ways = others.map(|(_, other)| me.value().way_to(&other));
        let nearest = ways.min_by(|a, b| a[0].hypot(a[1]).total_cmp(&b[0].hypot(b[1])));
        let mut armed = self.hands.aim(network_time, nearest.unwrap_or_default());
        armed.shoot &= network_time < QUIET + self.timing.length;
        client.set_input(me.id(), &armed, view)?;

        while client.poll_tick(now).is_some() {
            let input = me.advance(client, step)?;
            if input.value.shoot {
                self.hits.extend(hit(&input, me.value(), client.scene(input.view).all()));
            }
        }
        Ok(())
    }
}

struct Hands {
    rng: fastrand::Rng,
    walk: [i16; 2],
    next_turn: Duration,
    next_shot: Duration,
}

impl Hands {
    /// Faces a target, walks at random, and shoots about three times a second.
    fn aim(&mut self, now: Duration, way: [f32; 2]) -> Armed {
        if now >= self.next_turn {
            self.next_turn = now + Duration::from_millis(self.rng.u64(200..900));
            self.walk = [(); 2].map(|()| self.rng.i16(-1..=1) * FULL_SPEED);
        }
        let shoot = now >= self.next_shot;
        if shoot {
            self.next_shot = now + Duration::from_millis(self.rng.u64(250..500));
        }
        let [x, y] = way.map(|axis| axis + (self.rng.f32() - 0.5) * SHAKE);
        let [forward, side] = self.walk;
        Armed { controls: Controls { yaw: game::angle(y.atan2(x) / TAU), forward, side, ..Controls::default() }, shoot }
    }
}
