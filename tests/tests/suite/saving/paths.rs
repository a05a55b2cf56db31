//! Saving to a path replaces the file wholly or not at all.

use std::fs;

use nextthink::prelude::*;
use serde::{Deserialize, Serialize, Serializer};

use super::{bytes_of, holding};
use crate::support::*;

#[test]
fn a_failed_save_leaves_the_old_file_and_nothing_else() {
    #[derive(Component, Deserialize, Clone)]
    #[nextthink(serde)]
    struct Bomb;
    impl Serialize for Bomb {
        fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            panic!("boom")
        }
    }
    let (folder, good) = (tempfile::tempdir().unwrap(), holding([Count(1)]));
    let path = folder.path().join("game");
    good.snapshot().save_to_path(&path).unwrap();
    assert_mentions(
        holding([Bomb]).snapshot().save_to_path(&path).unwrap_err(),
        &["`Bomb`", "boom"],
    );
    assert_mentions(
        good.snapshot().save_to_path(folder.path()).unwrap_err(),
        &["not a regular file"],
    );
    assert!(good.snapshot().save_to_path(folder.path().join("no/such")).is_err());
    assert_eq!(fs::read(&path).unwrap(), bytes_of(&good));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
#[cfg(unix)]
fn a_save_takes_the_place_of_a_file_and_keeps_its_permissions() {
    use std::io::Read;
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (folder, sim) = (tempfile::tempdir().unwrap(), holding([Count(1)]));
    let [old, link, new] = ["old", "link", "new"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&old, "old").unwrap();
    sim.snapshot().save_to_path(&new).unwrap();
    assert_eq!(mode(&new), mode(&old));

    fs::set_permissions(&old, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&old, &link).unwrap();
    let (mut opened_before, mut text) = (fs::File::open(&old).unwrap(), String::new());
    sim.snapshot().save_to_path(&link).unwrap();
    opened_before.read_to_string(&mut text).unwrap();
    assert_eq!((text.as_str(), mode(&old), link.is_symlink()), ("old", 0o640, true));
    assert_eq!(fs::read(&old).unwrap(), bytes_of(&sim));
}
