//! Skirmishes in a Quake level, and pictures of any skirmish.

#[path = "../common/mod.rs"]
mod common;

use std::fs;
use std::io::Cursor;

use common::{json, stress};
use nextthink_workloads::skirmish::quake::yard;
use serde_json::Value;
use tempfile::TempDir;

/// A folder with a map of each kind in it.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("yard.BSP", yard::yard(yard::SPAWN));
        folder.write("pond.map", "type octile\nheight 2\nwidth 6\nmap\n@@@@@.\nW.....\n");
        folder
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.0.path().join(name)).ok()
    }

    fn skirmish(&self, flags: &str) -> Value {
        json(stress(&format!("run skirmish --warmup 0 {flags}")).current_dir(&self.0))
    }

    fn assert_refuses(&self, arguments: &str, expected: &str) {
        let output = stress(arguments).current_dir(&self.0).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && stderr.contains(expected), "{output:?}");
    }

    fn picture(&self, flags: &str) -> Picture {
        self.skirmish(&format!("--ticks 20 --entities 10 --image out.png {flags}"));
        let file = Cursor::new(self.read("out.png").unwrap());
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let width = reader.next_frame(&mut bytes).unwrap().width as usize;
        let picture = Picture { width, pixels: bytes.as_chunks().0.to_vec() };
        let has = |test: fn(&[u8; 3]) -> bool| picture.pixels.iter().any(test);
        assert!(has(|&[r, _, b]| r > 200 && b < 60) && has(|&[r, _, b]| r < 60 && b > 200));
        picture
    }
}

struct Picture {
    width: usize,
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// At fractions of the width and height.
    fn is_dark(&self, across: f32, down: f32) -> bool {
        let [x, y] = [across * self.width as f32, down * (self.pixels.len() / self.width) as f32];
        self.pixels[y as usize * self.width + x as usize].iter().all(|&channel| channel < 60)
    }
}

#[test]
fn a_fight_is_the_same_on_any_threads_and_across_a_save() {
    let folder = Folder::new();
    let hash = |flags: &str| {
        folder.skirmish(&format!("--map yard.BSP --entities 5000 {flags}"))["state_hash"].take()
    };
    let whole = hash("--ticks 40 --inline");
    assert_eq!(hash("--ticks 40 --threads 8"), whole);
    assert_ne!(hash("--ticks 20 --threads 2 --save half"), whole);
    assert_eq!(hash("--ticks 20 --threads 3 --load half"), whole);
}

#[test]
fn a_bad_map_is_named_with_its_flaw() {
    let folder = Folder::new();
    let run = "run skirmish --map bad.bsp";
    folder.assert_refuses(run, "bad.bsp: cannot read the map");
    let mut map = yard::yard("");
    folder.write("bad.bsp", &map[..1000]);
    folder.assert_refuses(run, "bad.bsp: the planes lump");
    // The root of hull 1 becomes solid.
    let root = map.len() - 24;
    map[root..root + 4].copy_from_slice(&(-2i32).to_le_bytes());
    folder.write("bad.bsp", map);
    folder.assert_refuses(run, "bad.bsp: the map has no floor");
}

#[test]
fn a_picture_shows_the_floor_plan_and_both_teams() {
    let folder = Folder::new();
    let yard = folder.picture("--map yard.BSP");
    assert!(yard.is_dark(0.5, 0.5) && yard.is_dark(0.01, 0.01) && !yard.is_dark(0.25, 0.5));
    let pond = folder.picture("--map pond.map");
    assert!(pond.is_dark(0.1, 0.1) && !pond.is_dark(0.9, 0.1) && !pond.is_dark(0.1, 0.9));
    folder.picture("");
}

#[test]
fn a_picture_that_cannot_be_made_is_refused_before_the_run() {
    let folder = Folder::new();
    for (arguments, expected) in [
        ("run battle --image out.png", "--image is only for skirmish"),
        ("run skirmish --image no/out.png", "no/out.png: cannot write the image"),
        ("run skirmish --image .", "cannot write the image"),
        ("run skirmish --image out.png --map no.bsp", "cannot read the map"),
    ] {
        folder.assert_refuses(&format!("{arguments} --entities 2 --ticks 1 --save ran"), expected);
        assert_eq!((folder.read("out.png"), folder.read("ran")), (None, None));
    }
}
