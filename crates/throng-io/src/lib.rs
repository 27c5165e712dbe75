//! Model, placement and scene files for Throng.
