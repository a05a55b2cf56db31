//! Quake levels, on maps that the tests write themselves.

mod bad_maps;
mod draft;
mod loading;
mod traces;
mod visibility;
