//! Does what `wasm-bindgen --target web --remove-name-section FILE --out-dir DIRECTORY` does, for the checks of the
//! other pages. That program takes minutes to build, and the library behind it is here already.

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, wasm, directory] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: bindgen FILE DIRECTORY".into());
    };
    let mut bindgen = Bindgen::new();
    Ok(bindgen
        .input_path(wasm)
        .web(true)?
        .omit_default_module_path(false)
        .remove_name_section(true)
        .generate(directory)?)
}
