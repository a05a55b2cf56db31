//! The live heap of simulations that run for long.

mod churn;
mod client_log;
mod heap;
mod searches;
mod spike;
