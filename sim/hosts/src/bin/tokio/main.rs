//! A tokio server around a simulation, and two clients that play on it over loopback.

mod connection;
mod game;
mod server;

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use nextthink::prelude::*;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::time::timeout;

type Failure = Box<dyn std::error::Error + Send + Sync>;

struct Client(Lines<BufReader<TcpStream>>);

impl Client {
    async fn connect(server: SocketAddr) -> Result<Self, Failure> {
        Ok(Self(BufReader::new(TcpStream::connect(server).await?).lines()))
    }

    async fn press(&mut self, keys: &str) -> Result<(), Failure> {
        Ok(self.0.get_mut().write_all(keys.as_bytes()).await?)
    }

    async fn expect(&mut self, wanted: &str) -> Result<(), Failure> {
        let missing = || format!("the server never said `{wanted}`");
        let patience = Duration::from_secs(30);
        let read = async {
            while self.0.next_line().await?.ok_or_else(missing)? != wanted {}
            println!("heard: {wanted}");
            Ok(())
        };
        timeout(patience, read).await.map_err(|_| missing())?
    }
}

// One async thread is enough, since ticks never run on it.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Failure> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = listener.local_addr()?;
    let (shut_down, shutdown) = oneshot::channel::<()>();
    let server = tokio::spawn(server::serve(listener, shutdown));

    let (mut ann, mut bob) = (Client::connect(address).await?, Client::connect(address).await?);
    ann.expect("at 0 0, 2 playing").await?;
    ann.press("ddw?").await?;
    ann.expect("`?` is not w, a, s or d").await?;
    bob.press(&"as".repeat(1000)).await?;
    bob.expect("at -1000 -1000, 2 playing").await?;
    drop(bob);
    ann.expect("at 2 1, 1 playing").await?;

    drop(shut_down);
    ann.expect("bye").await?;
    let last = server.await??;
    assert_eq!(Vec::from_iter(last.query::<&Position>()), [&Position(Vec3::new(2.0, 1.0, 0.0))]);
    println!("stopped after tick {}", last.tick());
    Ok(())
}
