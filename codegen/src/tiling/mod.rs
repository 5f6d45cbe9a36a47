//! Gives one hardware thread a tile of work-items.
