//! Passes that keep the meaning of a kernel on every launch.
