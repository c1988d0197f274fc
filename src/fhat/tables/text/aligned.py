"""Where columns start, in text that is lined up with spaces."""

import re
from collections.abc import Iterable

ALIGNED = re.compile(r"\S {2,}\S")


def column_starts(lines: list[str]) -> tuple[int, ...]:
    """Columns lie between the positions that are blank in every line, from the first lined-up one down."""
    first = next((at for at, line in enumerate(lines) if ALIGNED.search(line)), None)
    if first is None or any("\t" in line or '"' in line for line in lines):
        return ()
    header, *rows = (line.rstrip() for line in lines[first:])
    if 2 * sum(ALIGNED.search(row) is not None for row in rows) > len(rows):
        while not ALIGNED.search(rows[-1]):  # a remark under the table runs across the columns
            rows.pop()
    counts = {len(row.split()) for row in rows}
    if counts <= {len(header.split())}:
        return ()
    inked = _inked([header, *rows])
    starts = []
    orphan = flush = False
    for span in re.finditer("x+", inked):
        # A piece with no name over it, one space from its neighbour, is a word of that neighbour.
        nameless = not header[span.start() : span.end()].strip()
        joined = span.start() > 1 and inked[span.start() - 2] == "x"
        empty = not any(row[span.start() : span.end()].strip() for row in rows)
        # After a column that is set to the right, it can only be the first word of the next one.
        opens = flush and nameless and inked[span.end() : span.end() + 2] == " x"
        flush = all(line[span.end() - 1 : span.end()].strip() for line in [header, *rows])
        if opens or not (joined and (nameless or orphan or empty)):
            starts.append(span.start())
            orphan = nameless or empty
        else:
            orphan = orphan and (nameless or empty)
    return (0, *starts[1:]) if len(starts) > 1 and 2 * len(starts) > min(counts) else ()


def _inked(lines: Iterable[str]) -> str:
    used = {at for line in lines for at, character in enumerate(line) if character != " "}
    return "".join("x" if at in used else " " for at in range(max(used) + 1))
