#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""usage: table.py emulated|hardware|native <FIGURES.json

Lay out one kernel's figures. An item is an object of units: tsc, and where there
is a PMU also cycles, instructions and branch_misses.
"""

import json
import sys
from typing import Any, Optional

Item = dict[str, Any]

EMULATED = sys.argv[1:] == ["emulated"]
UNIT = "instructions" if EMULATED else "TSC ticks"
PMU = {"cycles": 1, "instructions": 1, "branch_misses": 3}  # with their decimals
PEERS = {"function_graph": "ftrace function_graph", "kprobes": "kprobe and kretprobe events"}
BPF = "BPF fentry and fexit, to a per-CPU array"


def fixed(value: Optional[float], digits: int = 1) -> str:
    return "-" if value is None else f"{round(value, digits) + 0.0:.{digits}f}"


def line(title: str, *cells: object, width: int = 42) -> None:
    print(f"  {title:<{width - 1}} " + "".join(f" {cell:>12}" for cell in cells))


def section(title: str, *cells: str) -> None:
    print(f"\n{title:<43} " + "".join(f" {cell:>12}" for cell in cells))


def counters(item: Item) -> list[str]:
    if not PMU.keys() & item.keys():
        return []
    has_cpi = "cycles" in item and item.get("instructions", 0) >= 0.05
    cpi = item["cycles"] / item["instructions"] if has_cpi else None
    return [fixed(item.get(unit), digits) for unit, digits in PMU.items()] + [fixed(cpi, 2)]


def heading(title: str, item: Item, *more: str) -> None:
    names = ["cycles", "instructions", "br. misses", "CPI"] if counters(item) else []
    section(title, UNIT, *names, *more)


def row(title: str, item: Item, *more: str) -> None:
    line(title, fixed(item["tsc"]), *counters(item), *more)


def added(title: str, item: Item, base: Item) -> None:
    row(title, {unit: item[unit] - base[unit] for unit in item if unit in base})


def millions(title: str, item: Item, base: Item) -> None:
    scaled = {unit: item[unit] / 1e6 for unit in ("tsc", *PMU) if unit in item}
    row(title, scaled, fixed(item["tsc"] / base["tsc"], 3))


def busy(item: Item) -> Any:
    """Under --icount, the TSC also advances by one for each nanosecond that the guest idles."""
    return item["tsc"] - item["idle_ns"]


def targets(rows: list[Item]) -> None:
    layout = "{:<28} {:<9} {:<12} {:<9} {:<23} {}"
    print("\n" + layout.format("", "kind", "target", "ksled", "peer", "met"))
    for each in rows:
        cells = (each[key] for key in ("what", "kind", "target", "ksled", "peer"))
        print(layout.format(*cells, "yes" if each["met"] else "NO"))


def tracers(figures: Item) -> None:
    call, bare = figures["call"], figures["native"]["unpatched"]
    heading("Added to a call of an empty function", bare)
    added("ksled record", call["record"], bare)
    many = call["record_many"]
    added(f"ksled record, {many['functions']} functions patched", many, bare)
    added("ksled record --clock rdtsc", call["record_rdtsc"], bare)
    added("ksled record, XRay sleds", call["record_xray"], figures["xray"]["unpatched"])
    added("ksled record, a function of vmlinux", call["record_kernel"], call["kernel"])
    for key, title in {"retval": "ksled record --retval",
                       "values": "ksled record --retval --args",
                       "trigger": "ksled record --trigger",
                       "other_pid": "ksled record --pid, left out",
                       "depth": "ksled record --under or --depth, kept",
                       "outside": "ksled record --under, left out",
                       "restored": "ksled, unpatched again",
                       "profile": "ksled stat", "profile_faults": "ksled stat -e page-faults",
                       **PEERS}.items():
        added(title, call[key], bare)
    for key, title in {"leaf": "a leaf of --callees",
                       "wide_leaf": "a leaf with an argument on the stack"}.items():
        added(title, call[key], call[f"{key}_unpatched"])
    for key, title in {"value": "ksled record --value, two steps",
                       "bpftrace_timed": "bpftrace, that value and the call's time",
                       "bpftrace_value": "bpftrace, that value alone"}.items():
        added(title, call[key], call["dentry"])
    added(BPF, call["bpf_record"], call["kernel"])
    added("BPF fentry and fexit, empty", call["bpf"], call["kernel"])
    for state in ("off", "on"):
        added(f"a block sled, {state}", figures["block"][state], bare)


def thunks(figures: Item) -> None:
    modes = [figures[mode] for mode in ("srso", "depth", "its")]
    section("The same with return thunks", "Safe RET", "call depth", "ITS")
    for key, title in {"record": "ksled record", **PEERS, "bpf_record": BPF}.items():
        base = "kernel" if title == BPF else "unpatched"
        line(title, *(fixed(mode[key]["tsc"] - mode[base]["tsc"]) for mode in modes))


def newest(figures: Item) -> None:
    bare = figures["unpatched"]
    heading("The same on Linux 7.3", bare)
    for key, title in {"record": "ksled record", "retval": "ksled record --retval", **PEERS,
                       "function_graph_retval": "function_graph with return values"}.items():
        if key in figures:
            added(title, figures[key], bare)
    added(BPF, figures["bpf_record"], figures["kernel"])
    added("BPF fsession, one event for a call", figures["bpf_session"], figures["kernel"])


def estimates(figures: Item) -> None:
    """Give each recorder the same two readings of the clock, and ksled's time for the rest."""
    real, call = figures["host"]["call_ns"], figures["call"]
    bare = figures["native"]["unpatched"]["tsc"]
    ours = call["record"]["tsc"] - bare
    each = (real["ksled"] - real["rdtscp"]) / ours
    rows = {"ksled record": ours, "ksled record --retval": call["retval"]["tsc"] - bare,
            BPF: call["bpf_record"]["tsc"] - call["kernel"]["tsc"],
            **{title: call[key]["tsc"] - bare for key, title in PEERS.items()}}
    section("An estimate of a call's nanoseconds", "least", "times ksled")
    for title, count in rows.items():
        time = real["rdtscp"] + each * count
        line(title, fixed(time, 0), fixed(time / real["ksled"]))


def times(functions: Item) -> None:
    section("Corrected times, all traced against alone", "median", "differs, %", "mean, %",
            "alone again", "p99/median", "uncorrected")
    for name, runs in functions.items():
        alone, among = runs["alone"], runs["all"]
        line(name, alone["p50"],
             *(fixed(100 * (among[key] / alone[key] - 1) if alone[key] else None)
               for key in ("p50", "mean")),
             fixed(100 * (runs["again"]["p50"] / alone["p50"] - 1) if alone["p50"] else None),
             *(fixed(run["p99"] / run["p50"] if run["p50"] else None)
               for run in (among, runs["raw"])))


def reference(kind: str, figures: Item) -> None:
    heading(f"A turn of a loop of calls: {kind} sleds", figures["never"])
    for key, title in {"never": "never instrumented", "unpatched": "instrumented, unpatched",
                       "restored": "patched, then unpatched", "patched": "patched, no handler",
                       "ignored": "patched, handler does nothing", "rdtscp": "rdtscp alone",
                       "handler": "patched, handler stores time and CPU"}.items():
        row(title, figures[key])


def xfs(title: str, figures: Item) -> None:
    base, ours = figures["untraced"], figures["ksled"]
    runs = [figures[key] for key in ("ksled", "ksled_callees", "trace_cmd") if key in figures]
    names = ["ksled", "--callees", "trace-cmd"][:len(runs)]
    section(title, *names)
    line(f"untraced, millions of {UNIT}", *(fixed(base["tsc"] / 1e6) for _ in runs))
    line("while it runs, times that", *(fixed(run["tsc"] / base["tsc"], 2) for run in runs))
    line("from attach to the closed file",
         *(fixed(run["whole"]["tsc"] / base["tsc"], 2) for run in runs))
    if EMULATED:
        line("the same, less idle time",
             *(fixed(busy(run["whole"]) / base["tsc"], 2) for run in runs))
    line("calls recorded", *(run["calls"] for run in runs))
    line("events lost", *(run["lost"] for run in runs))
    line("calls that have only a bound", *(run.get("bounds", "-") for run in runs))
    line("fsync's own time, percent",
         *(fixed(100 * run["fsync_self"]) if "fsync_self" in run else "-" for run in runs))
    line("bytes a call in the file", *(fixed(run["file_bytes"] / run["calls"], 2) for run in runs))
    line(f"wraps of the {ours['ring_bytes'] / 2**20:g} MiB ring", ours["wraps"])
    if counters(base):
        heading("The same, in millions", base, "ratio")
        millions("untraced", base, base)
        for name, run in zip(names, runs):
            millions(f"{name} record", run, base)


def attach(modules: Item, stages: Item) -> None:
    section(f"Attach plus detach, millions of {UNIT}", "in all", "less idle", "sleds")
    for name, costs in modules.items():
        sleds = stages[name]["find"]["sleds"] if name in stages else "-"
        for key, title in {"ksled": "ksled record", "function_graph": "function_graph"}.items():
            if cost := costs.get(key):
                line(f"{name.replace('_one', ', one function')}, {title}", fixed(cost["tsc"] / 1e6),
                     fixed(busy(cost) / 1e6 if EMULATED else None, 0),
                     sleds if key == "ksled" else "-")


def kernel(figures: Item) -> None:
    base = figures["untraced"]["tsc"]
    runs = [figures["ksled"], figures["function_graph"]]
    section("All of the kernel and of xfs", "ksled", "ftrace")
    for key, title in {"whole": "attach plus detach, vmlinux", "tcp": "the same, tcp_*"}.items():
        costs = figures["attach"][key]
        line(f"{title}, millions", *(fixed(costs[name]["tsc"] / 1e6, 0)
                                     for name in ("ksled", "function_graph")))
    line("the xfs workload once, times untraced", *(fixed(run["tsc"] / base, 2) for run in runs))
    line(f"millions of {UNIT} added", *(fixed((run["tsc"] - base) / 1e6, 0) for run in runs))
    line("calls recorded", runs[0]["calls"])
    line("events lost", runs[0]["lost"])


def patching(modules: Item) -> None:
    khz = modules.pop("tsc_khz")
    note = "; emulated: a millisecond is a million instructions" if EMULATED else ""
    print(f"\nPatching by stage, best of {modules['xfs']['find']['runs']}{note}")
    line("", "sleds", "code bytes", "ms", "MiB/s", "M insns/s", width=16)
    for name, stages in modules.items():
        for title in ("find", "encode", "commit"):
            stage = stages[title]
            ms = stage["tsc"] / khz
            code = [stage["bytes"], fixed(stage["bytes"] / 2**20 / ms * 1e3, 2),
                    fixed(stage["instructions"] / ms / 1e3, 2)]
            size, *rates = ["N/A"] * 3 if stage.get("emits") == 0 else code
            line(f"{name} {title}", stage["sleds"], size, fixed(ms, 2), *rates, width=16)


def host(figures: Item) -> None:
    if calls := figures.get("call_ns"):
        section("On the host's CPU, in real time", "ns a call")
        for key, title in {"rdtscp": "two bare rdtscp", "ksled": "ksled's recorder",
                           "ksled_two_threads": "the same, on two threads",
                           "ksled_pinned": "the same, for a kernel that preempts",
                           "ksled_rdtsc": "the same, with rdtsc",
                           "xray_fdr": "XRay's flight recorder mode"}.items():
            line(title, fixed(calls[key]))
    if drain := figures.get("drain"):
        section("Draining on the host, in real time", "M events/s")
        line("a thread that only records", fixed(drain["writer_mevents_s"]))
        line("the drain, in its own CPU time", fixed(drain["drain_mevents_s"]))
    if report := figures.get("report"):
        section("Reading on the host, in real time", "seconds", "peak MiB")
        for title, run in {"ksled report, 10 million events": report["10m"]["ksled"],
                           "the same, on one core": report["10m"]["one_core"],
                           "llvm-xray account, the same events": report["10m"]["xray"],
                           "ksled report, 100 million events": report["100m"]["ksled"]}.items():
            line(title, fixed(run["seconds"], 2), fixed(run["peak_mib"]))
    if merge := figures.get("merge"):
        section("Merging on the host, in real time", "ns an event", "peak MiB")
        for key, run in merge.items():
            line(key.removeprefix("cpus_") + " CPUs", fixed(run["ns_per_event"]),
                 fixed(run["peak_mib"]))


def fat(figures: Item) -> None:
    heading("The fat workload, in millions", figures["plain"], "ratio")
    for key, title in {"plain": "built plain", "off": "built with blocks, off",
                       "on": "built with blocks, on"}.items():
        millions(title, figures[key], figures["plain"])
    line("blocks", figures.get("blocks", "-"))
    line("their runs", figures.get("runs", "-"))


def main(figures: Item) -> None:
    """Print a table for each part of the benchmark that was run."""
    parts: dict[str, Any] = {
        "about": lambda lines: print(*lines, sep="\n"),
        "targets": targets,
        "call": lambda _: tracers(figures),
        "thunks": thunks,
        "newest": newest,
        "native": lambda part: reference("native", part),
        "xray": lambda part: reference("XRay", part),
        "once": lambda part: xfs("The xfs workload, once", part),
        "repeated": lambda part: xfs("The xfs workload, ten times", part),
        "times": times,
        "attach": lambda part: attach(part, figures.get("stages", {})),
        "kernel": kernel,
        "stages": patching,
        "fat": fat,
        "host": host,
    }
    for key, show in parts.items():
        if figures.get(key):
            show(figures[key])
    if EMULATED and "call" in figures and "call_ns" in figures.get("host", {}):
        estimates(figures)


if __name__ == "__main__":
    main(json.load(sys.stdin))
