//! Which congestion controller a connection obeys. There is always one, and never two.
//!
//! netblob's runs whenever the connection has a budget. QUIC's would fight it: Cubic takes every lost packet for
//! congestion, and once an outage has filled its window it sends only probes, at doubling intervals.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Instant;

use quinn_proto::RttEstimator;
use quinn_proto::congestion::{Controller, ControllerFactory, Cubic};

/// A window over `u32::MAX` also turns quinn's pacing off.
const OPEN_WINDOW: u64 = u64::MAX;

/// quinn remembers each packet until a later one is acknowledged. This bounds that memory for a peer that answers
/// netblob but never QUIC. In a true outage netblob gives up first.
const MAX_UNACKNOWLEDGED: u64 = 1 << 15;

/// Who decides what may leave.
#[derive(Clone, Copy)]
pub(crate) enum Control {
    /// Cubic: during the handshake, and while the budget is unlimited.
    Quic,
    /// netblob's own controller.
    Netblob,
    /// The last few packets leave at once. quinn would hold the goodbye behind a datagram that waits for the window.
    Closing,
}

/// A connection's current [`Control`]. quinn builds a controller from it for each path that the connection takes.
#[derive(Clone, Default)]
pub(crate) struct ControlSwitch(Arc<AtomicU8>);

impl ControlSwitch {
    pub(crate) fn set(&self, control: Control) {
        self.0.store(control as u8, Ordering::Relaxed);
    }

    pub(crate) fn is(&self, control: Control) -> bool {
        self.0.load(Ordering::Relaxed) == control as u8
    }
}

impl ControllerFactory for ControlSwitch {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        let cubic = Cubic::new(Arc::default(), now, mtu);
        Box::new(Switched { switch: Self::clone(&self), cubic, last_sent: 0, last_acknowledged: None })
    }
}

/// Cubic while QUIC is in control, and an open window otherwise. Cubic learns only from packets under its control.
#[derive(Clone)]
struct Switched {
    switch: ControlSwitch,
    cubic: Cubic,
    last_sent: u64,
    /// Starts just before the first packet on this path.
    last_acknowledged: Option<u64>,
}

impl Controller for Switched {
    fn window(&self) -> u64 {
        let unacknowledged = self.last_sent.saturating_sub(self.last_acknowledged.unwrap_or(0));
        let is_left_to_netblob = self.switch.is(Control::Netblob) && unacknowledged < MAX_UNACKNOWLEDGED;
        if is_left_to_netblob || self.switch.is(Control::Closing) { OPEN_WINDOW } else { self.cubic.window() }
    }

    fn on_sent(&mut self, now: Instant, bytes: u64, packet: u64) {
        self.last_sent = packet;
        self.last_acknowledged.get_or_insert(packet.saturating_sub(1));
        self.cubic.on_sent(now, bytes, packet);
    }

    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, app_limited: bool, rtt: &RttEstimator) {
        if self.switch.is(Control::Quic) {
            self.cubic.on_ack(now, sent, bytes, app_limited, rtt);
        }
    }

    fn on_end_acks(&mut self, now: Instant, in_flight: u64, app_limited: bool, largest: Option<u64>) {
        self.last_acknowledged = self.last_acknowledged.max(largest);
        self.cubic.on_end_acks(now, in_flight, app_limited, largest);
    }

    fn on_congestion_event(&mut self, now: Instant, sent: Instant, is_persistent: bool, lost_bytes: u64) {
        if self.switch.is(Control::Quic) {
            self.cubic.on_congestion_event(now, sent, is_persistent, lost_bytes);
        }
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.cubic.on_mtu_update(mtu);
    }

    fn initial_window(&self) -> u64 {
        self.cubic.initial_window()
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(self.clone())
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

/// No peer that is built on the public API withholds QUIC's acknowledgements alone.
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_closes_on_a_peer_that_never_acknowledges_quics_packets() {
        let (switch, now, first) = (ControlSwitch::default(), Instant::now(), 1_000_000);
        switch.set(Control::Netblob);
        let mut controller = Arc::new(switch).build(now, 1200);
        controller.on_sent(now, 100, first);
        assert_eq!(controller.window(), OPEN_WINDOW);
        controller.on_sent(now, 100, first + MAX_UNACKNOWLEDGED);
        assert_eq!(controller.window(), controller.initial_window());
        controller.on_end_acks(now, 0, true, Some(first + MAX_UNACKNOWLEDGED));
        assert_eq!(controller.window(), OPEN_WINDOW);
    }
}
