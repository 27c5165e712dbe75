//! The viewer and the examples, run as a user would run them. Needs `Xvfb` and `xdotool`.

mod display;
mod examples;
mod viewer;
