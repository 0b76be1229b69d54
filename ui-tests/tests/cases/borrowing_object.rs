#[derive(netblob::Replicated)]
struct Sign<'a> {
    text: std::borrow::Cow<'a, str>,
}

fn main() {}
