"""From x86-64 Linux, try the crate on other systems as far as that can go. docs/install.md lists what this needs."""

import json
import os
import re
import subprocess
import sys

from build_extension import cargo

ARM_LINUX = "aarch64-unknown-linux-gnu"
ONLY_CHECKED = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"]
# The crate is compiled as in a release. Its dependencies need only be quick enough for an emulator.
ARM_TESTS = ["test", "--locked", "--release", "--target", ARM_LINUX, '--config=profile.release.package."*".opt-level=1']
ARM_TOOLS = {
    "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER": "aarch64-linux-gnu-gcc",
    "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER": "qemu-aarch64 -L /usr/aarch64-linux-gnu",
}
# For each hot loop, the functions that hold it, and a NEON instruction that does its main work. The parser of
# short numbers is not among them: NEON cannot multiply 64-bit lanes, so it takes one cell at a time, a word in a step.
VECTORISED = {
    "the scanner": (r"tsv::split", r"cmeq\s+v\d+\.16b"),
    "the search for digits, which types numbers": (r"tsv_strict::(tsv|infer)", r"umin\s+v\d+\.16b"),
}


def check(target: str) -> None:
    # Cargo then skips the build of zstd's C, which would need that system's compiler.
    without_c = f'--config=target.{target}.zstd.rustc-link-lib=["zstd"]'
    cargo("check", "--locked", "--all-targets", "--target", target, without_c)


def check_vector_instructions() -> None:
    messages = map(json.loads, cargo(*ARM_TESTS, "--no-run", "--message-format=json-render-diagnostics").splitlines())
    [program] = [each["executable"] for each in messages if each.get("executable") and each["target"]["name"] == "rust"]
    listing = subprocess.check_output(["aarch64-linux-gnu-objdump", "--disassemble", "--demangle", program], text=True)
    functions = [function.partition("\n") for function in listing.split("\n\n")]
    for loop, (names, instruction) in VECTORISED.items():
        count = sum(len(re.findall(instruction, body)) for name, _, body in functions if re.search(names, name))
        if not count:
            sys.exit(f"On ARM, {loop} is not vectorised: no function like {names} has {instruction}")
        print(f"On ARM, {loop} has {count} of {instruction}")


if __name__ == "__main__":
    os.environ.update(ARM_TOOLS)
    for each in ONLY_CHECKED:
        check(each)
    check_vector_instructions()
    print(cargo(*ARM_TESTS, "--quiet"))
