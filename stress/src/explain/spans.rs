//! Collects the library's `tracing` spans. It relies on their being entered once, when they are
//! made, and so disturbs a tick less than a general subscriber does.

use std::cell::{Cell, RefCell};
use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

/// A stretch of one thread's time.
pub struct Span {
    /// `tick`, a phase, `job` or `call`.
    pub category: &'static str,
    /// The function or kind of job, or else the category.
    pub label: String,
    pub count: Option<(&'static str, u64)>,
    /// In the order in which they began work, so the one that ticks is 0.
    pub thread: usize,
    pub depth: usize,
    pub start: Duration,
    pub duration: Duration,
}

thread_local! {
    static OPEN: RefCell<Vec<Span>> = const { RefCell::new(Vec::new()) };
    static THREAD: Cell<Option<usize>> = const { Cell::new(None) };
}

#[derive(Clone)]
pub struct Spans(Arc<Shared>);

struct Shared {
    origin: Instant,
    threads: AtomicUsize,
    ended: Mutex<Vec<Span>>,
}

impl Spans {
    /// Listens to all threads, from now on.
    pub fn listen() -> Self {
        let (threads, ended) = Default::default();
        let spans = Self(Arc::new(Shared { origin: Instant::now(), threads, ended }));
        tracing::subscriber::set_global_default(spans.clone()).expect("a process has one run");
        // The caller ticks.
        spans.thread();
        spans
    }

    /// Those that have ended since the last call, outer ones first.
    pub fn take(&self) -> Vec<Span> {
        let mut spans: Vec<Span> = self.0.ended.lock().expect("nothing panics").drain(..).collect();
        spans.sort_by_key(|span| (span.start, span.depth));
        spans
    }

    fn thread(&self) -> usize {
        let thread = THREAD.get().unwrap_or_else(|| self.0.threads.fetch_add(1, Ordering::Relaxed));
        THREAD.set(Some(thread));
        thread
    }
}

impl Subscriber for Spans {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_span() && metadata.target() == "nextthink"
    }

    fn new_span(&self, attributes: &Attributes<'_>) -> Id {
        let (category, depth) = (attributes.metadata().name(), OPEN.with_borrow(Vec::len));
        let mut span = Span {
            category,
            label: category.into(),
            count: None,
            thread: self.thread(),
            depth,
            start: self.0.origin.elapsed(),
            duration: Duration::ZERO,
        };
        attributes.record(&mut span);
        OPEN.with_borrow_mut(|open| open.push(span));
        Id::from_u64(depth as u64 + 1)
    }

    fn exit(&self, _: &Id) {
        if let Some(mut span) = OPEN.with_borrow_mut(Vec::pop) {
            span.duration = self.0.origin.elapsed() - span.start;
            self.0.ended.lock().expect("nothing panics").push(span);
        }
    }

    fn enter(&self, _: &Id) {}
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
}

impl Visit for Span {
    fn record_str(&mut self, _: &Field, value: &str) {
        value.clone_into(&mut self.label);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.count = Some((field.name(), value));
    }

    fn record_debug(&mut self, _: &Field, _: &dyn Debug) {}
}
