//! One colour for each heavy type, the same all over the page.

use netblob::traffic::{Account, AccountKind, Traffic};
use plotters::style::RGBColor;

/// They read on light and dark backgrounds alike.
const TYPES: [RGBColor; 7] = [
    RGBColor(66, 105, 208),
    RGBColor(239, 177, 24),
    RGBColor(60, 169, 141),
    RGBColor(255, 114, 92),
    RGBColor(164, 99, 242),
    RGBColor(151, 187, 245),
    RGBColor(255, 138, 183),
];
const OTHER_TYPES: RGBColor = RGBColor(156, 107, 78);
const OVERHEAD: RGBColor = RGBColor(148, 152, 160);

/// Accounts that are drawn as one.
pub(crate) struct Series<'a> {
    pub(crate) name: &'a str,
    pub(crate) colour: RGBColor,
    accounts: Vec<&'a Account>,
}

impl Series<'_> {
    pub(crate) fn bits(&self) -> u64 {
        self.accounts.iter().map(|account| account.bits()).sum()
    }

    pub(crate) fn bits_at(&self, interval: usize) -> u64 {
        self.accounts.iter().filter_map(|account| account.timeline.get(interval)).sum()
    }

    /// What one connection's accounts have spent on these.
    pub(crate) fn bits_in(&self, accounts: &[Account]) -> u64 {
        accounts.iter().filter(|account| self.holds(account)).map(Account::bits).sum()
    }

    fn holds(&self, account: &Account) -> bool {
        self.accounts.iter().any(|own| (own.name, own.kind) == (account.name, account.kind))
    }
}

/// The heaviest types one by one, then the others together, then the overhead.
pub(crate) struct Palette<'a>(pub(crate) Vec<Series<'a>>);

impl<'a> Palette<'a> {
    pub(crate) fn new(traffic: &'a Traffic) -> Self {
        let (overhead, types): (Vec<_>, Vec<_>) =
            traffic.accounts.iter().partition(|account| account.kind == AccountKind::Overhead);
        let mut series = Vec::<Series<'a>>::new();
        let mut others = Vec::new();
        let mut colours = TYPES.into_iter();
        for account in types {
            // The instances of a generic type share a name, and so a series.
            if let Some(namesake) = series.iter_mut().find(|series| series.holds(account)) {
                namesake.accounts.push(account);
            } else if let Some(colour) = colours.next() {
                series.push(Series { name: account.name, colour, accounts: vec![account] });
            } else {
                others.push(account);
            }
        }
        series.push(Series { name: "other types", colour: OTHER_TYPES, accounts: others });
        series.push(Series { name: "packet overhead", colour: OVERHEAD, accounts: overhead });
        series.retain(|series| !series.accounts.is_empty());
        Self(series)
    }

    /// A style attribute that sets an account's colour.
    pub(crate) fn style(&self, account: &Account) -> String {
        style(self.0.iter().find(|series| series.holds(account)).map_or(OVERHEAD, |series| series.colour))
    }
}

pub(crate) fn style(RGBColor(red, green, blue): RGBColor) -> String {
    format!("--colour:#{red:02x}{green:02x}{blue:02x}")
}
