//! Default stable names.

use std::borrow::Cow;

/// A Rust path without its modules, so that moving the item to another module changes nothing.
#[inline]
pub fn without_modules(path: &'static str) -> Cow<'static, str> {
    let is_in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    if path.contains(['<', '(', '[', '&']) {
        path.split_inclusive(|c| !is_in_path(c)).map(strip_modules).collect()
    } else {
        strip_modules(path).into()
    }
}

/// Keeps the last segment, and any from the first type on, as in `Rocket::fly`.
#[inline]
fn strip_modules(mut path: &str) -> &str {
    while path.starts_with(|c: char| c.is_lowercase() || c == '_')
        && let Some((_, rest)) = path.split_once(':')
    {
        path = rest.trim_start_matches(':');
    }
    path
}

/// The default name of a type.
pub fn short_name<T: ?Sized>() -> Cow<'static, str> {
    without_modules(std::any::type_name::<T>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_the_modules_of_every_argument() {
        assert_eq!(
            short_name::<Vec<(String, [Option<u8>; 2])>>(),
            "Vec<(String, [Option<u8>; 2])>"
        );
    }

    #[test]
    fn keeps_the_type_of_a_method() {
        assert_eq!(without_modules("game::weapons::Rocket::fly"), "Rocket::fly");
        assert_eq!(without_modules("game::weapons::fly"), "fly");
    }
}
