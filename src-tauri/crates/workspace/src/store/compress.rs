//! Compressing objects.

use std::io;
use std::sync::Mutex;

use gix_zlib::stream::deflate::{Compress, FlushCompress};
use gix_zlib::{Compression, Status};

use super::{io_error, locked};

/// A compressor is 380 kB. Making one for each object leaves holes of that size all over the heap, so
/// the library's own writers are not used.
static SPARE: Mutex<Vec<Compress>> = Mutex::new(Vec::new());
const MOST_SPARE: usize = 8;
/// A quarter to two fifths smaller than level 1, and higher levels gain little for their time.
const LEVEL: i32 = 2;
const STEP_BYTES: usize = 16 << 10;

pub fn compress(header: &[u8], content: &[u8]) -> io::Result<Vec<u8>> {
    let spare = locked(&SPARE).pop();
    let mut state = spare.unwrap_or_else(|| Compress::new(Compression::new(LEVEL).unwrap_or_default()));
    let (mut compressed, mut step) = (Vec::new(), [0; STEP_BYTES]);
    loop {
        let (read, written) = (state.total_in() as usize, state.total_out());
        let (input, flush) = match read.checked_sub(header.len()) {
            None => (&header[read..], FlushCompress::None),
            Some(read) => (&content[read..], FlushCompress::Finish),
        };
        let status = state.compress(input, &mut step, flush).map_err(io_error)?;
        compressed.extend_from_slice(&step[..(state.total_out() - written) as usize]);
        if status == Status::StreamEnd {
            break;
        }
    }
    state.reset();
    let mut spare = locked(&SPARE);
    if spare.len() < MOST_SPARE {
        spare.push(state);
    }
    Ok(compressed)
}
