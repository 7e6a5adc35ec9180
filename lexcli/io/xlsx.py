"""The first visible sheet of an .xlsx workbook as rows of TSV, numbered as in the sheet.

A formula is read as its stored result, and an error value such as #N/A as an empty cell.
"""

import io
import warnings
from collections.abc import Iterator
from contextlib import closing
from copy import copy
from datetime import date, datetime, time
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from openpyxl import load_workbook
from openpyxl.cell.cell import ERROR_CODES
from openpyxl.utils.escape import unescape

from lexcli.errors import InputError
from lexcli.io.cells import join_tsv_cells
from lexcli.io.limits import (
    MAX_COLUMN_COUNT,
    MAX_COMPRESSION_RATIO,
    MAX_SHEET_ROW_COUNT,
    MAX_UNCHECKED_WORKBOOK_SIZE,
    MAX_WORKBOOK_SIZE,
)

_CHUNK_SIZE = 1 << 20  # bytes

warnings.filterwarnings("ignore", module="openpyxl")  # about features that saving would drop


def read_xlsx_rows(file: IO[bytes], name: str) -> Iterator[str]:
    """Yield each row of the sheet, including the empty ones.

    Raises:
        InputError: The file is not a workbook, is damaged, or exceeds a limit.
    """
    try:
        _check_archive(file, name)
        with closing(load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book:
            sheet = min(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
            sheet.reset_dimensions()  # some programs store a wrong range
            for row_number, values in enumerate(sheet.iter_rows(values_only=True), 1):
                if row_number > MAX_SHEET_ROW_COUNT or len(values) > MAX_COLUMN_COUNT:
                    raise InputError(
                        f"{name}: row {row_number}: the sheet has more than "
                        f"{MAX_SHEET_ROW_COUNT:,} rows or {MAX_COLUMN_COUNT:,} columns: "
                        "copy the table to a new sheet"
                    )
                yield join_tsv_cells(map(_format_value, values))
    except InputError:
        raise
    except Exception as error:  # openpyxl has no exception type for a malformed workbook
        raise InputError(
            f"{name} is a zip archive, but no readable .xlsx workbook ({error!s:.100}): "
            "unzip it, or save it as .xlsx or CSV"
        ) from error


def _check_archive(file: IO[bytes], name: str) -> None:
    """Refuse a zip bomb, by the declared sizes and then by checking that they are true."""
    file_size = file.seek(0, io.SEEK_END)
    max_size = max(MAX_UNCHECKED_WORKBOOK_SIZE, MAX_COMPRESSION_RATIO * file_size)
    max_size = min(max_size, MAX_WORKBOOK_SIZE)
    with ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > max_size:
            raise InputError(
                f"{name} expands to {size:,} bytes, over the limit of {max_size:,} for an .xlsx "
                "file of its size: save the sheet as CSV"
            )
        for member in archive.infolist():
            if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise BadZipFile(f"{member.filename} is not compressed with deflate")
            longer_member = copy(member)
            longer_member.file_size += 1
            with archive.open(longer_member) as stream:
                read_size = sum(map(len, iter(lambda: stream.read(_CHUNK_SIZE), b"")))
            if read_size != member.file_size:
                raise BadZipFile(f"{member.filename} does not have its declared size")


def _format_value(value: object) -> str:
    match value:
        case None:
            return ""
        case str():
            return "" if value in ERROR_CODES else unescape(value)
        case bool():  # a spreadsheet converts the words "true" and "false"
            return str(value).lower()
        case float():
            return f"{value:.15g}"  # the precision that a spreadsheet shows
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
    return str(value)
