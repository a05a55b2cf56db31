//! Finds spawn points in the entities lump, which is text: `{ "key" "value" ... }` for each entity.

use glam::Vec3;

use super::error::Flaw;

/// Where a map lets a player start.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpawnPoint {
    /// Such as `info_player_start`, `info_player_coop` or `info_player_deathmatch`.
    pub class: String,
    /// For a [`Hull::Player`](super::Hull::Player). It may be above the floor.
    pub position: Vec3,
    /// Which way to face, anticlockwise from the x axis.
    pub yaw_degrees: f32,
}

type Problem = &'static str;

enum Token<'a> {
    Open,
    Close,
    Text(&'a str),
}

/// The text that is still to be read.
struct Tokens<'a>(&'a str);

impl<'a> Tokens<'a> {
    fn next(&mut self) -> Result<Option<Token<'a>>, Problem> {
        // Old editors end the text with a control character.
        let is_blank = |it: char| it <= ' ';
        self.0 = self.0.trim_start_matches(is_blank);
        while self.0.starts_with("//") {
            self.0 = self.0.trim_start_matches(|it| it != '\n').trim_start_matches(is_blank);
        }
        let (token, length) = match self.0.as_bytes() {
            [] => return Ok(None),
            [b'{', ..] => (Token::Open, 1),
            [b'}', ..] => (Token::Close, 1),
            [b'"', ..] => {
                let text = quoted(&self.0[1..]).ok_or("a quote is never closed")?;
                (Token::Text(text), text.len() + 2)
            }
            _ => {
                let length = self.0.find(|it| is_blank(it) || "{}\"".contains(it));
                let word = &self.0[..length.unwrap_or(self.0.len())];
                (Token::Text(word), word.len())
            }
        };
        self.0 = &self.0[length..];
        Ok(Some(token))
    }
}

/// The text up to the closing quote. Newer compilers pass `\"` through, and older ones let a path
/// end in a backslash, so that closes only if it is the last quote on its line.
fn quoted(text: &str) -> Option<&str> {
    let is_escaped = |at: usize| {
        text[..at].ends_with('\\') && text[at + 1..].matches(['"', '\n']).next() == Some("\"")
    };
    text.match_indices('"').find(|&(at, _)| !is_escaped(at)).map(|(at, _)| &text[..at])
}

pub fn spawn_points(lump: &[u8]) -> Result<Vec<SpawnPoint>, Flaw> {
    // Messages use Quake's own characters above 127. None of those is in a spawn point.
    let text = String::from_utf8_lossy(lump);
    let text = text.split('\0').next().unwrap_or_default();
    let mut tokens = Tokens(text);
    read_all(&mut tokens).map_err(|what| {
        let line = text[..text.len() - tokens.0.len()].split('\n').count();
        Flaw::Entities { line, what }
    })
}

fn read_all(tokens: &mut Tokens<'_>) -> Result<Vec<SpawnPoint>, Problem> {
    let mut found = Vec::new();
    while let Some(token) = tokens.next()? {
        let Token::Open = token else { return Err("an entity must start with `{`") };
        found.extend(read_entity(tokens)?);
    }
    Ok(found)
}

fn read_entity(tokens: &mut Tokens<'_>) -> Result<Option<SpawnPoint>, Problem> {
    let (mut class, mut origin, mut yaw) = ("", "", "");
    loop {
        let key = match tokens.next()? {
            Some(Token::Text(key)) => key,
            Some(Token::Close) => break,
            Some(Token::Open) | None => return Err("an entity is never closed"),
        };
        let Some(Token::Text(value)) = tokens.next()? else { return Err("a key has no value") };
        match key.trim_end() {
            "classname" => class = value,
            "origin" => origin = value,
            "angle" => yaw = value,
            "angles" => yaw = value.split_whitespace().nth(1).unwrap_or_default(),
            _ => {}
        }
    }
    if !class.starts_with("info_player_") {
        return Ok(None);
    }
    let position = numbers(origin).ok_or("a spawn point's origin is not three finite numbers")?;
    let [yaw_degrees] = numbers(yaw).unwrap_or_default();
    Ok(Some(SpawnPoint { class: class.into(), position: Vec3::from_array(position), yaw_degrees }))
}

/// Editors leave out what is zero.
fn numbers<const N: usize>(text: &str) -> Option<[f32; N]> {
    let mut numbers = [0.0; N];
    for (number, word) in numbers.iter_mut().zip(text.split_whitespace()) {
        *number = word.parse().ok().filter(|it: &f32| it.is_finite())?;
    }
    Some(numbers)
}
