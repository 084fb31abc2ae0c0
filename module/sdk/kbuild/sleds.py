# SPDX-License-Identifier: GPL-2.0
"""usage: sleds.py SOURCE xray|blocks PADDING RECORD_MCOUNT <IN.s >OUT.s

Replace the sleds in a compiler's assembly with the macros of sleds.S. Anything
unexpected in a sled fails the build.

SOURCE is the C file, for messages. PADDING is how many nops to put before each
function. RECORD_MCOUNT is 1 to list the calls of __fentry__.
"""

import re
import sys
from collections.abc import Iterator

XRAY_LABEL = re.compile(r"\.Lxray_(typed_)?(event_)?sled_\d+(?=:)")
BLOCK_HOOKS = ("__sanitizer_cov_trace_pc", "__sanitizer_cov_trace_pc@PLT")

Lines = Iterator[str]


class Unknown(Exception):
    """A sled is not as any known compiler writes it."""


def take(lines: Lines, *allowed: str) -> list[str]:
    """Return the words of the next line that is more than a comment or a source position."""
    for line in lines:
        words = line.split() or [""]
        if words[0] in allowed:
            return words
        if words[0] != ".loc" and not words[0].startswith("#"):
            raise Unknown(f"XRay sled: {line}")
    raise Unknown("sled at the end of the file")


def function_sled(lines: Lines, label: str) -> str:
    macro = "ksled_exit" if take(lines, "retq", ".ascii")[0] == "retq" else "ksled_nop"
    take(lines, "nopw")
    return f"\t{macro} {label}"


def event_sled(lines: Lines, label: str) -> str:
    """Read the moves as if they were made at once.

    clang makes them in turn, and so can overwrite an argument before it has read it.
    """
    registers = ["%rdi", "%rsi", "%rdx"] if "typed" in label else ["%rdi", "%rsi"]
    sources = {}
    expected = ("callq", "movq", ".byte", "pushq", "nop", "nopl", "nopw")
    while (words := take(lines, *expected))[0] != "callq":
        if words[0] == "movq":
            if not words[1].startswith("%r") or words[1] == "%rsp,":
                raise Unknown(f"XRay sled: {' '.join(words)}")
            sources[words[2]] = words[1].rstrip(",")
    for _ in registers:
        take(lines, "popq", "nop")
    arguments = ", ".join(sources.get(register, register) for register in registers)
    return f"\tksled_event {label}, {'' if 'typed' in label else '$0, '}{arguments}"


def block_sled(op: str, number: int) -> Lines:
    """Replace a call of the hook, or a tail jump to it, which may be conditional."""
    taken, past = f".Lksled_taken{number}", f".Lksled_past{number}"
    if not op.startswith(("call", "jmp")):
        yield from (f"\t{op} {taken}", f"\tjmp {past}", f"{taken}:")
    yield "\tksled_block"
    if not op.startswith("call"):
        yield from ("\tjmp __x86_return_thunk", f"{past}:")


def drop_alignment(lines: Lines) -> Lines:
    """XRay aligns a sled so as to write two bytes at once, which text_poke does not need."""
    previous = next(lines, "")
    for line in lines:
        if not (XRAY_LABEL.match(line) and re.match(r"\s*\.p2align\s+1\b", previous)):
            yield previous
        previous = line
    yield previous


def replace_sleds(lines: Lines, padding: int, record_mcount: bool) -> Lines:
    """Also make one map for the file, where clang makes one for each function."""
    sled_map = ""
    in_heading = False
    for number, line in enumerate(lines, 1):
        op, operand = (line.split(None, 2) + ["", ""])[:2]
        in_heading = in_heading or "-- Begin function" in line
        if in_heading and op == ".type":
            in_heading = False
            yield f"\t.fill {padding}, 1, 0x90\n{line}" if padding else line
        elif label := XRAY_LABEL.match(line):
            yield (event_sled if "event" in label[0] else function_sled)(lines, label[0])
        elif op == ".section" and operand.startswith("xray_instr_map,"):
            if not sled_map:
                sled_map = "xray_instr_map, __ksled_xray_map"
                yield f"\tksled_map_begin {sled_map}, 8"
            yield '\t.section xray_instr_map, "a"'
        elif operand in BLOCK_HOOKS and op.startswith(("call", "j")):
            if not sled_map:
                sled_map = "__ksled_blocks, __ksled_block_map"
                yield f"\tksled_map_begin {sled_map}, 4"
            yield from block_sled(op, number)
        elif record_mcount and operand == "__fentry__" and op.startswith("call"):
            yield "\tksled_fentry"
        else:
            yield line
    if sled_map:
        yield f"\tksled_map_end {sled_map}"


def place_entries(lines: Lines) -> Lines:
    """Make an entry sled of each nop that is a function's first instruction.

    Where a function starts with a loop, clang puts that sled inside it. So the
    loop's head is held back, to follow the sled.
    """
    at_start = False
    held: list[str] = []
    for line in lines:
        if not at_start or line.split()[:1] == ["endbr64"]:
            yield line
            at_start = at_start or line.startswith(".Lfunc_begin")
        elif re.match(r"\t[a-z]|\.Lfunc_end", line):
            entry = line.replace("\tksled_nop ", "\tksled_entry ")
            yield from [entry, *held] if entry != line else [*held, line]
            at_start, held = False, []
        elif held or line.startswith((".LBB", "\t.p2align")):
            held.append(line)
        else:
            yield line


def main(source: str, kind: str, padding: str, record_mcount: str) -> None:
    # Latin-1 passes every byte through, whatever the locale.
    lines: Lines = (line.decode("latin-1").rstrip("\n") for line in sys.stdin.buffer)
    lines = replace_sleds(drop_alignment(lines), int(padding), record_mcount == "1")
    try:
        text = "\n".join(place_entries(lines) if kind == "xray" else lines)
    except Unknown as what:
        sys.exit(f"{source}: error: ksled.mk does not know this compiler's {what}")
    sys.stdout.buffer.write(text.encode("latin-1") + b"\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
