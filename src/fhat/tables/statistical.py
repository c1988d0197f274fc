"""The files of SPSS, Stata, SAS and Weka. Value labels become levels, and declared missing codes become gaps."""

import io
import re

import polars as pl

from fhat.errors import InputError
from fhat.tables.columns.cells import Cells, Needs, Written, numbers
from fhat.tables.columns.levels import coded, spelled
from fhat.tables.frames import cells_of, from_polars
from fhat.tables.table import Column, named
from fhat.tables.text.decoding import as_utf8

SIGNATURES = {
    "sav": rb"\$FL[23]",
    "por": rb"(?s).{40}ASCII SPSS PORT FILE",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
_PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}


def read_labelled(data: bytes, form: str, source: str, needs: Needs) -> Cells:
    """`form` is a key of SIGNATURES."""
    import pyreadstat

    encoding = {"encoding": needs.options.encoding} if needs.options.encoding and form != "por" else {}
    reader = getattr(pyreadstat, f"read_{form}")
    try:
        frame, about = reader(io.BytesIO(data), output_format="polars", **encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        cause = f"Cannot read {source} as a file of {_PROGRAMS[form]}: {error}."
        raise InputError(cause, " Save it again.") from error
    cells, kinds, partly = from_polars(frame, source), needs.kinds(frame.columns), []
    for name, labels in about.variable_value_labels.items():
        if name not in cells.columns or frame[name].dtype.is_temporal() or kinds.get(name) == "number":
            continue
        values = frame[name].drop_nulls().unique().sort().to_list()
        unlabelled = set(values) - labels.keys()
        if name in kinds or not unlabelled or frame[name].dtype == pl.String:
            words = [labels.get(own) or spelled(own) for own in values]
            # Where every value has a label, levels that these rows lack have their places too.
            order = [labels[value] for value in sorted(labels, key=lambda own: (isinstance(own, str), own))]
            codes = frame[name].rank("dense").cast(int).fill_null(0).to_numpy() - 1
            cells.columns[name] = coded(name, words, codes, declared=words if unlabelled else order)
        elif len(unlabelled) < len(values):  # such as the two ends of a scale
            partly.append(name)
    if partly:
        cells.notes.append(f"Kept {named(partly)} as numbers, since only some of the values have labels.")
    return _whole_where_possible(cells)


def _whole_where_possible(cells: Cells) -> Cells:
    """These programs hold 12 as 12.0."""
    for name, raw in cells.columns.items():
        if isinstance(raw, Column) and raw.kind == "number" and not raw.unit:
            cells.columns[name] = numbers(name, raw.values)
    return cells


def read_arff(data: bytes, source: str, needs: Needs) -> Cells:
    import arff

    notes: list[str] = []
    try:
        text = b"".join(as_utf8([data], needs.options.encoding, source, notes)).decode()
        # The library knows no dates, so they are read as any other text is.
        text = re.sub(r"(?im)^([ \t]*@attribute\s+(?:'[^']*'|\"[^\"]*\"|\S+)\s+)date\b.*", r"\1string", text)
        found = arff.loads(re.sub(r"(?im)^(@\w+)\t", r"\1 ", text))
    except (arff.ArffException, UnicodeError, ValueError) as error:
        raise InputError(f"Cannot read {source} as ARFF: {error} Correct it, or save it as CSV.") from error
    names = [name for name, _ in found["attributes"]]
    cells = cells_of({name: [row[at] for row in found["data"]] for at, name in enumerate(names)})
    for name, levels in found["attributes"]:
        if isinstance(levels, list) and isinstance(raw := cells.columns.get(name), Written):
            cells.columns[name] = coded(name, raw.words, raw.codes, declared=levels)
    cells.source, cells.notes = source, notes
    return _whole_where_possible(cells)
