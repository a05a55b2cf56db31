use super::Terrain::{Open, Wall, Water};

use super::*;

const MAP: &str = "type octile\nheight 2\nwidth 4\nmap\n.GSW\nT@O.\n";

#[test]
fn every_way_of_saving_a_map_gives_the_same_tiles() {
    let tiles = [Open, Open, Open, Water, Wall, Wall, Wall, Open];
    let expected = TileGrid::new(UVec2::new(4, 2), tiles).unwrap();
    for text in [
        MAP.to_owned(),
        MAP.replace('\n', "\r\n"),
        MAP.replace('\n', " \t\n"),
        MAP.replace(' ', " \t "),
        MAP.to_uppercase(),
        MAP.trim_end().to_owned(),
        format!("{MAP}\n  \r\n\n"),
        format!("\u{feff}{MAP}"),
    ] {
        assert_eq!(parse(text.as_bytes()).unwrap(), expected, "{text:?}");
    }
    let utf16 =
        format!("\u{feff}{MAP}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_eq!(parse(&utf16).unwrap(), expected);
}

#[test]
fn flaws_are_named_with_their_line() {
    for (from, to, expected) in [
        (MAP, "", "1: expected `type octile` in the header, found the end of the file"),
        ("octile", "hex", "1: expected `type octile` in the header, found \"type hex\""),
        ("height 2\nwidth 4", "width 4\nheight 2", "2: expected `height` and a number"),
        ("height 2", "height 0", "2: expected `height` and a number from 1 to 16384"),
        ("height 2", "height -2", "2: expected `height` and a number"),
        ("width 4", "width 16385", "3: expected `width` and a number"),
        ("width 4", "width 99999999999999999999", "3: expected `width` and a number"),
        ("width 4", "width 4 4", "3: expected `width` and a number"),
        ("map\n", "", "4: expected `map` in the header, found \".GSW\""),
        (".GSW", ".GS", "5: the row has 3 cells, but the header says width 4"),
        ("T@O.", "T@O..", "6: the row has 5 cells"),
        ("W\n", "W\n\n", "6: the row has 0 cells"),
        ("T@O.", "T@é.", "6: unknown cell 'é' in column 3"),
        ("height 2", "height 16384", "7: the file ends after 2 of the 16384 rows"),
        ("O.\n", "O.\n\n....\n", "8: there is more after the last row"),
        (".GSW\nT@O.", "WWWW\nTTTT", "5: no row has any open ground"),
    ] {
        let error = parse(MAP.replace(from, to).as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(&format!("line {expected}")), "{to:?} gave: {error}");
    }
}

#[test]
fn a_binary_file_gets_a_short_printable_error() {
    let error = parse(&[0x1b, 0xff, 0].repeat(10_000)).unwrap_err().to_string();
    assert!(error.len() < 250 && !error.contains(char::is_control), "{error}");
}
