//! `bindgen IN.wasm FOLDER` writes a program's JavaScript bindings, as `wasm-bindgen --target web` does.
//!
//! It shares `Cargo.lock` with the program, so their versions always match, and it builds in a fraction of that command's time.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args_os().skip(1);
    let (program, folder) = paths.next().zip(paths.next()).ok_or("usage: bindgen IN.wasm FOLDER")?;
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    Ok(bindgen
        .input_path(program)
        .web(true)?
        .omit_default_module_path(false)
        .typescript(true)
        .generate(folder)?)
}
