#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""usage: layers.py TREE...

Check that the includes in each tree go one way.

TREE/LAYERS lists the tree's folders, one a line and top first, with "." for the
tree itself. "#" starts a comment. A file may include only from its own folder and
from those below it. Inside a folder, two units may include each other, but no more
may form a cycle. A unit is a .c or .S file with the header of the same name.
"""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')

Graph = defaultdict[Path, set[Path]]


def includes(tree: Path) -> Iterator[tuple[Path, int, Path]]:
    """Yield the file, the line's number and the header of each include within the tree."""
    for file in sorted(tree.rglob("*.[chS]")):
        for number, line in enumerate(file.read_text("utf-8").splitlines(), 1):
            if match := INCLUDE.match(line):
                # The compiler too looks beside the file first.
                places = (Path(os.path.normpath(d / match[1])) for d in (file.parent, tree))
                header = next((place for place in places if place.is_file()), None)
                if header and header.is_relative_to(tree):
                    yield file, number, header


def reachable(uses: Graph, start: Path) -> set[Path]:
    found, todo = {start}, [start]
    while todo:
        new = uses[todo.pop()] - found
        found |= new
        todo += new
    return found


def cycles(uses: Graph) -> set[frozenset[Path]]:
    """Return the groups of units in which each leads to every other."""
    reach = {unit: reachable(uses, unit) for unit in list(uses)}
    return {frozenset(other for other in reach[unit] if unit in reach.get(other, ()))
            for unit in reach}


def faults(tree: Path) -> Iterator[str]:
    listing = tree / "LAYERS"
    layers = [tree / name for name in re.sub("#.*", "", listing.read_text("utf-8")).split()]
    uses: Graph = defaultdict(set)

    yield from (f"{listing}: {layer} is not a folder" for layer in layers if not layer.is_dir())
    for file, number, header in includes(tree):
        if file.parent == header.parent:
            uses[file.with_suffix("")].add(header.with_suffix(""))
        elif unlisted := [path.parent for path in (file, header) if path.parent not in layers]:
            yield f"{file}:{number}: {listing} does not list {unlisted[0].relative_to(tree)}"
        elif layers.index(header.parent) < layers.index(file.parent):
            yield f"{file}:{number}: {header} is in a higher layer"
    for cycle in sorted(sorted(cycle) for cycle in cycles(uses) if len(cycle) > 2):
        yield f"{cycle[0].parent}: a cycle of includes: {' '.join(unit.name for unit in cycle)}"


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        found = [fault for tree in sys.argv[1:] for fault in faults(Path(tree))]
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")
    if found:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
