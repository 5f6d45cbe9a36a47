mod generator;
mod random;
mod text;
