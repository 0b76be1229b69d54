//! A headless server and client over a WebSocket on loopback. The client hits a boss until it dies, and both stop.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use aeronet_io::connection::LocalAddr;
use aeronet_websocket::client::{ClientConfig, WebSocketClient, WebSocketClientPlugin};
use aeronet_websocket::server::{ServerConfig, WebSocketServer, WebSocketServerPlugin};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimePlugin;
use netblob::{NetBlob, Replicated};
use netblob_bevy::*;

#[derive(Component, Replicated)]
struct Boss {
    #[net(initial_only, max_len = 32)]
    name: String,
    #[net(range = 0..=100, notify)]
    health: u8,
}

#[derive(NetBlob)]
#[net(from = client, unowned)]
struct Hit {
    #[net(range = 0..=50)]
    damage: u8,
}

#[derive(NetBlob)]
struct LastWords(String);

/// Both sides register the same types.
fn protocol(app: &mut App) {
    app.replicate::<Boss>().add_blob::<Hit>().add_blob::<LastWords>();
}

fn server() -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, WebSocketServerPlugin, ServerPlugin::default(), protocol))
        .add_systems(Startup, |mut commands: Commands| {
            let config = ServerConfig::builder().with_bind_address((Ipv4Addr::LOCALHOST, 0).into());
            commands.spawn(AcceptClients).queue(WebSocketServer::open(config.with_no_encryption()));
            commands.spawn((Replicate, Boss { name: "Gorm".into(), health: 100 }));
        })
        .add_systems(Update, take_hits);
    app
}

fn take_hits(mut hits: MessageReader<FromClient<Hit>>, mut bosses: Query<&mut Boss>, mut commands: Commands) {
    for hit in hits.read() {
        if let Some(entity) = hit.target
            && let Ok(mut boss) = bosses.get_mut(entity)
        {
            boss.health = boss.health.saturating_sub(hit.blob.damage);
            if boss.health == 0 {
                commands.write_message(ToClients::all(LastWords("So soon?".into())).on(entity));
                commands.entity(entity).try_despawn();
            }
        }
    }
}

fn client(server: SocketAddr) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, WebSocketClientPlugin, ClientPlugin::default(), protocol))
        .add_systems(Startup, move |mut commands: Commands| {
            // aeronet's server has no such setting, so TCP may still hold its updates back.
            let config = ClientConfig::builder().with_no_encryption().disable_nagle();
            commands.spawn(ServerLink).queue(WebSocketClient::connect(config, format!("ws://{server}")));
        })
        .add_systems(Update, (attack, report));
    app
}

fn attack(bosses: Query<(Entity, &Boss), Changed<Boss>>, mut hits: MessageWriter<ToServer<Hit>>) {
    for (entity, _) in bosses.iter().filter(|(_, boss)| boss.health > 0) {
        hits.write(ToServer::new(Hit { damage: 30 }).on(entity));
    }
}

fn report(
    bosses: Query<&Boss>,
    mut changes: MessageReader<Notified<Boss>>,
    mut last_words: MessageReader<FromServer<LastWords>>,
    mut exit: MessageWriter<AppExit>,
) -> Result {
    for notified in changes.read() {
        let (BossChange::Health { old }, boss) = (&notified.change, bosses.get(notified.entity)?);
        println!("{} falls from {old} to {}", boss.name, boss.health);
    }
    for words in last_words.read() {
        println!("{} says {:?}", bosses.get(words.target.ok_or("no speaker")?)?.name, words.blob.0);
        exit.write(AppExit::Success);
    }
    Ok(())
}

/// A game calls `App::run` on one app. This runs both in turn, so it calls `finish` and `update` itself.
fn main() -> Result {
    let (mut apps, start) = (vec![server()], Instant::now());
    apps[0].finish();
    while apps.iter().all(|app| app.should_exit().is_none()) {
        if start.elapsed() > Duration::from_secs(60) {
            return Err("the boss is still alive after a minute".into());
        }
        apps.iter_mut().for_each(App::update);
        if let [server] = &mut apps[..]
            && let Some(&LocalAddr(address)) = server.world_mut().query::<&LocalAddr>().iter(server.world()).next()
        {
            apps.push(client(address));
            apps[1].finish();
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}
