#[derive(netblob::NetBlob)]
union Number {
    whole: u32,
    real: f32,
}

fn main() {}
