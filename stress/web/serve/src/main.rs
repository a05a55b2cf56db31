//! Builds the web page and serves it on loopback.

mod site;

use std::net::Ipv4Addr;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use tiny_http::{Header, Response, Server};

use site::Site;

const USAGE: &str = "usage: cargo web [--port N] [--debug]

  --port N  the port on 127.0.0.1; 0 takes any that is free [default: 8080]
  --debug   builds sooner, and simulates more slowly";

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run() -> Result<()> {
    let mut arguments = pico_args::Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}");
        return Ok(());
    }
    let port = arguments.opt_value_from_str("--port").context("--port takes 0 to 65535")?;
    let (port, is_debug) = (port.unwrap_or(8080), arguments.contains("--debug"));
    if let Some(unknown) = arguments.finish().first() {
        bail!("unexpected argument {unknown:?}\n{USAGE}");
    }

    // Before the build, so that a port in use is reported at once.
    let server = Server::http((Ipv4Addr::LOCALHOST, port)).map_err(|cause| {
        anyhow!("cannot listen on port {port}: {cause}; choose another with --port")
    })?;
    let site = Site::build(is_debug)?;
    println!("Open http://{}/ in a browser. Ctrl-C stops the server.", server.server_addr());
    loop {
        let request = server.recv().context("cannot accept connections")?;
        let response = match site.file(request.url()) {
            Some(file) => Response::from_data(file.bytes.as_slice())
                .with_header(header("Content-Type", file.media_type))
                .with_header(header("Cache-Control", "no-store")),
            None => Response::from_string("not found").with_status_code(404),
        };
        // A browser that has gone away is no reason to stop.
        _ = request.respond(response);
    }
}

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).expect("both are ASCII")
}
