//! A host and two guests travel to a camp, over QUIC on loopback with a slow and lossy link. One guest rides, each
//! arrival adds to a shared purse, and a stranger is turned away. It checks what every player saw, and stops.
#![expect(clippy::type_complexity, reason = "a Bevy query is spelled out as a type")]

mod game;
mod player;

use std::net::SocketAddr;
use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use netblob::Config;
use netblob::sim::Faults;
use netblob_bevy::prelude::*;
use netblob_bevy::quic::{Identity, QuicClient, QuicLink, QuicListener, QuicServer, ServerOptions, Trust};

use game::{GOLD_EACH, Login, PASSWORD};
use player::{Screen, Script};

const PARTY: usize = 3;
const FRAME: Duration = Duration::from_millis(10);
const MOST_FRAMES: usize = 3000;

fn config() -> Config {
    Config::default().hold_connections(true)
}

/// The apps' clocks move by one frame in each update, so the run takes no longer than its work.
fn app(name: &str, password: &str) -> App {
    let login = Login { name: name.into(), password: password.into() };
    let mut app = App::new();
    app.add_plugins((TimePlugin, ClientPlugin::default().config(config()), game::plugin, player::plugin))
        .insert_resource(Script { login, rides: name == "Eowyn", party: PARTY })
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    app
}

fn host(identity: &Identity) -> Result<(App, SocketAddr)> {
    let mut quic = QuicServer::bind("127.0.0.1:0", identity, ServerOptions::default())?;
    quic.follow_game_clock();
    let (mut app, address) = (app("Bilbo", PASSWORD), quic.local_addr());
    app.add_plugins(ServerPlugin::default().config(config()));
    app.world_mut().spawn(QuicListener::new(quic));
    app.world_mut().spawn(HostLink);
    Ok((app, address))
}

fn guest(name: &str, password: &str, address: SocketAddr, trust: &Trust) -> Result<App> {
    let mut quic = QuicClient::connect(address, trust, "")?;
    quic.follow_game_clock();
    quic.set_faults(Faults::none().delay(Duration::from_millis(50)).loss(0.02));
    let mut app = app(name, password);
    app.world_mut().spawn(QuicLink::new(quic));
    Ok(app)
}

fn screen(app: &App) -> &Screen {
    app.world().resource()
}

/// A game calls `App::run` on one app. This runs four in turn, so it calls `finish` and `update` itself.
fn main() -> Result {
    let identity = Identity::self_signed()?;
    let ((host, address), trust) = (host(&identity)?, Trust::fingerprint(identity.fingerprint()));
    let guest = |name, password| guest(name, password, address, &trust);
    let mut apps = [host, guest("Eowyn", PASSWORD)?, guest("Gimli", PASSWORD)?, guest("Grima", "friend")?];
    apps.iter_mut().for_each(App::finish);

    let is_over = |[party @ .., stranger]: &[App; PARTY + 1]| {
        let has_arrived = |screen: &Screen| screen.is_at_camp(PARTY) && screen.gold == GOLD_EACH * PARTY as u32;
        party.iter().map(screen).all(has_arrived) && screen(stranger).farewell.is_some()
    };
    for _ in 0..MOST_FRAMES {
        apps.iter_mut().for_each(App::update);
        if is_over(&apps) {
            return check(&apps);
        }
    }
    Err("the party never reached the camp".into())
}

fn check([party @ .., stranger]: &[App; PARTY + 1]) -> Result {
    for app in party {
        let (name, Screen { rider, gold, frames_to_move, corrections, .. }) =
            (&app.world().resource::<Script>().login.name, screen(app));
        let rider = rider.as_deref().ok_or("nobody was seen riding")?;
        println!(
            "{name} moved after {frames_to_move} frames, was corrected {corrections} times, saw {rider} ride, and has {gold} gold"
        );
        // Without prediction, a guest would wait for a round trip of 10 frames.
        if *frames_to_move > 3 || rider != "Eowyn" {
            return Err(format!("{name} saw the wrong game").into());
        }
    }
    let Screen { farewell, players, .. } = screen(stranger);
    let farewell = farewell.as_ref().map(EndReason::to_string).unwrap_or_default();
    println!("Grima was turned away: {farewell}");
    if !farewell.contains("not the password") || !players.is_empty() {
        return Err("the stranger was not refused properly".into());
    }
    Ok(())
}
