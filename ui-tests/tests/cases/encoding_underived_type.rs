struct Chat;

fn send() {
    let _ = netblob::to_bytes(&Chat);
}

fn main() {}
