//! Throng's scene values, cells and CPU culler.
