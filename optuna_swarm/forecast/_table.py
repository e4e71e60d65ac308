"""A user's table, from a file or a data frame, whose columns are typed when they are asked for."""

import difflib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from optuna_swarm.forecast._files import MAX_ROWS, cell_text, read_rows
from optuna_swarm.forecast._layout import distinct_names, find_table
from optuna_swarm.forecast._numbers import Array, Mask, Readings, read_numbers
from optuna_swarm.forecast._reading import MISSING, Reading, name_key

Source: TypeAlias = pd.DataFrame | str | PathLike[str]

_SENTINELS = (-999.0, -999.9, -999.99, -9999.0, -99999.0)


class Table:
    """The cells of a table.

    Args:
        source: A data frame or a file.
        reading: The user's answers to ambiguities.
        wanted: Names that the header should hold.
        usual: How an earlier table of this kind was read, for what this one leaves open.

    Attributes:
        notes: What was skipped or assumed, in sentences for the user.
        settled: ``reading`` with the decimal mark and date order that the table showed.
    """

    def __init__(
        self,
        source: Source,
        reading: Reading | None = None,
        wanted: Sequence[str] = (),
        usual: Reading | None = None,
    ) -> None:
        self.usual = usual or Reading()
        reading = reading or Reading()
        self.reading = self.settled = replace(
            reading,
            missing=(*reading.missing, *self.usual.missing),
            timezone=reading.timezone or self.usual.timezone,
        )
        self.notes: list[str] = []
        self._texts: dict[str, pd.Series] = {}
        self._readings: dict[str, Readings] = {}
        if isinstance(source, pd.DataFrame):
            self._cells, self._separator, self._unit = _frame_cells(source, wanted), "", "Row"
        else:
            try:
                rows, self._separator = read_rows(Path(source), reading, wanted)
                self._cells, self._unit = find_table(rows, wanted, self.notes), "Line"
            except ValueError as error:
                raise ValueError(f"{Path(source).name}: {error}") from None
        self.names: list[str] = self._cells.columns.tolist()

    def __len__(self) -> int:
        return len(self._cells)

    def note(self, sentence: str) -> None:
        """Tell the user something, once."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def find(self, name: str) -> str:
        """The column meant by a name in any case, or by a position counted from 1."""
        if name in self.names:
            return name
        keys = {column: name_key(column) for column in self.names}
        same = [column for column, key in keys.items() if key == name_key(name)]
        if len(same) == 1:
            return same[0]
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            return f"column {name}" if f"column {name}" in keys else self.names[int(name) - 1]
        close = difflib.get_close_matches(name_key(name), keys.values(), n=5)
        near = [c for c, key in keys.items() if key in close or name_key(name) in key][:8]
        message = f"There is no column {name!r}. " + (
            f"Did you mean {' or '.join(map(repr, near))}?"
            if near
            else f"The columns are {', '.join(map(repr, self.names[:30]))}."
        )
        if self._separator and not self.reading.encoding and not "".join(self.names).isascii():
            message += " If the names look garbled, give the file's --encoding."
        raise ValueError(message)

    def place(self, name: str, rows: Mask) -> str:
        """Name the first of some cells, to open a message."""
        row = int(rows.argmax())
        cell = str(self._cells[name].iloc[row])[:60]
        return f"{self._unit} {self._cells.index[row]} has {cell!r} in {name!r}"

    def text(self, name: str) -> pd.Series:
        """A column's cells as text, with NaN for the missing ones."""
        if name not in self._texts:
            self._texts[name] = self._as_text(self._cells[name])
        return self._texts[name]

    def _as_text(self, column: pd.Series) -> pd.Series:
        codes, distinct = pd.factorize(column)
        marks = MISSING.union(mark.strip().casefold() for mark in self.reading.missing)
        texts = [(c if isinstance(c, str) else cell_text(c)).strip() for c in distinct.tolist()]
        known = [np.nan if text.casefold() in marks else text for text in texts]
        return pd.Series(np.array([*known, np.nan], dtype=object)[codes], dtype=object)

    def is_numeric(self, name: str) -> bool:
        """Whether a column is meant as numbers, a few bad cells aside."""
        if isinstance(self._cells[name].dtype, pd.CategoricalDtype):
            return False
        glimpse = self._as_text(self._cells[name].iloc[:: len(self) // 200 + 1]).dropna()
        if len(glimpse) > 100 and np.isnan(read_numbers(glimpse).any).all():
            return False
        read = self._read(name)
        numbers, strays = np.isfinite(read.any).sum(), read.strays.sum()
        if strays and (strays > 0.05 * numbers or self.text(name).nunique() <= 12):
            return False  # Labels such as 1, 2 and 3+.
        return bool(numbers >= read.words.sum())

    def numbers(self, name: str) -> Array:
        """A column's numbers, with NaN for the missing ones."""
        read = self._read(name)
        if read.strays.any():
            raise ValueError(
                f"{self.place(name, read.strays)}, which is not a number. Correct it, pass it to "
                "--missing, or --drop the column."
            )
        if read.words.any():
            self.note(
                f"{self.place(name, read.words)}: {read.words.sum():,} such words count as missing."
            )
        if read.ambiguous.any():
            mark = self._decimal_mark(self.place(name, read.ambiguous), read)
            values = read.by_mark[mark].copy()
        else:
            values = read.any.copy()
        if len(read.by_mark) == 1 and self._separator and not self.settled.decimal:
            self.settled = replace(self.settled, decimal=next(iter(read.by_mark)))
        values[np.isinf(values)] = np.nan
        for mark in self.reading.missing:
            with suppress(ValueError):
                values[values == float(mark.replace(",", "."))] = np.nan
        marked = np.isin(values, _SENTINELS)
        if marked.any() and not (values[~marked] < -300).any():
            self.note(f"{self.place(name, marked)}: {marked.sum():,} such marks count as missing.")
            values[marked] = np.nan
        return values

    def _read(self, name: str) -> Readings:
        if name not in self._readings:
            column = self._cells[name]
            if pd.api.types.is_any_real_numeric_dtype(column):
                none = np.zeros(len(column), dtype=bool)
                read = Readings({".": column.to_numpy(float, na_value=np.nan)}, none, none)
            else:
                read = read_numbers(self.text(name))
            self._readings[name] = read
        return self._readings[name]

    def _decimal_mark(self, place: str, read: Readings) -> str:
        """Settle 1,234 or 1.234 by the user's word, or else by the other columns."""
        shown = {
            next(iter(other.by_mark))
            for name in self.names
            if self.is_numeric(name) and len((other := self._read(name)).by_mark) == 1
        }
        if not self._separator:
            shown.discard(".")  # Typed numbers say nothing of those that are stored as text.
        mark = self.reading.decimal or (shown.pop() if len(shown) == 1 else self.usual.decimal)
        has_commas = (np.abs(read.by_mark["."]) > np.abs(read.by_mark[","])).any()
        # 410 beside 2.763 looks like thousands; 0.410 or 2.76 would have settled it.
        mixed = (np.isfinite(read.any) & ~read.ambiguous).any() and self._separator != ","
        if mark is None and (has_commas or mixed or self._separator == ";"):
            raise ValueError(
                f"{place}, and nothing shows whether that mark is for decimals or thousands. "
                "Name the decimal mark: --decimal . or --decimal ,"
            )
        self.settled = replace(self.settled, decimal=mark or ".")
        return mark or "."


def _frame_cells(frame: pd.DataFrame, wanted: Sequence[str]) -> pd.DataFrame:
    if not 0 < len(frame) <= MAX_ROWS:
        raise ValueError(f"The table has {len(frame):,} rows; it needs 1 to {MAX_ROWS:,}.")
    keys = set(map(name_key, wanted)) - {name_key(str(name)) for name in frame.columns}
    if keys & {name_key(str(name or "index")) for name in frame.index.names}:
        frame = frame.reset_index()
    periods = [name for name, kind in frame.dtypes.items() if isinstance(kind, pd.PeriodDtype)]
    frame = frame.assign(**{name: frame[name].dt.to_timestamp() for name in periods})
    frame = frame.set_axis(distinct_names([str(name) for name in frame.columns]), axis=1)
    return frame.set_axis(range(1, len(frame) + 1))


def read_table(source: Source, reading: Reading | None = None) -> pd.DataFrame:
    """Read a CSV, TSV or xlsx file as `tune` does.

    Returns:
        Numbers as floats and all else as text. ``attrs["notes"]`` says what was skipped.
    """
    table = Table(source, reading)
    frame = pd.DataFrame(
        {n: table.numbers(n) if table.is_numeric(n) else table.text(n) for n in table.names}
    )
    frame.attrs["notes"] = table.notes
    return frame
