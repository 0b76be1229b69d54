//! Types that are sent as another type, which they convert to and from without loss.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use core::sync::atomic::{self, Ordering};

use crate::codec::{Params, Plain};
use crate::schema::hash_name;

/// The proxy decides the bits and the schema hash. It must not be a single float, whose arrays have bits of their own.
macro_rules! sent_as {
    ([$($generics:tt)*] $keys:ty, $original:ty => $proxy:ty, $to:expr, $from:expr, id = $id:expr) => {
        const _: () = {
            use crate::codec::{DecodeResult, EncodeResult, Size, Structure, Wire};
            use crate::object::{Encoded, Items, Kind};
            use crate::quantize::Problem;
            use crate::schema::{Summary, Walk};
            use crate::stream::{Decoder, Encoder, Failure, Scratch};

            #[diagnostic::do_not_recommend]
            impl<$($generics)*> Wire<$keys> for $original
            where
                $proxy: Wire<$keys>,
            {
                const WIRE_ID: u64 = $id;
                const WIRE_SIZE: Size = <$proxy as Wire<$keys>>::WIRE_SIZE;
                const WIRE_PROBLEM: Option<Problem> = <$proxy as Wire<$keys>>::WIRE_PROBLEM;
                const WIRE_KIND: Kind = <$proxy as Wire<$keys>>::WIRE_KIND;
                const WIRE_STRUCTURE: Structure = <$proxy as Wire<$keys>>::WIRE_STRUCTURE;

                #[inline(always)]
                fn put_wire(&self, encoder: &mut Encoder<'_, '_>) -> EncodeResult {
                    <$proxy as Wire<$keys>>::put_wire(&$to(self), encoder)
                }

                #[inline(always)]
                fn take_wire<E: Failure>(decoder: &mut Decoder<'_, '_, E>) -> Result<Self, E> {
                    <$proxy as Wire<$keys>>::take_wire(decoder).map($from)
                }

                fn describe_wire(walk: &mut Walk) -> Summary {
                    <$proxy as Wire<$keys>>::describe_wire(walk)
                }

                fn round_wire(&mut self) {
                    let mut proxy = $to(&*self);
                    <$proxy as Wire<$keys>>::round_wire(&mut proxy);
                    *self = $from(proxy);
                }

                fn saturates_wire(&self) -> bool {
                    <$proxy as Wire<$keys>>::saturates_wire(&$to(self))
                }

                #[inline(always)]
                fn to_wire_words(&self, words: &mut [u64]) -> EncodeResult {
                    <$proxy as Wire<$keys>>::to_wire_words(&$to(self), words)
                }

                #[inline(always)]
                fn from_wire_words(words: &[u64]) -> DecodeResult<Self> {
                    <$proxy as Wire<$keys>>::from_wire_words(words).map($from)
                }

                fn to_wire_items(&self, items: &mut Items, scratch: &mut Scratch) -> EncodeResult {
                    <$proxy as Wire<$keys>>::to_wire_items(&$to(self), items, scratch)
                }

                fn from_wire_items(items: &[Encoded]) -> DecodeResult<Self> {
                    <$proxy as Wire<$keys>>::from_wire_items(items).map($from)
                }
            }
        };
    };
}

#[cfg(any(feature = "glam033", feature = "glam034", feature = "mint"))]
pub(super) use sent_as;

/// For a type that takes no keys.
macro_rules! plainly_as {
    ($name:ident => $proxy:ty, $to:expr, $from:expr) => {
        sent_as!([] Plain, $name => $proxy, $to, $from, id = hash_name(stringify!($name)));
    };
}

// The bytes are in a tuple so that an object holds them as one value, and not as a vector of numbers.
plainly_as!(Ipv4Addr => ([u8; 4],), |ip: &Self| (ip.octets(),), |(octets,)| Self::from(octets));
plainly_as!(Ipv6Addr => ([u8; 16],), |ip: &Self| (ip.octets(),), |(octets,)| Self::from(octets));

#[cfg(feature = "uuid")]
const _: () = {
    use uuid::Uuid;
    plainly_as!(Uuid => ([u8; 16],), |id: &Self| (id.into_bytes(),), |(bytes,)| Self::from_bytes(bytes));
};

plainly_as! {
    SocketAddrV4 => (Ipv4Addr, u16),
    |socket: &Self| (*socket.ip(), socket.port()),
    |(ip, port)| Self::new(ip, port)
}

// The flow and the scope are nearly always zero.
plainly_as! {
    SocketAddrV6 => (Ipv6Addr, u16, Option<(u32, u32)>),
    |socket: &Self| {
        let flow_and_scope = (socket.flowinfo(), socket.scope_id());
        (*socket.ip(), socket.port(), (flow_and_scope != (0, 0)).then_some(flow_and_scope))
    },
    |(ip, port, flow_and_scope): (_, _, Option<_>)| {
        let (flow, scope) = flow_and_scope.unwrap_or((0, 0));
        Self::new(ip, port, flow, scope)
    }
}

macro_rules! either_version {
    ($($name:ident: $v4:ty, $v6:ty;)*) => {$(
        plainly_as! {
            $name => Result<$v4, $v6>,
            |address: &Self| match *address {
                Self::V4(v4) => Ok(v4),
                Self::V6(v6) => Err(v6),
            },
            |either: Result<_, _>| either.map_or_else(Self::V6, Self::V4)
        }
    )*};
}

either_version! {
    IpAddr: Ipv4Addr, Ipv6Addr;
    SocketAddr: SocketAddrV4, SocketAddrV6;
}

macro_rules! atomics {
    ($($width:literal: $($name:ident $value:ty),+;)*) => {$($(
        #[cfg(target_has_atomic = $width)]
        sent_as! {
            [P: Params] P, atomic::$name => $value, |atomic: &Self| atomic.load(Ordering::Relaxed), Self::new,
            id = hash_name(stringify!($name))
        }
    )+)*};
}

atomics! {
    "8": AtomicBool bool, AtomicU8 u8, AtomicI8 i8;
    "16": AtomicU16 u16, AtomicI16 i16;
    "32": AtomicU32 u32, AtomicI32 i32;
    "64": AtomicU64 u64, AtomicI64 i64;
    "ptr": AtomicUsize usize, AtomicIsize isize;
}
