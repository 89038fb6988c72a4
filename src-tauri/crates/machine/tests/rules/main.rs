//! Single rules, each shown by one exact order of inputs.

mod bench;
mod cost;
mod folder;
mod hours;
mod runaways;
mod words;
