//! Marks instead of comparisons, and the audit.

use netblob::sim::Faults;
use netblob::{Config, FindingKind, ServerEvent, Tracked, field};

use crate::common::*;

#[test]
fn setters_mark_fields_and_a_sync_clears_the_marks() {
    let (mut net, id) = joined();
    let mut hero = Tracked::new(Hero::default());
    let handle = net.server.spawn(&*hero).unwrap();
    net.server.sync_tracked(handle, &mut hero).unwrap();
    hero.set_score(5);
    hero.items_mut().push(1);
    net.server.sync_tracked(handle, &mut hero).unwrap();
    net.step();
    assert_eq!(net.client(id).get(handle.id()).as_ref(), Some(&*hero));

    // No longer marked, so it does not overwrite this.
    net.server.sync(handle, &Hero::default()).unwrap();
    net.server.sync_tracked(handle, &mut hero).unwrap();
    net.step();
    assert_eq!(net.client(id).get(handle.id()), Some(Hero::default()));
}

#[test]
fn only_fields_marked_by_hand_are_looked_at_and_the_audit_names_the_others_once() {
    let (mut net, id) = joined_with(Config::default().audit(true), Faults::none());
    let handle = net.server.spawn(&Hero::default()).unwrap();
    let hero = Hero { score: 1, health: 2, heat: 500.0, ..Hero::default() };
    for _ in 0..2 {
        net.server.sync_fields(handle, &hero, &[field!(Hero, score), field!(Hero, heat)]).unwrap();
        net.step();
    }
    assert_eq!(net.client(id).get(handle.id()), Some(Hero { score: 1, heat: 100.0, ..Hero::default() }));
    let findings = server_events(&mut net.server).into_iter().map(|event| match event {
        ServerEvent::Finding(finding) => (finding.type_name, finding.field, finding.kind),
        other => panic!("{other:?}"),
    });
    let expected =
        [("Hero", "heat".into(), FindingKind::Saturated), ("Hero", "health".into(), FindingKind::MissedMark)];
    assert_eq!(findings.collect::<Vec<_>>(), expected);
}
