//! Ticks on a blocking thread, and accepts connections on the async ones.

use std::sync::Arc;
use std::time::Duration;

use nextthink::TickError;
use nextthink::pace::{Pacer, Remote, Runner};
use nextthink::prelude::*;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::{JoinSet, spawn_blocking};

use crate::Failure;
use crate::connection::Connection;
use crate::game::{self, Player};

const TICK_RATE: u32 = 100;

/// A blocking task cannot be aborted, so it must be told, even if `serve` is cancelled.
struct StopOnDrop(Remote);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop();
    }
}

/// Serves until `shutdown` is ready or a tick fails, and returns the last snapshot.
pub async fn serve(listener: TcpListener, shutdown: impl Future) -> Result<Arc<Snapshot>, Failure> {
    let (mut sim, lobby) = game::build()?;
    let inputs = sim.input_sender();
    // `Reader::wait_newer` would block an async thread. Tasks can await this, and slow ones skip ticks.
    let (publisher, snapshots) = watch::channel(sim.snapshot().clone());
    let mut runner = Runner::new(Pacer::new(TICK_RATE)?);
    let stop = StopOnDrop(runner.remote());
    let mut ticking = spawn_blocking(move || {
        runner.run(|_| {
            sim.tick()?;
            publisher.send_replace(sim.snapshot().clone());
            Ok::<_, TickError>(())
        })
    });

    let (mut connections, mut joined) = (JoinSet::new(), 0);
    tokio::pin!(shutdown);
    let outcome = loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((socket, _)) => {
                    let (inputs, snapshots) = (inputs.clone(), snapshots.clone());
                    joined += 1;
                    connections.spawn(Connection { socket, inputs, snapshots }.play(lobby, Player(joined)));
                }
                // Mostly a lack of file descriptors, which passes as connections end.
                Err(cause) => {
                    eprintln!("cannot accept a connection: {cause}");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            },
            Some(ended) = connections.join_next() => {
                if let Err(cause) = ended? {
                    eprintln!("a connection failed: {cause}");
                }
            }
            outcome = &mut ticking => break outcome,
            _ = &mut shutdown => {
                drop(stop);
                break ticking.await;
            }
        }
    };
    // The publisher is gone, which ends every connection.
    connections.join_all().await;
    outcome??;
    Ok(snapshots.borrow().clone())
}
