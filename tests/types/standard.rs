//! The types of `core`, `alloc` and `std`.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, LinkedList};
use std::convert::Infallible;
use std::ffi::{CStr, CString};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use std::num::{Saturating, Wrapping};
use std::ops::{Bound, Range, RangeInclusive};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, RwLock};
use std::time::{Duration, SystemTime};

use bitvec::prelude::*;
use netblob::{DecodeErrorKind, NetBlob, Replicated, max_bits, schema_hash, to_bytes};

use crate::common::{bit_len, refusal, round_trip, sent};
use crate::session::{Session, replicates, travels};

#[test]
fn addresses() {
    let (v4, v6) = (Ipv4Addr::new(192, 0, 2, 1), Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1));
    travels(&[v4, Ipv4Addr::LOCALHOST]);
    travels(&[v6, Ipv6Addr::LOCALHOST]);
    travels(&[IpAddr::V4(v4), IpAddr::V6(v6)]);
    travels(&[SocketAddrV4::new(v4, 80), SocketAddrV4::new(v4, 81)]);
    travels(&[SocketAddrV6::new(v6, 80, 0, 0), SocketAddrV6::new(v6, 80, 5, 6)]);
    travels(&[SocketAddr::from((v4, 80)), SocketAddr::from((v6, 80))]);
    assert_eq!(to_bytes(&SocketAddrV4::new(v4, 0x1234)).unwrap(), [192, 0, 2, 1, 0x34, 0x12]);
}

#[test]
fn borrowed_and_shared_values() {
    travels(&[Cow::Borrowed(&[1u8, 2][..]), Cow::Owned(vec![3])]);
    travels(&[Cow::Borrowed(&7u32), Cow::Owned(8)]);
    travels(&[Rc::new(1u64), Rc::new(2)]);
    travels::<Rc<str>>(&["one".into(), "two".into()]);
    travels::<Rc<[u16]>>(&[[1, 2].into(), [1, 3].into()]);
    assert_eq!(schema_hash::<(Cow<'_, [u8]>, Rc<u8>)>(), schema_hash::<(Vec<u8>, u8)>());
}

#[test]
fn c_strings_hold_no_zero() {
    travels(&[c"one".to_owned(), CString::default()]);
    travels::<Box<CStr>>(&[c"one".into(), c"two".into()]);
    assert_eq!(refusal::<CString>(&to_bytes(&vec![1u8, 0, 2]).unwrap()).kind(), DecodeErrorKind::OutOfRange);
}

#[test]
fn ranges_and_bounds() {
    travels(&[1u32..5, 1..9]);
    travels(&[1u32..=5, 2..=5]);
    travels(&[(1u32.., ..2u8, ..=3i16, ..), (9.., ..2, ..=4, ..)]);
    travels(&[Bound::Unbounded, Bound::Included(1u32), Bound::Included(2), Bound::Excluded(2)]);
    assert_eq!(refusal::<Bound<()>>(&[3]).kind(), DecodeErrorKind::OutOfRange);
}

#[test]
fn times_on_both_sides_of_the_epoch() {
    let (epoch, span) = (SystemTime::UNIX_EPOCH, Duration::new(1_700_000_000, 500));
    travels(&[epoch, epoch + span, epoch - span]);
    let too_late = to_bytes(&Ok::<_, Duration>(Duration::MAX)).unwrap();
    assert_eq!(refusal::<SystemTime>(&too_late).kind(), DecodeErrorKind::OutOfRange);
}

#[test]
fn other_collections() {
    travels(&[LinkedList::from([1u16, 2]), LinkedList::from([1, 3]), LinkedList::new()]);
    travels(&[bitvec![0; 3000], bitvec![1; 3], bitvec![0; 3001]]);
    travels(&[bitarr![0; 100], bitarr![1; 100]]);
    let (heap, other_order) = (BinaryHeap::from([1u8, 5, 3, 4]), BinaryHeap::from([5u8, 4, 3, 1]));
    assert_eq!(to_bytes(&heap), to_bytes(&other_order));
    assert_eq!(sent(&heap).into_sorted_vec(), [1, 3, 4, 5]);
}

#[test]
fn long_tuples_and_the_empty_enum() {
    let long = (0u8, 1u8, 2u8, 3u8, 4u8, 5u8, 6u8, 7u8, 8u8, 9u8, 10u8, 11u8, 12u8, 13u8, 14u8, 15u8);
    assert_eq!(to_bytes(&sent(&long)).unwrap(), Vec::from_iter(0..16));
    travels(&[Ok::<u32, Infallible>(1), Ok(2)]);
    assert_eq!(refusal::<Result<(), Infallible>>(&[1]).kind(), DecodeErrorKind::OutOfRange);
}

#[test]
fn plain_wrappers_are_sent_as_their_values() {
    travels(&[(Wrapping(1u32), Saturating(2i16), Reverse(3u8)), (Wrapping(u32::MAX), Saturating(-2), Reverse(3))]);
    travels(&[Wrapping(1u32), Wrapping(900)]);
    travels(&[Cell::new(1u32), Cell::new(2)]);
    travels(&[RefCell::new(vec![1u8]), RefCell::new(vec![1, 2])]);
    assert_eq!(schema_hash::<Mutex<Wrapping<u8>>>(), schema_hash::<u8>());
}

#[test]
fn keys_reach_into_wrappers_and_ranges() {
    #[derive(NetBlob, Replicated, Clone, Debug, PartialEq)]
    struct Keyed(
        #[net(bits = 3)] Wrapping<u8>,
        #[net(range = 0..=15)] Range<u32>,
        #[net(range = 0.0..=1.0, step = 0.5)] RangeInclusive<f32>,
        #[net(max_len = 3)] RefCell<String>,
    );
    let keyed = |number| Keyed(Wrapping(number), 1..number.into(), 0.0..=0.5, RefCell::default());
    assert_eq!(round_trip(keyed(7)), 3 + 8 + 4 + 2);
    replicates(&[keyed(7), keyed(2)]);
    let mut rough = Keyed { 2: 0.1..=0.6, ..keyed(7) };
    netblob::quantize(&mut rough);
    assert_eq!(rough, keyed(7));
}

#[test]
fn an_array_of_wrapped_floats_has_the_bits_that_its_hash_promises() {
    #[derive(NetBlob, Replicated, Clone, Debug, PartialEq)]
    struct Stepped<T>(#[net(step = 0.5)] Option<[T; 3]>);
    let floats = [1.5f32, -200.0, 0.0];
    let (plain, wrapped) = (Stepped(Some(floats)), Stepped(Some(floats.map(Cell::new))));
    assert_eq!(schema_hash::<Stepped<f32>>(), schema_hash::<Stepped<Cell<f32>>>());
    assert_eq!(max_bits::<Stepped<f32>>(), max_bits::<Stepped<Cell<f32>>>());
    assert_eq!(to_bytes(&plain), to_bytes(&wrapped));
    replicates(&[wrapped, Stepped(Some([1.0, -200.0, 0.0].map(Cell::new)))]);
    replicates(&[Stepped(Some(floats.map(|float| [float]))), Stepped(Some([[1.0], [-200.0], [0.0]]))]);
}

#[test]
fn locks_and_atomics() {
    #[derive(NetBlob, Replicated, Default)]
    struct Counters {
        list: Arc<Mutex<Vec<u8>>>,
        name: RwLock<String>,
        #[net(bits = 4)]
        hits: AtomicU32,
        done: AtomicBool,
    }
    let counters = Counters::default();
    assert_eq!(bit_len(&counters), 3 + 3 + 4 + 1);
    let mut session = Session::new(&counters);
    counters.list.lock().unwrap().push(1);
    counters.name.write().unwrap().push('a');
    counters.hits.store(9, Ordering::Relaxed);
    counters.done.store(true, Ordering::Relaxed);
    session.send(&counters);
    for Counters { list, name, hits, done } in [sent(&counters), session.get()] {
        assert_eq!((list.lock().unwrap().clone(), name.into_inner().unwrap()), (vec![1], "a".into()));
        assert_eq!((hits.into_inner(), done.into_inner()), (9, true));
    }
}

#[test]
fn a_value_that_cannot_be_borrowed_is_an_error_that_names_the_field() {
    #[derive(NetBlob, Default)]
    struct Busy {
        cell: RefCell<u8>,
    }
    let busy = Busy::default();
    let _borrow = busy.cell.borrow_mut();
    assert_eq!(to_bytes(&busy).unwrap_err().to_string(), "Busy.cell: the `RefCell` is mutably borrowed");
}
