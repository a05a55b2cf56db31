//! Tests of the public API, in one binary so that they link once.

mod builder;
mod components;
mod crews;
mod find;
mod graphs;
mod hash;
mod inputs;
mod log;
mod messages;
mod model;
mod parallel;
mod queries;
mod random;
mod readers;
mod records;
mod rollback;
mod row_order;
mod schedules;
mod sleeping;
mod splitting;
mod stages;
mod support;
mod thinks;
