//! Compressed files that are cut off or corrupt.

use crate::{
    harness::{MemoryHost, read},
    packing::Packing,
    twin::{self, Column, Options},
};

fn text() -> Vec<u8> {
    (0..40).fold("id\tname\n".to_owned(), |text, row| text + &format!("{row}\tn{}\n", row * row)).into_bytes()
}

fn read_stored(stored: &[u8], threads: usize) -> Result<Vec<Column>, String> {
    let host = MemoryHost::with("in", stored);
    read(&host, "in", &Options::default(), &host.resources(threads, 1 << 30, 32)).map_err(|error| error.to_string())
}

#[test]
fn a_stream_that_is_cut_anywhere_is_called_truncated() {
    // Only bgzip can show that it was cut between two members.
    for (packing, member_bytes) in [(Packing::Gzip, usize::MAX), (Packing::Zstd, usize::MAX), (Packing::Bgzip, 30)] {
        let stored = packing.pack(&text(), member_bytes);
        // Anything shorter has lost the bytes that say what it is.
        for len in 4..stored.len() {
            let error = read_stored(&stored[..len], 1 + len % 2).expect_err(&format!("{len} bytes of {packing:?}"));
            assert!(error.contains("truncated"), "{len} bytes of {packing:?}: {error}");
        }
    }
}

#[test]
fn a_cut_inside_a_later_member_is_called_truncated() {
    for (first, second) in
        [(Packing::Gzip, Packing::Gzip), (Packing::Zstd, Packing::Zstd), (Packing::Bgzip, Packing::Gzip)]
    {
        let (first, second) = (first.pack(&text(), usize::MAX), second.pack(b"40\tlast\n", usize::MAX));
        for len in 1..second.len() {
            let error = read_stored(&[&first, &second[..len]].concat(), 1).unwrap_err();
            assert!(error.contains("truncated"), "{len}: {error}");
        }
        assert_eq!(read_stored(&[first, second].concat(), 1).unwrap()[0].values.len(), 41);
    }
}

#[test]
fn a_flipped_bit_is_an_error_or_changes_nothing() {
    let wanted = twin::read(&text(), &Options::default()).unwrap();
    for packing in [Packing::Gzip, Packing::Bgzip, Packing::Zstd] {
        let stored = packing.pack(&text(), 200);
        for at in 0..stored.len() {
            let mut damaged = stored.clone();
            damaged[at] ^= 1 << (at % 8);
            match read_stored(&damaged, 1) {
                Ok(found) => assert_eq!(found, wanted, "byte {at} of {packing:?}"),
                Err(error) => assert!(!error.contains("bug"), "byte {at} of {packing:?}: {error}"),
            }
        }
    }
}
