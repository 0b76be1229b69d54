//! `skip` with `default`.

use std::time::Instant;

use netblob::{NetBlob, Replicated};

use crate::common::sent;
use crate::session::Session;

#[derive(NetBlob, Replicated)]
struct Seen {
    id: u8,
    #[net(skip, default = Instant::now())]
    at: Instant,
    #[net(default = Self::LABEL, skip)]
    label: &'static str,
}

impl Seen {
    const LABEL: &str = "new";
}

#[test]
fn a_skipped_field_starts_as_its_expression_each_time() {
    let seen = Seen { id: 3, at: Instant::now(), label: "old" };
    let mut session = Session::new(&seen);
    let later = Instant::now();
    for copy in [sent(&seen), session.get()] {
        assert_eq!((copy.id, copy.label), (3, "new"));
        assert!(copy.at >= later);
    }
}

#[test]
fn a_default_needs_no_default_trait_and_changes_no_hash() {
    #[derive(Debug, PartialEq)]
    struct Handle(u8);

    #[derive(NetBlob, Debug, PartialEq)]
    enum Event<T> {
        Opened(u8, #[net(skip, default = Vec::new())] Vec<T>, #[net(skip, default = Handle(7))] Handle),
    }

    #[derive(NetBlob)]
    enum Plain {
        Opened(u8),
    }

    assert_eq!(sent(&Event::Opened(1, vec![Handle(1)], Handle(2))), Event::Opened(1, vec![], Handle(7)));
    assert_eq!(netblob::schema_hash::<Event<Handle>>(), netblob::schema_hash::<Plain>());
}
