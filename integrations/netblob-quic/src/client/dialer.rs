//! Finds the address at which a server answers.
//!
//! A name often has an address that leads nowhere, such as an IPv6 one for a server that listens on IPv4. So each
//! address gets a head start on the next, and the first to prove the server's identity is kept.

use std::net::SocketAddr;
use std::time::{Duration, Instant};
use std::vec;

use netblob::sim::Faults;

use super::route::{Failure, Route};
use crate::clock::Clock;
use crate::error::SetupError;
use crate::session::HANDSHAKE_LIFETIME;
use crate::trust::Trust;

/// How long an address is tried before the next joins it.
const HEAD_START: Duration = Duration::from_millis(250);

/// How long the last address has to succeed, before another's failure is taken for the answer.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Dialer {
    trust: Trust,
    clock: Clock,
    faults: Option<Faults>,
    untried: vec::IntoIter<SocketAddr>,
    last_tried: Instant,
    /// Never empty. Once the dialer has settled, there is only one.
    routes: Vec<Route>,
    is_settled: bool,
}

impl Dialer {
    /// Fails only if no address can even be tried, with the first one's error.
    pub(super) fn new(addresses: Vec<SocketAddr>, trust: &Trust, clock: &Clock) -> Result<Self, SetupError> {
        let mut dialer = Self {
            trust: trust.clone(),
            clock: clock.clone(),
            faults: None,
            untried: addresses.into_iter(),
            last_tried: clock.now(),
            routes: Vec::new(),
            is_settled: false,
        };
        dialer.try_next_address()?;
        Ok(dialer)
    }

    /// The route that was settled on, or until then the first.
    pub(super) fn route(&self) -> &Route {
        &self.routes[0]
    }

    pub(super) fn route_mut(&mut self) -> &mut Route {
        &mut self.routes[0]
    }

    pub(super) fn routes_mut(&mut self) -> &mut [Route] {
        &mut self.routes
    }

    pub(super) fn set_faults(&mut self, faults: Faults) {
        self.faults = Some(faults);
        self.routes.iter_mut().for_each(|route| route.endpoint.socket.set_faults(faults));
    }

    /// Reads every route. Returns the cause if the connection has failed, and no other address is left to hope for.
    pub(super) fn update(&mut self) -> Option<Failure> {
        if !self.is_settled {
            self.restart_old_handshakes();
        }
        self.routes.iter_mut().for_each(Route::update);
        if !self.is_settled {
            self.choose();
        }
        if self.is_settled { self.route_mut().failure.take() } else { None }
    }

    /// Tries no further address.
    pub(super) fn stop(&mut self) {
        self.settle_on(0);
    }

    fn choose(&mut self) {
        let waited = self.clock.now() - self.last_tried;
        let has_failed = |route: &Route| route.failure.is_some();
        let all_failed = self.routes.iter().all(has_failed);
        if let Some(verified) = self.routes.iter().position(|route| route.session.is_open()) {
            self.settle_on(verified);
        } else if !self.untried.as_slice().is_empty() {
            if all_failed || waited >= HEAD_START {
                // The routes so far remain, and will tell their own outcome.
                let _ = self.try_next_address();
            }
        } else if let Some(failed) = self.routes.iter().position(has_failed)
            && (all_failed || waited >= PATIENCE)
        {
            self.settle_on(failed);
        }
    }

    fn settle_on(&mut self, index: usize) {
        self.routes.swap(0, index);
        self.routes.truncate(1);
        self.is_settled = true;
    }

    /// Passes over addresses that this machine cannot use, as when it has no IPv6.
    fn try_next_address(&mut self) -> Result<(), SetupError> {
        let mut first_error = None;
        while let Some(address) = self.untried.next() {
            match self.open(address) {
                Ok(route) => {
                    self.last_tried = route.opened;
                    self.routes.push(route);
                    return Ok(());
                }
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        Err(first_error.unwrap_or_else(|| SetupError::Address("the name has no address".into())))
    }

    /// A client may wait for a busy server for as long as its game likes. But the server's proof of its address would
    /// expire, and QUIC would ask ever more seldom.
    fn restart_old_handshakes(&mut self) {
        for index in 0..self.routes.len() {
            let route = &self.routes[index];
            if route.failure.is_none()
                && self.clock.now() - route.opened >= HANDSHAKE_LIFETIME
                && let Ok(fresh) = self.open(route.server())
            {
                self.routes[index] = fresh;
            }
        }
    }

    fn open(&self, address: SocketAddr) -> Result<Route, SetupError> {
        let mut route = Route::open(address, &self.trust, &self.clock)?;
        if let Some(faults) = self.faults {
            route.endpoint.socket.set_faults(faults);
        }
        Ok(route)
    }
}
