//! Blobs as messages.

use aeronet_io::Session;
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use netblob::sim::Faults;
use netblob::{Error, SendOptions, TargetKey};
use netblob_bevy::*;

use crate::game::*;
use crate::rig::{FRAME, Rig, bad_link};

fn causes(app: &mut App) -> Vec<Cause> {
    app.take::<NetError>().into_iter().map(|error| error.cause).collect()
}

#[test]
fn reliable_blobs_arrive_once_and_in_order_both_ways() {
    let mut rig = Rig::new(1, bad_link());
    for number in 0..200 {
        rig.server.write(ToClients::all(Say(number)));
        rig.clients[0].write(ToServer::new(Say(number)));
        rig.step();
    }
    assert_eq!(rig.each(App::said), [Vec::from_iter(0..200)]);
    let heard: Vec<_> = rig.server.take::<FromClient<Say>>().iter().map(|say| (say.client, say.blob.0)).collect();
    assert_eq!(heard, Vec::from_iter((0..200).map(|number| (rig.session(0), number))));
}

#[test]
fn a_blob_reaches_just_its_recipients() {
    let mut rig = Rig::new(3, Faults::none());
    let [a, b, c] = [0, 1, 2].map(|client| rig.session(client));
    let entity = rig.spawn((Id(1), OwnedBy(c)));
    rig.server.write(ToClients::one(a, Say(1)));
    rig.server.write(ToClients::many([b, c, entity], Say(2)));
    rig.server.write(ToClients::all_except(b, Say(3)));
    rig.settle();
    rig.server.write(ToClients::owner(entity, Say(4)));
    assert_eq!(rig.each(App::said), [vec![1, 3], vec![2], vec![2, 3, 4]]);
}

#[derive(Resource, Default)]
struct Speakers(Vec<(u32, u32)>);

#[test]
fn an_attachment_finds_its_entity_whole_in_its_first_and_last_frames() {
    fn listen(mut said: MessageReader<FromServer<Say>>, ids: Query<&Id, With<Replica>>, mut log: ResMut<Speakers>) {
        log.0.extend(said.read().map(|say| (ids.get(say.target.unwrap()).unwrap().0, say.blob.0)));
    }
    let (mut rig, mut client) = (Rig::new(0, bad_link()), client_app());
    client.init_resource::<Speakers>().add_systems(Update, listen);
    rig.join(client);
    rig.settle();
    for id in 0..30 {
        let entity = rig.spawn(Id(id));
        rig.server.write(ToClients::all(Say(0)).on(entity));
        rig.run(1 + id as usize);
        rig.server.write(ToClients::all(Say(1)).on(entity));
        rig.server.world_mut().despawn(entity);
    }
    assert_eq!(rig.each(|client| client.ids().len()), [0]);
    let mut speakers = rig.clients[0].world_mut().remove_resource::<Speakers>().unwrap().0;
    speakers.sort_by_key(|&(id, _)| id);
    assert_eq!(speakers, Vec::from_iter((0..30).flat_map(|id| [(id, 0), (id, 1)])));
}

#[test]
fn a_client_attaches_only_to_what_it_owns() {
    let mut rig = Rig::new(2, Faults::none());
    let (owner, key) = (rig.session(0), TargetKey::new(3));
    let entity = rig.spawn((Id(1), OwnedBy(owner)));
    rig.settle();
    for client in &mut rig.clients {
        let replica = client.find(1);
        client.write(ToServer::new(Say(9)).on_part(replica, key));
    }
    let errors = rig.each(causes);
    assert!(errors[0].is_empty() && matches!(errors[1][..], [Cause::Refused(Error::NotOwner(_))]));
    let heard: Vec<_> = rig.server.take::<FromClient<Say>>().iter().map(|s| (s.client, s.target, s.key)).collect();
    assert_eq!(heard, [(owner, Some(entity), Some(key))]);
}

#[test]
fn a_blob_that_cannot_be_sent_is_reported_and_later_ones_flow() {
    let mut rig = Rig::new(1, Faults::none());
    let stranger = rig.server.world_mut().spawn_empty().id();
    rig.server.write(ToClients::one(stranger, Say(1)));
    rig.server.write(ToClients::all(Say(2)).on(stranger));
    rig.server.write(ToClients::all(Say(3)));
    rig.clients[0].write(ToServer::new(Map(Vec::new())));
    assert_eq!(rig.each(App::said), [[3]]);
    assert_eq!(causes(&mut rig.server), [Cause::NotAClient(stranger), Cause::NotReplicated(stranger)]);
    assert!(matches!(causes(&mut rig.clients[0])[..], [Cause::Refused(Error::WrongSender(_))]));

    let mut offline = client_app();
    offline.finish();
    offline.write(ToServer::new(Say(1)));
    offline.update();
    assert_eq!(causes(&mut offline), [Cause::Refused(Error::Disconnected)]);
}

#[test]
fn only_an_urgent_blob_leaves_between_ticks() {
    let mut rig = Rig::with(server_app(ServerPlugin::default().tick_interval(FRAME * 100)), Faults::none());
    rig.join(client_app());
    rig.run(310);
    rig.server.write(ToClients::all(Say(1)).options(SendOptions::new().urgent()));
    rig.step();
    assert_eq!(rig.clients[0].said(), [1]);
    rig.server.write(ToClients::all(Say(2)));
    assert_eq!(rig.each(App::said), [[]]);
    rig.run(100);
    assert_eq!(rig.clients[0].said(), [2]);
}

#[test]
fn a_download_shows_progress_and_survives_a_shrinking_mtu() {
    let mut rig = Rig::new(1, bad_link());
    let map = Map((0..60_000_u32).map(|at| (at % 251) as u8).collect());
    rig.server.write(ToClients::all(map.clone()));
    let mut halfway = false;
    for frame in 0..1000 {
        rig.edit_session(0).get_mut::<Session>().unwrap().set_mtu([1200, 320][frame / 5 % 2]).unwrap();
        rig.step();
        halfway |= rig.clients[0].world().resource::<NetClient>().downloads().any(|progress| progress.done > 0);
    }
    let maps: Vec<_> = rig.clients[0].take::<FromServer<Map>>().into_iter().map(|message| message.blob).collect();
    assert!(halfway && maps == [map]);
}
