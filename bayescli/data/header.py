"""Finding the header of an observation file when no column was named."""

import re
from itertools import pairwise

from bayescli.data.blocks import ONE_COLUMN, unquoted
from bayescli.data.numerals import Numerals, is_missing
from bayescli.data.table import Header, Line, Locator, cells_of, fitness, has_table_suffix, names_in, splittings
from bayescli.data.text import Reading, display_name
from bayescli.data.vocabulary import Vocabulary
from bayescli.errors import BayesError, quoted


def unnamed(path: str, vocabulary: Vocabulary, reading: Reading) -> Locator:
    experiments = list(vocabulary.names.labels)

    def is_datum(text: str) -> bool:
        try:
            return vocabulary.find(unquoted(text), Numerals("comma")) is not None
        except BayesError:
            return True

    def locate(lines: list[Line], more: bool) -> Header | None:
        start = next((i for i, line in enumerate(lines) if is_datum(line.text)), len(lines))
        above = lines[:start]
        ways = [way for line in above for way in splittings(line) if names_in(way, experiments)]
        if ways and (has_table_suffix(path) or ways[0].line == lines[0].number):
            return max(ways, key=lambda way: fitness(way, experiments))
        if not has_table_suffix(path):
            return Header(1, None)
        first = lines[0].text.strip()
        if first[-1] in ",;|" and is_datum(first.rstrip(first[-1])):
            return Header(1, None, first[-1])
        if start == len(lines) and more:
            return None
        wide = [
            (way, cells)
            for line, below in pairwise(lines[: start + 1])
            for way in splittings(line)[:-1]
            if len(cells := cells_of(below.text, way.separator)) == len(way.names or ())
        ]
        if wide:
            header = next((way for way, cells in wide if any(map(is_datum, cells))), wide[0][0])
            if all(is_datum(name) for name in header.names or () if name.strip()):
                found = "this table has several columns and no header"
                raise BayesError(found, "Add a row that names them.", f"{display_name(path)}:{header.line}")
            return header
        if not above:
            if vocabulary.numeric and re.match(r'[^"]*\d,\d', lines[0].text) and not reading.decimal:
                found = f"{quoted(lines[0].text)} may be two columns, or one number with a decimal comma"
                remedy = "Add a header row, or give --decimal comma."
                raise BayesError(found, remedy, f"{display_name(path)}:{lines[0].number}")
            return Header(1, None)
        return _lone_header(above, path, vocabulary, reading)

    return locate


def _lone_header(above: list[Line], path: str, vocabulary: Vocabulary, reading: Reading) -> Header:
    """A title is set off by an empty line or has several words; the first line that is neither is the header."""
    titles = 0
    for line, below in pairwise(above):
        if below.number == line.number + 1 and " " not in line.text.strip() and not line.text.startswith(("#", "sep=")):
            break
        titles += 1
    for line in above[: titles + 1]:
        text = unquoted(line.text).strip()
        near = vocabulary.labels().nearest(text, 0.66)
        if vocabulary.only_numbers(None) and is_missing(text):
            return Header(line.number, None)
        if near or (vocabulary.only_numbers(None) and re.fullmatch(r"[-+.]?\d\S*", text)):
            raise BayesError(
                f"{quoted(text)} may be a header, or a misspelt {quoted(near) if near else 'number'}",
                f"Correct it, or if it is a header give --column {quoted(text)}.",
                f"{display_name(path)}:{line.number}",
            )
    header = above[titles]
    reading.note(f"{display_name(path)}:{header.number}: took {quoted(header.text.strip())} as the header")
    return Header(header.number, cells_of(header.text, ONE_COLUMN))
