use netblob::{BitReader, BitWriter, Codec, DecodeError, EncodeError};

struct Letter;

impl Codec<char> for Letter {
    const SCHEMA: &'static str = "letter";

    fn write(value: &char, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        writer.write(value)
    }

    fn read(reader: &mut BitReader<'_>) -> Result<char, DecodeError> {
        reader.read()
    }
}

#[derive(netblob::NetBlob)]
struct Player {
    #[net(with = Letter)]
    grades: Vec<Option<u8>>,
}

fn main() {}
