//! Time on the screen: the client's clock, sampling, and scenes.

mod clock;
mod common;
mod delay;
mod events;
mod game;
mod model;
mod objects;
mod sampling;
mod secrecy;
mod values;
