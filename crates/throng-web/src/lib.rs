//! The Rust half of the web page, whose other half is in `page/`. A worker runs `loading`, and the page itself `view`.

#![cfg(target_family = "wasm")]

mod loading;
mod text;
mod view;
