//! The geometry of `Relevancy::Nearby`.
//!
//! Distances are measured between anchors: the positions at which objects and viewpoints were last looked at. An anchor
//! lags by at most an eighth of the hysteresis, and the two thresholds lie a quarter of it inside the band, so the
//! promise of `Config::view_distance` holds for true positions while small moves cost nothing.

pub(crate) type Point = [f32; 3];
pub(crate) type Cell = [i32; 3];

pub(crate) struct Grid {
    cell_size: f32,
    // Squared distances.
    slack: f32,
    enter: f32,
    leave: f32,
    radius: f32,
}

impl Grid {
    pub(crate) fn new(radius: f32, hysteresis: f32) -> Self {
        Self {
            cell_size: (radius + hysteresis).max(f32::MIN_POSITIVE),
            slack: (hysteresis / 8.0).powi(2),
            enter: (radius + hysteresis * 0.25).powi(2),
            leave: (radius + hysteresis * 0.75).powi(2),
            radius: radius.powi(2).max(f32::MIN_POSITIVE),
        }
    }

    pub(crate) fn cell(&self, point: Point) -> Cell {
        point.map(|axis| (axis / self.cell_size).floor() as i32)
    }

    /// The cells that hold everything which a viewpoint in this cell can see.
    pub(crate) fn around([x, y, z]: Cell) -> impl Iterator<Item = Cell> {
        (0..27)
            .map(move |n| [x.saturating_add(n % 3 - 1), y.saturating_add(n / 3 % 3 - 1), z.saturating_add(n / 9 - 1)])
    }

    #[inline]
    pub(crate) fn has_strayed(&self, anchor: Point, point: Point) -> bool {
        distance_squared(anchor, point) > self.slack
    }

    #[inline]
    pub(crate) fn is_near(&self, point: Point, viewpoints: &[Point], held: bool) -> bool {
        let limit = if held { self.leave } else { self.enter };
        viewpoints.iter().any(|&viewpoint| distance_squared(point, viewpoint) <= limit)
    }

    /// What distance leaves of a priority: all of it at a viewpoint, falling to an eighth at the radius and beyond.
    pub(crate) fn closeness<'a>(&self, point: Point, viewpoints: impl Iterator<Item = &'a Point>) -> f32 {
        let nearest = viewpoints.map(|&viewpoint| distance_squared(point, viewpoint)).reduce(f32::min);
        1.0 / (1.0 + 7.0 * (nearest.unwrap_or(0.0) / self.radius).min(1.0))
    }
}

#[inline]
fn distance_squared(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2) + (a[2] - b[2]).powi(2)
}
