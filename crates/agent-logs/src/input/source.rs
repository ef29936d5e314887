//! A log's text, with any gzip or zstd undone.

use std::{
    cell::Cell,
    io::{self, BufReader, Read},
    rc::Rc,
};

use flate2::bufread::MultiGzDecoder;

/// Opens `bytes`. Data that stops early reads as far as it goes, and then sets `is_cut`.
pub(super) fn open<'a>(
    mut bytes: impl Read + 'a,
    is_cut: &Rc<Cell<bool>>,
) -> io::Result<impl Read + 'a> {
    let mut magic = Vec::new();
    bytes.by_ref().take(4).read_to_end(&mut magic)?;
    let whole = io::Cursor::new(magic.clone()).chain(bytes);
    let plain: Box<dyn Read> = match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(BufReader::new(whole))),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            Box::new(zstd::Decoder::new(whole)?)
        }
        _ => Box::new(whole),
    };
    Ok(encoding::decode(UntilCut { bytes: plain, is_cut: is_cut.clone() }))
}

struct UntilCut<R> {
    bytes: R,
    is_cut: Rc<Cell<bool>>,
}

impl<R: Read> Read for UntilCut<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        match self.bytes.read(out) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                self.is_cut.set(true);
                Ok(0)
            }
            other => other,
        }
    }
}
