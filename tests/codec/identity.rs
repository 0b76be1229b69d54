//! Type IDs, schema hashes and protocols.

use std::collections::BTreeSet;

use netblob::{Audience, Channel, Delivery, NetBlob, NetTypeId, Protocol, RawBits, Replicated, schema_hash};
use netblob_core::internal::{FieldOrder, Origin};
use netblob_core::internal::{as_raw, from_raw, is_raw};

mod lobby {
    #[derive(netblob::NetBlob, netblob::Replicated)]
    pub struct Chat(pub String);
}

#[derive(NetBlob)]
#[net(ordered, channel = 3, from = client, unowned)]
struct Chat(String);

#[derive(NetBlob)]
#[net(name = "Chat")]
struct Renamed;

#[derive(NetBlob)]
#[net(id = 0xffff_ffff_ffff_fff0)]
struct Numbered;

#[test]
fn the_id_follows_the_name_and_not_the_module() {
    assert_eq!([lobby::Chat::BLOB_ID, Renamed::BLOB_ID], [Chat::BLOB_ID; 2]);
    assert_eq!(Numbered::BLOB_ID, NetTypeId::from_bits(0xffff_ffff_ffff_fff0));
}

/// The schema hash of the last of these items, which must be called `It`.
macro_rules! hash_of {
    ($derive:ident: $($item:item)*) => {{
        $(#[derive($derive)] #[allow(dead_code)] $item)*
        hash_of!(@$derive)
    }};
    (@NetBlob) => { schema_hash::<It>() };
    (@Replicated) => { It::LAYOUT.schema_hash() };
}

#[test]
fn every_change_to_an_encoding_changes_the_hash() {
    let hashes = [
        hash_of!(NetBlob: struct It(u8, bool);),
        hash_of!(NetBlob: struct It(bool, u8);),
        hash_of!(NetBlob: struct It(i8, bool);),
        hash_of!(NetBlob: struct It(#[net(bits = 7)] u8, bool);),
        hash_of!(NetBlob: struct It(#[net(range = 1..=128)] u8, bool);),
        hash_of!(NetBlob: struct It(#[net(varint)] u8, bool);),
        hash_of!(NetBlob: struct It(Option<u8>, bool);),
        hash_of!(NetBlob: struct Inner(u8); struct It(Vec<Inner>);),
        hash_of!(NetBlob: struct Inner(u16); struct It(Vec<Inner>);),
        hash_of!(NetBlob: struct Inner(u16); struct It(#[net(max_len = 65_535)] Vec<Inner>);),
        hash_of!(NetBlob: struct It(#[net(range = 0.0..=1.0, bits = 8)] f32);),
        hash_of!(NetBlob: struct It(#[net(range = 0.0..=2.0, bits = 8)] f32);),
        hash_of!(NetBlob: struct It(#[net(step = 0.1)] [f32; 3]);),
        hash_of!(NetBlob: struct It(#[net(step = 0.2)] [f32; 3]);),
        hash_of!(NetBlob: struct It(#[net(step = 0.2)] (f32, f32, f32));),
        hash_of!(NetBlob: enum It { A, B }),
        hash_of!(NetBlob: enum It { A, B, C }),
        hash_of!(NetBlob: enum It { B = 1, A = 0 }),
    ];
    assert_eq!(BTreeSet::from(hashes).len(), hashes.len());
}

#[test]
fn names_and_skipped_fields_leave_the_hash_alone() {
    assert_eq!(
        hash_of!(NetBlob: struct It { a: u8, b: Vec<bool> }),
        hash_of!(NetBlob: struct It(#[net(bits = 8)] u16, #[net(skip)] f32, Box<[bool]>);),
    );
}

#[test]
fn an_objects_hash_covers_conditions_and_rates() {
    const TEAM: Audience = Audience::new(0);
    const GUILD: Audience = Audience::new(1);
    let hashes = [
        hash_of!(Replicated: struct It(f32, f32);),
        hash_of!(Replicated: struct It(#[net(owner_only)] f32, f32);),
        hash_of!(Replicated: struct It(#[net(audience = TEAM)] f32, f32);),
        hash_of!(Replicated: struct It(#[net(audience = GUILD)] f32, f32);),
        hash_of!(Replicated: struct It(#[net(rate = 1)] f32, f32);),
        hash_of!(Replicated: struct It(Box<f32>, f32);),
    ];
    assert_eq!(BTreeSet::from(hashes).len(), hashes.len());
    assert_eq!(hashes[0], hash_of!(Replicated: struct It(#[net(notify, interpolate)] f32, f32);));
}

#[test]
fn a_protocol_carries_each_types_delivery() {
    const GAME: Protocol = netblob::protocol! { objects: [lobby::Chat], blobs: [Chat, Numbered] };
    let routes: Vec<_> = GAME.blob_types().iter().map(|it| (it.delivery, it.channel, it.from, it.unowned)).collect();
    let default = (Delivery::Reliable, Channel::DEFAULT, Origin::Server, false);
    assert_eq!(routes, [(Delivery::Ordered, Channel::new(3), Origin::Client, true), default]);
    assert_eq!(GAME.object_types()[0].id, lobby::Chat::OBJECT_ID);
    assert!(netblob::protocol! {}.blob_types().is_empty());
}

#[test]
fn the_builder_names_types_with_one_id() {
    let builder = Protocol::builder().blob::<Chat>().object::<lobby::Chat>().blob::<Numbered>();
    assert_eq!(builder.clone().build().unwrap().blob_types().len(), 2);
    let error = builder.blob::<Renamed>().build().unwrap_err();
    assert!(error.to_string().starts_with("`Chat` and `Renamed` have the same type ID"));
}

#[test]
fn a_struct_of_raw_bits_alone_lends_them_within_its_limit() {
    #[derive(NetBlob, Debug, PartialEq)]
    struct Map(#[net(max_len = 2)] RawBits, #[net(skip)] u8);

    let [fits, long] = [2, 3].map(|len| RawBits::from(vec![7; len]));
    assert!(is_raw::<Map>() && !is_raw::<Chat>());
    assert_eq!(as_raw(&Map(fits.clone(), 1)), Some(Ok(&fits)));
    assert_eq!(from_raw(fits.clone()), Ok(Map(fits, 0)));
    assert_eq!(as_raw(&Map(long.clone(), 0)).unwrap().unwrap_err().type_name(), Some("Map"));
    assert!(from_raw::<Map>(long).is_err());
}

#[test]
fn namesakes_with_one_id_are_told_apart() {
    assert_ne!((Chat::BLOB_TYPE.type_name)(), (lobby::Chat::BLOB_TYPE.type_name)());
    assert_eq!((lobby::Chat::OBJECT_TYPE.type_id)(), std::any::TypeId::of::<lobby::Chat>());
}

#[test]
fn field_orders_list_the_sent_names_at_every_depth() {
    #[derive(NetBlob, Replicated)]
    struct Stats {
        health: u8,
        #[net(skip)]
        _flash: u8,
        r#type: u8,
    }

    #[derive(NetBlob)]
    enum Order {
        Halt,
        Heal(Option<Stats>),
        Queue { orders: Vec<Order>, repeat: bool },
    }

    #[derive(Replicated)]
    struct Unit {
        order: Order,
        #[net(flatten)]
        stats: Stats,
    }

    let lines = |orders: Vec<FieldOrder>| -> Vec<_> {
        orders.iter().map(|order| format!("{}: {}", order.site, order.names.join(" "))).collect()
    };
    let order = ["Order: Halt Heal Queue", "Order::Heal: 0", "Order::Queue: orders repeat", "Stats: health type"];
    assert_eq!(lines((Order::BLOB_TYPE.field_orders)()), order);
    let unit = [&["Unit: order stats"], &order[..], &["Stats: health type"]].concat();
    assert_eq!(lines((Unit::OBJECT_TYPE.field_orders)()), unit);
}
