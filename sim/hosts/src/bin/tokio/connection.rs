//! One player's socket. The keys `w`, `a`, `s` and `d` come in, and a line goes out for each change.

use std::sync::Arc;
use std::time::Duration;

use nextthink::prelude::*;
use nextthink::{InputError, InputSender};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::timeout;

use crate::Failure;
use crate::game::{Join, Leave, Player, Walk};

/// A client that stops reading is dropped after this, so that it cannot hold up a shutdown.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Connection {
    pub socket: TcpStream,
    pub inputs: InputSender,
    pub snapshots: watch::Receiver<Arc<Snapshot>>,
}

impl Connection {
    pub async fn play(mut self, lobby: Entity, player: Player) -> Result<(), Failure> {
        self.send(lobby, Join(player)).await;
        let Some(entity) = self.wait_for_entity(player).await else { return self.say("bye").await };
        let outcome = self.relay(entity).await;
        self.send(entity, Leave).await;
        outcome
    }

    async fn wait_for_entity(&mut self, player: Player) -> Option<Entity> {
        let find = |world: &Snapshot| {
            world.query::<(Entity, &Player)>().find(|it| *it.1 == player).map(|it| it.0)
        };
        let world = self.snapshots.wait_for(|world| find(world).is_some()).await.ok()?;
        find(&world)
    }

    async fn relay(&mut self, entity: Entity) -> Result<(), Failure> {
        let (mut key, mut told) = ([0], String::new());
        loop {
            tokio::select! {
                count = self.socket.read(&mut key) => match (count?, key[0]) {
                    (0, _) => return Ok(()),
                    (_, b'w') => self.send(entity, Walk(Vec3::Y)).await,
                    (_, b'a') => self.send(entity, Walk(Vec3::NEG_X)).await,
                    (_, b's') => self.send(entity, Walk(Vec3::NEG_Y)).await,
                    (_, b'd') => self.send(entity, Walk(Vec3::X)).await,
                    (_, other) => {
                        self.say(&format!("`{}` is not w, a, s or d", other.escape_ascii())).await?;
                    }
                },
                ticked = self.snapshots.changed() => {
                    if ticked.is_err() {
                        return self.say("bye").await;
                    }
                    // Cloned, since a borrow of the channel would hold up the next tick.
                    let world = self.snapshots.borrow_and_update().clone();
                    let at = world.get::<Position>(entity).ok_or("the player is gone")?.0;
                    let news = format!("at {} {}, {} playing", at.x, at.y, world.query::<&Player>().count());
                    if news != told {
                        self.say(&news).await?;
                        told = news;
                    }
                }
            }
        }
    }

    /// While the channel is full this waits for ticks, and the unread socket slows the client down.
    async fn send<M: Message>(&mut self, target: Entity, mut message: M) {
        while let Err(InputError::Full(returned)) = self.inputs.send(target, message)
            && self.snapshots.changed().await.is_ok()
        {
            message = returned;
        }
    }

    async fn say(&mut self, line: &str) -> Result<(), Failure> {
        Ok(timeout(PATIENCE, self.socket.write_all(format!("{line}\n").as_bytes())).await??)
    }
}
