#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((choices, text)) = input.split_first_chunk() {
        tsv_strict_fuzz::check::layout::check(*choices, text);
    }
});
