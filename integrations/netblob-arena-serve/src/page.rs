//! Builds the page's files.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use netblob_arena::Error;
use wasm_bindgen_cli_support::Bindgen;

const TARGET: &str = "wasm32-unknown-unknown";

/// Returns the directory that holds them.
pub(crate) fn build() -> Result<PathBuf, Error> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().ok_or("this package is in no workspace")?;
    let (sources, target) = (workspace.join("netblob-arena-page"), workspace.join("target"));
    let built = Command::new("cargo")
        .args(["build", "--locked", "--profile", "web", "--target", TARGET, "--target-dir"])
        .arg(&target)
        .current_dir(&sources)
        .status()
        .map_err(|error| format!("cannot run cargo: {error}"))?;
    if !built.success() {
        return Err(format!("the page did not build. If the target is missing, run: rustup target add {TARGET}").into());
    }

    let page = target.join("arena-page");
    let mut bindgen = Bindgen::new();
    bindgen.input_path(target.join(TARGET).join("web/netblob_arena_page.wasm"));
    bindgen.web(true)?.omit_default_module_path(false).remove_name_section(true).generate(&page)?;
    for file in ["index.html", "main.js"] {
        fs::copy(sources.join(file), page.join(file))?;
    }
    Ok(page)
}
