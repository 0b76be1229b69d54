//! The same bits as netblob's, written by hand over two kinds of bit stream.

use std::marker::PhantomData;

use bitvec::prelude::*;

use super::contenders::{Buffer, Format};
use super::quantized::Quantized;
use crate::player::Stance;

/// Moves up to 56 bits at a bit position. `put` is called with rising positions, and `partial` is its own.
pub trait Stream {
    fn put(buf: &mut [u8], at: usize, partial: &mut u64, bits: u64, count: usize);
    fn take(bytes: &[u8], at: usize, count: usize) -> u64;
}

#[derive(Default)]
pub struct OverBitvec;

impl Stream for OverBitvec {
    #[inline(always)]
    fn put(buf: &mut [u8], at: usize, _: &mut u64, bits: u64, count: usize) {
        buf.view_bits_mut::<Lsb0>()[at..at + count].store_le(bits);
    }

    #[inline(always)]
    fn take(bytes: &[u8], at: usize, count: usize) -> u64 {
        bytes.view_bits::<Lsb0>()[at..at + count].load_le()
    }
}

#[derive(Default)]
pub struct OverWords;

impl Stream for OverWords {
    #[inline(always)]
    fn put(buf: &mut [u8], at: usize, partial: &mut u64, bits: u64, count: usize) {
        let word = *partial | bits << (at % 8);
        buf[at / 8..][..8].copy_from_slice(&word.to_le_bytes());
        *partial = word >> ((at % 8 + count) & !7);
    }

    #[inline(always)]
    fn take(bytes: &[u8], at: usize, count: usize) -> u64 {
        assert!(at + count <= bytes.len() * 8);
        let start = (at / 8).min(bytes.len() - 8);
        u64::from_le_bytes(bytes[start..][..8].try_into().unwrap()) >> (at - start * 8) & ((1 << count) - 1)
    }
}

pub type Bitvec = ByHand<OverBitvec>;
pub type Fused = ByHand<OverWords>;

/// Neighbouring fields are fused into one access.
#[derive(Default)]
pub struct ByHand<S>(Buffer, PhantomData<S>);

struct Writer<'a, S> {
    buf: &'a mut [u8],
    at: usize,
    partial: u64,
    stream: PhantomData<S>,
}

impl<'a, S: Stream> Writer<'a, S> {
    #[inline(always)]
    fn new(buf: &'a mut [u8]) -> Self {
        Self { buf, at: 0, partial: 0, stream: PhantomData }
    }

    #[inline(always)]
    fn put(&mut self, bits: u64, count: usize) {
        S::put(self.buf, self.at, &mut self.partial, bits, count);
        self.at += count;
    }

    #[inline(always)]
    fn player(&mut self, value: &Quantized) {
        let ([x, y, z], [vx, vy, vz]) = (value.position, value.velocity);
        self.put(u64::from(value.id) | u64::from(x) << 12 | u64::from(y) << 32, 52);
        self.put(u64::from(z) | u64::from(vx) << 20 | u64::from(vy) << 34, 48);
        self.put(u64::from(vz) | u64::from(value.rotation) << 14 | u64::from(value.health) << 46, 53);
        let flags = u64::from(value.firing) | u64::from(value.grounded) << 1 | u64::from(value.crouching) << 2;
        let (target, count) = value.target.map_or((0, 6), |target| (u64::from(target) << 1 | 1, 22));
        self.put(value.stance as u64 | flags << 2 | target << 5, count);
    }

    #[inline(always)]
    fn finish(self) -> &'a [u8] {
        &self.buf[..self.at.div_ceil(8)]
    }
}

#[inline(always)]
fn read_player<S: Stream>(bytes: &[u8], at: &mut usize) -> Quantized {
    let mut take = |count| {
        *at += count;
        S::take(bytes, *at - count, count)
    };
    let (a, b, c, d) = (take(52), take(48), take(53), take(6));
    Quantized {
        id: a as u16 & 0xfff,
        position: [(a >> 12) as u32 & 0xf_ffff, (a >> 32) as u32, b as u32 & 0xf_ffff],
        velocity: [(b >> 20) as u16 & 0x3fff, (b >> 34) as u16, c as u16 & 0x3fff],
        rotation: (c >> 14) as u32,
        health: (c >> 46) as u8,
        stance: Stance::ALL[d as usize & 3],
        firing: d & 4 != 0,
        grounded: d & 8 != 0,
        crouching: d & 16 != 0,
        target: (d & 32 != 0).then(|| take(16) as u16),
    }
}

impl<S: Stream + Default> Format<Quantized> for ByHand<S> {
    #[inline(always)]
    fn write(&mut self, value: &Quantized) -> &[u8] {
        let mut writer = Writer::<S>::new(&mut self.0.0);
        writer.player(value);
        writer.finish()
    }

    #[inline(always)]
    fn read(&mut self, bytes: &[u8]) -> Quantized {
        read_player::<S>(bytes, &mut 0)
    }
}

impl<S: Stream + Default> Format<Vec<Quantized>> for ByHand<S> {
    fn write(&mut self, values: &Vec<Quantized>) -> &[u8] {
        let mut writer = Writer::<S>::new(&mut self.0.0);
        writer.put(values.len() as u64, 16);
        for value in values {
            writer.player(value);
        }
        writer.finish()
    }

    fn read(&mut self, bytes: &[u8]) -> Vec<Quantized> {
        let mut at = 16;
        (0..S::take(bytes, 0, 16)).map(|_| read_player::<S>(bytes, &mut at)).collect()
    }
}
