//! The live heap of simulations that run for long.

mod churn;
mod heap;
mod searches;
mod spike;
