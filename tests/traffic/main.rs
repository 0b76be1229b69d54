//! The traffic figures, the packet dump, and the bytes of the packets themselves.

mod accounting;
mod dump;
mod game;
mod golden;
mod hints;
