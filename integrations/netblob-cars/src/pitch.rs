//! The game itself, which knows of no network: two cars and a ball in a shallow bowl, seen from above.

use rapier2d::prelude::*;

use crate::types::{Body, Car, TICK};

const SECONDS: f32 = TICK.as_secs_f32();

/// Half the side of the walled square, in metres.
const WALLS: f32 = 12.0;

/// The acceleration towards the middle, for each metre from it.
const SLOPE: f32 = 0.8;

const ENGINE: f32 = 14.0;
const STEERING: f32 = 8.0;

/// The share of its sideways speed that a car loses in a tick.
const GRIP: f32 = 0.05;

#[derive(Clone)]
pub struct Pitch {
    pub cars: [Car; 2],
    pub ball: Body,
    pub physics: Physics,
}

/// The engine's world. It remembers contacts from step to step, so it has to roll back too, though it never travels.
pub struct Physics {
    world: PhysicsWorld,
    cars: [RigidBodyHandle; 2],
    ball: RigidBodyHandle,
}

impl Pitch {
    pub fn at_kickoff() -> Self {
        let car = |position, angle| Car { body: Body { position, angle, ..Body::default() }, ..Car::default() };
        let cars = [car([-8.0, -0.5], 0.0), car([8.0, 1.0], 3.0)];
        Self { cars, ball: Body::default(), physics: Physics::new() }
    }

    /// One tick. The replicated bodies are the truth: they go into the engine before its step, and come out after it.
    pub fn step(&mut self) {
        let Physics { world, cars, ball } = &mut self.physics;
        for (car, handle) in self.cars.iter().zip(*cars) {
            place(&mut world.bodies[handle], &car.body);
            drive(&mut world.bodies[handle], car);
        }
        place(&mut world.bodies[*ball], &self.ball);
        world.step();
        for (car, handle) in self.cars.iter_mut().zip(*cars) {
            car.body = read(&world.bodies[handle]);
        }
        self.ball = read(&world.bodies[*ball]);
    }
}

fn place(rigid: &mut RigidBody, body: &Body) {
    let position = Vector::from(body.position);
    rigid.set_position(Pose::new(position, body.angle), true);
    rigid.set_linvel(Vector::from(body.velocity) - position * SLOPE * SECONDS, true);
    rigid.set_angvel(body.spin, true);
}

fn drive(rigid: &mut RigidBody, Car { body, controls }: &Car) {
    let ahead = Vector::from_angle(body.angle);
    let skid = rigid.linvel().reject_from_normalized(ahead);
    rigid.set_linvel(rigid.linvel() + ahead * controls.throttle * ENGINE * SECONDS - skid * GRIP, true);
    rigid.set_angvel(rigid.angvel() + controls.steer * STEERING * SECONDS, true);
}

fn read(rigid: &RigidBody) -> Body {
    let (position, velocity) = (rigid.translation().into(), rigid.linvel().into());
    Body { position, velocity, angle: rigid.rotation().angle(), spin: rigid.angvel() }
}

impl Physics {
    fn new() -> Self {
        let mut world = PhysicsWorld { gravity: Vector::ZERO, ..PhysicsWorld::default() };
        world.integration_parameters.dt = SECONDS;
        for side in [Vector::X, Vector::NEG_X, Vector::Y, Vector::NEG_Y] {
            world.insert_collider(ColliderBuilder::cuboid(WALLS, WALLS).translation(side * 2.0 * WALLS), None);
        }
        let mut add = |collider: ColliderBuilder, damping: f32| {
            world.insert(RigidBodyBuilder::dynamic().linear_damping(damping).angular_damping(3.0), collider).0
        };
        let cars = [(); 2].map(|()| add(ColliderBuilder::cuboid(1.2, 0.7).restitution(0.3), 1.0));
        let ball = add(ColliderBuilder::ball(1.0).density(0.2).restitution(0.8), 0.3);
        Self { world, cars, ball }
    }

    /// Whether a car touches the ball or the other car.
    pub fn has_collision(&self) -> bool {
        let is_moving = |collider: ColliderHandle| self.world.colliders[collider].parent().is_some();
        let mut pairs = self.world.narrow_phase.contact_pairs();
        pairs.any(|pair| pair.has_any_active_contact() && is_moving(pair.collider1) && is_moving(pair.collider2))
    }
}

/// rapier's world is not `Clone`, but all that lasts from one step to the next is. A game with joints adds those.
impl Clone for Physics {
    fn clone(&self) -> Self {
        let world = PhysicsWorld {
            gravity: self.world.gravity,
            integration_parameters: self.world.integration_parameters,
            islands: self.world.islands.clone(),
            broad_phase: self.world.broad_phase.clone(),
            narrow_phase: self.world.narrow_phase.clone(),
            bodies: self.world.bodies.clone(),
            colliders: self.world.colliders.clone(),
            ..PhysicsWorld::default()
        };
        Self { world, ..*self }
    }
}
