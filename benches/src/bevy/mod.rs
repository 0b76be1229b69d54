//! The `bevy` workload: `battle`'s game through netblob-bevy and through bevy_replicon, and a world that stands still.

mod bare;
mod ours;
mod peer;

use std::time::Duration;

use anyhow::Result;

use crate::battle::field::Field;
use crate::battle::{Links, SOLDIERS};
use crate::report::{Table, figure};
use crate::timing::median;

const STILL_SOLDIERS: usize = 10_000;

const WARM_UP_TICKS: usize = 180;
const SETTLING_TICKS: usize = 180;
const ROUNDS: usize = 7;
const TICKS_PER_ROUND: usize = 16;

/// How a soldier is laid out in components.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Whole,
    /// Motion, aim, ammunition, health and target.
    Split,
}

/// What one tick cost.
#[derive(Clone, Copy, Default)]
struct Cost {
    server: Duration,
    /// Of all clients together.
    clients: Duration,
    bytes: usize,
}

/// A server and its clients.
trait Contender {
    /// One frame of every app. With a field, the server's game first takes its soldiers from that.
    fn tick(&mut self, field: Option<&Field>) -> Cost;

    /// Fails unless every client holds every soldier.
    fn check(&mut self, field: &Field) -> Result<()>;
}

/// A contender's medians, for each tick and each client.
#[derive(Clone, Copy)]
struct Outcome {
    server_ms: f64,
    client_ms: f64,
    bytes: f64,
}

type Make = fn(&Field, &Links) -> Box<dyn Contender>;

const PLUGINS: [(&str, Make); 6] = [
    ("netblob-bevy, one component", |field, links| Box::new(ours::Plugin::new(field, links, Layout::Whole, false))),
    ("netblob-bevy, five", |field, links| Box::new(ours::Plugin::new(field, links, Layout::Split, false))),
    ("netblob-bevy, five, interpolated", |field, links| Box::new(ours::Plugin::new(field, links, Layout::Split, true))),
    ("bevy_replicon, one component", |field, links| Box::new(peer::Replicon::new(field, links, Some(Layout::Whole)))),
    ("bevy_replicon, five", |field, links| Box::new(peer::Replicon::new(field, links, Some(Layout::Split)))),
    ("bevy_replicon, one, packed", |field, links| Box::new(peer::Replicon::new(field, links, None))),
];

pub fn run() -> Result<()> {
    let bare: Make = |field, links| Box::new(bare::Runtime::new(field, links));
    let mut servers =
        measure(PLUGINS.map(|(_, make)| make).into_iter().chain([bare]), SOLDIERS, &Links::varied(), true)?;
    let bare = servers.pop().expect("it was added last");
    let [moving, still, empty] = [(SOLDIERS, true), (STILL_SOLDIERS, false), (0, false)]
        .map(|(soldiers, moves)| measure(PLUGINS.map(|(_, make)| make), soldiers, &Links::single(), moves));
    let (moving, still, empty) = (moving?, still?, empty?);

    let mut table = Table::new(&[
        "Bevy",
        "Server tick, ms",
        "Bytes per client and tick",
        "Client frame, ms",
        "With 10,000 still",
        "With none",
    ]);
    let server_cells = |outcome: Outcome| [format!("{:.2}", outcome.server_ms), format!("{:.0}", outcome.bytes)];
    table.row("netblob without Bevy", server_cells(bare));
    for (row, (name, _)) in PLUGINS.into_iter().enumerate() {
        let frames = [&moving, &still, &empty].map(|outcomes| format!("{:.3}", outcomes[row].client_ms));
        table.row(name, server_cells(servers[row]).into_iter().chain(frames));
    }
    table.print();

    // Our slower layout is held against their fastest.
    let fastest_peer =
        |outcomes: &[Outcome], time: fn(&Outcome) -> f64| outcomes[3..].iter().map(time).fold(f64::MAX, f64::min);
    figure("bevy.bytes_ratio_whole", servers[0].bytes / bare.bytes, 2);
    figure("bevy.bytes_ratio_split", servers[1].bytes / bare.bytes, 2);
    figure(
        "bevy.speedup",
        fastest_peer(&servers, |it| it.server_ms) / servers[0].server_ms.max(servers[1].server_ms),
        1,
    );
    figure("bevy.client_ratio_whole", moving[0].client_ms / moving[3].client_ms, 2);
    figure("bevy.client_ratio_split", moving[1].client_ms / moving[4].client_ms, 2);
    figure("bevy.still_ratio", still[2].client_ms / empty[2].client_ms, 2);
    Ok(())
}

/// Lets the contenders take turns at one game, and checks their clients.
fn measure(makes: impl IntoIterator<Item = Make>, soldiers: usize, links: &Links, moves: bool) -> Result<Vec<Outcome>> {
    let clients = links.round_trips.len();
    let start = |make: Make| {
        let field = Field::new(soldiers, true);
        (make(&field, links), field, Vec::new())
    };
    let play = |contender: &mut dyn Contender, field: &mut Field, ticks: usize| {
        (0..ticks).fold(Cost::default(), |sum, _| {
            if moves {
                field.step();
            }
            let cost = contender.tick(moves.then_some(field));
            Cost {
                server: sum.server + cost.server,
                clients: sum.clients + cost.clients,
                bytes: sum.bytes + cost.bytes,
            }
        })
    };
    let mut games: Vec<_> = makes.into_iter().map(start).collect();
    for (contender, field, _) in &mut games {
        play(&mut **contender, field, WARM_UP_TICKS);
    }
    for _ in 0..ROUNDS {
        for (contender, field, rounds) in &mut games {
            // The first tick of a turn finds the caches full of another contender.
            play(&mut **contender, field, 1);
            rounds.push(play(&mut **contender, field, TICKS_PER_ROUND));
        }
    }
    let finish = |(mut contender, field, rounds): (Box<dyn Contender>, Field, Vec<Cost>)| {
        (0..SETTLING_TICKS).for_each(|_| _ = contender.tick(None));
        contender.check(&field)?;
        let per_tick = |amount: fn(&Cost) -> f64| median(rounds.iter().map(amount).collect()) / TICKS_PER_ROUND as f64;
        Ok(Outcome {
            server_ms: per_tick(|cost| cost.server.as_secs_f64() * 1e3),
            client_ms: per_tick(|cost| cost.clients.as_secs_f64() * 1e3) / clients as f64,
            bytes: per_tick(|cost| cost.bytes as f64) / clients as f64,
        })
    };
    games.into_iter().map(finish).collect()
}
