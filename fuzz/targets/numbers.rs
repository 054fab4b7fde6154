#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(text) = str::from_utf8(input) {
        tsv_strict_fuzz::check::numbers::check(text);
    }
});
