//! The `throng` command. It uses the library's public API only.

mod adapters;
mod args;
mod bench;
mod console;
mod describe;
mod failure;
mod lists;
mod lod;
mod outputs;
mod render;
mod stage;
#[cfg(feature = "viewer")]
mod viewer;

use std::process::ExitCode;
use std::time::Instant;

use clap::{CommandFactory, Parser};

use args::{Cli, Command};
use console::Console;
use failure::Failure;

fn main() -> ExitCode {
    let started = Instant::now();
    let mut console = Console::default();
    let outcome = match Cli::parse().command {
        Command::Render(args) => render::run(&args, &mut console),
        Command::Bench(args) => bench::run(&args, &mut console, started),
        #[cfg(feature = "viewer")]
        Command::View(args) => viewer::run(&args, &mut console),
        Command::Lod(args) => lod::run(&args, &mut console),
        Command::Info(args) => describe::run(&args, &mut console),
        Command::Adapters { json } => adapters::run(json),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "throng", &mut script);
            console::print(String::from_utf8_lossy(&script))
        }
    };
    console.clear_progress();
    match outcome {
        Ok(()) if console.has_errors() => ExitCode::FAILURE,
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            console.failure(&failure);
            ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
        }
    }
}
