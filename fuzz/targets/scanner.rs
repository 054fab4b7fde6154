#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((choice, text)) = input.split_first() {
        tsv_strict_fuzz::check::scanner::check(*choice, text);
    }
});
