//! What a scenario measured, and what must hold for it.

use std::fmt;

#[derive(Clone, Copy, Debug)]
enum Bound {
    None,
    AtMost(f64),
    AtLeast(f64),
    Within(f64, f64),
}

#[derive(Clone, Debug)]
pub struct Figure {
    /// In snake case, and ending in its unit.
    pub name: &'static str,
    pub value: f64,
    bound: Bound,
}

impl Figure {
    /// A figure that is only shown, until it is given a bound.
    pub fn new(name: &'static str, value: f64) -> Self {
        Self { name, value, bound: Bound::None }
    }

    pub fn at_most(self, most: f64) -> Self {
        Self { bound: Bound::AtMost(most), ..self }
    }

    pub fn at_least(self, least: f64) -> Self {
        Self { bound: Bound::AtLeast(least), ..self }
    }

    pub fn within(self, least: f64, most: f64) -> Self {
        Self { bound: Bound::Within(least, most), ..self }
    }

    /// A figure that could not be measured is NaN, and meets no bound.
    pub fn holds(&self) -> bool {
        match self.bound {
            Bound::None => true,
            Bound::AtMost(most) => self.value <= most,
            Bound::AtLeast(least) => self.value >= least,
            Bound::Within(least, most) => (least..=most).contains(&self.value),
        }
    }

    pub fn measured(&self) -> String {
        rounded(self.value)
    }

    pub fn must_hold(&self) -> String {
        match self.bound {
            Bound::None => String::new(),
            Bound::AtMost(most) => format!("at most {}", rounded(most)),
            Bound::AtLeast(least) => format!("at least {}", rounded(least)),
            Bound::Within(least, most) => format!("{} to {}", rounded(least), rounded(most)),
        }
    }
}

fn rounded(value: f64) -> String {
    let decimals = if value.abs() >= 100.0 || value.fract() == 0.0 { 0 } else { 2 };
    format!("{value:.decimals$}")
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.holds() { "" } else { "MISS" };
        write!(f, "{mark:4} {:32} {:>10}  {}", self.name, self.measured(), self.must_hold())
    }
}
