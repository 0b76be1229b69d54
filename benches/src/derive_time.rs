//! How long `cargo check` takes over 200 derived structs of 12 fields, beside serde's two derives.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, ensure};

use crate::report::{Table, figure};
use crate::timing::{median, time};

const STRUCTS: usize = 200;
const ROUNDS: usize = 3;

/// Each field's type and its keys, where `#` becomes the struct's number, so that no two structs are alike.
const FIELDS: [(&str, &str); 12] = [
    ("u16", "range = 0..=1#"),
    ("[f32; 3]", "range = -40#.0..=40#.0, step = 0.01"),
    ("[f32; 3]", "step = 0.01"),
    ("[f32; 4]", "rotation(bits = 10)"),
    ("u8", "bits = 7"),
    ("String", "max_len = 1#"),
    ("u32", ""),
    ("i64", ""),
    ("f32", ""),
    ("bool", ""),
    ("Option<u16>", ""),
    ("Vec<u8>", ""),
];

/// The name of each contender's crate, and its derives.
const CONTENDERS: [(&str, &str); 4] = [
    ("with_serde", "serde::Serialize, serde::Deserialize"),
    ("blob", "netblob::NetBlob"),
    ("replicated", "netblob::Replicated"),
    ("both", "netblob::NetBlob, netblob::Replicated"),
];

pub fn run() -> anyhow::Result<()> {
    let benches = Path::new(env!("CARGO_MANIFEST_DIR"));
    let project = benches.join("target/derive-time");
    create(&project, benches).with_context(|| format!("cannot write {}", project.display()))?;
    let mut samples = vec![Vec::new(); CONTENDERS.len()];
    // The first round also builds the dependencies, and is not counted.
    for _ in 0..=ROUNDS {
        for ((name, derives), samples) in CONTENDERS.iter().zip(&mut samples) {
            fs::write(source_path(&project, name), source(derives))?;
            samples.push(check(&project, name)?);
        }
    }
    let seconds: Vec<_> = samples.iter().map(|samples| median(samples[1..].to_vec()).as_secs_f64()).collect();
    let mut table = Table::new(&["Derives", "cargo check, s", "Ratio"]);
    for ((_, derives), own) in CONTENDERS.iter().zip(&seconds) {
        table.row(derives, [format!("{own:.2}"), format!("{:.2}", own / seconds[0])]);
    }
    table.print();
    for ((name, _), own) in CONTENDERS.iter().zip(&seconds).skip(1) {
        figure(&format!("derive_time.{name}_ratio"), own / seconds[0], 2);
    }
    Ok(())
}

fn source_path(project: &Path, name: &str) -> PathBuf {
    project.join(name).join("lib.rs")
}

/// A workspace with one library for each contender, at the versions that the benchmarks lock.
fn create(project: &Path, benches: &Path) -> std::io::Result<()> {
    for (name, _) in CONTENDERS {
        fs::create_dir_all(project.join(name))?;
        let manifest = format!(
            "[package]\nname = '{name}'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[dependencies]\n\
             netblob = {{ path = '../../../..', default-features = false }}\n\
             serde = {{ version = '1', features = ['derive'] }}\n"
        );
        fs::write(project.join(name).join("Cargo.toml"), manifest)?;
        fs::write(source_path(project, name), "")?;
    }
    let members = CONTENDERS.map(|(name, _)| name);
    fs::write(project.join("Cargo.toml"), format!("[workspace]\nresolver = '3'\nmembers = {members:?}\n"))?;
    fs::copy(benches.join("Cargo.lock"), project.join("Cargo.lock")).map(drop)
}

fn source(derives: &str) -> String {
    let mut source = String::new();
    for number in 0..STRUCTS {
        let _ = writeln!(source, "#[derive({derives})]\npub struct Type{number} {{");
        for (index, (ty, keys)) in FIELDS.iter().enumerate() {
            if derives.contains("netblob") && !keys.is_empty() {
                let _ = writeln!(source, "    #[net({})]", keys.replace('#', &number.to_string()));
            }
            let _ = writeln!(source, "    pub field{index}: {ty},");
        }
        source.push_str("}\n");
    }
    source
}

/// Checks one crate from scratch: its source was just written, and nothing incremental is kept.
fn check(project: &Path, name: &str) -> anyhow::Result<Duration> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["check", "--quiet", "--target-dir", "target", "--package", name]);
    cargo.current_dir(project).env("CARGO_INCREMENTAL", "0");
    let mut status = None;
    let elapsed = time(|| status = Some(cargo.status()));
    ensure!(status.transpose()?.is_some_and(|status| status.success()), "`cargo check` failed for {name}");
    Ok(elapsed)
}
