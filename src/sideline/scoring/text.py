"""Reads rows of numbers from label files, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sideline.core.errors import SidelineError


class Line(NamedTuple):
    number: int
    text: str
    fields: list[str]  # without blanks
    values: list[float]  # NaN where a field is no number


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan


def read_lines(text: str, name: object, columns: int | None = None) -> Iterator[Line]:
    """The first `columns` fields of each line that has any. Commas, semicolons or blanks part them."""
    doubt, has_decimals = None, False
    for number, line in enumerate(text.splitlines(), 1):
        separator = next((mark for mark in ";\t," if mark in line), " ")
        row = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
        fields = ["".join(field.split()) for field in row[:columns]]
        if not any(fields):
            continue
        values = [_number(field) for field in fields]
        for field in fields if np.isfinite(values).sum() > 1 else ():
            if re.fullmatch(r"-?[1-9][.,]\d{3}", field) and (separator == ";" or "," in field):
                doubt = doubt or f"{name}, line {number}: {field} is ambiguous"
            else:
                has_decimals |= "." in field or "," in field
        yield Line(number, line[:60], fields, values)
    if doubt and not has_decimals:
        raise SidelineError(f"{doubt}: save numbers without thousands separators")
