//! libpq's password file, `~/.pgpass`. Each line is `HOST:PORT:DATABASE:USER:PASSWORD`.

use std::{fs::File, io, path::Path};

use zeroize::Zeroizing;

/// The password of the first line that matches `wanted`: a host, a port, a database and a user.
pub(super) fn look_up(path: &Path, wanted: [&str; 4]) -> io::Result<Option<Zeroizing<String>>> {
    let file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&file.metadata()?) & 0o077 != 0 {
        return Err(io::Error::other("others can open it, so it is not used; run chmod 600 on it"));
    }
    let text = Zeroizing::new(io::read_to_string(encoding::decode(file))?);
    Ok(text.lines().find_map(|line| password_in(line, wanted)))
}

fn password_in(mut line: &str, wanted: [&str; 4]) -> Option<Zeroizing<String>> {
    for value in wanted {
        let (text, rest) = field(line);
        if !line.starts_with("*:") && *text != value {
            return None;
        }
        line = rest?;
    }
    Some(field(line).0)
}

/// The text before the first colon that no backslash escapes, and what follows that colon.
fn field(line: &str) -> (Zeroizing<String>, Option<&str>) {
    let mut text = Zeroizing::new(String::with_capacity(line.len()));
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            ':' => return (text, Some(characters.as_str())),
            '\\' => text.push(characters.next().unwrap_or('\\')),
            _ => text.push(character),
        }
    }
    (text, None)
}
