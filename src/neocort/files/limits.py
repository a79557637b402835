"""The most that a table may hold. Each limit is well above real use and bounds time or memory."""

from neocort.core.errors import InputError

MEBIBYTE = 2**20

LINE_CHARACTERS = 4 * MEBIBYTE
PARQUET_TEXT_BYTES = 4 * MEBIBYTE
COLUMNS = 10_000
JSON_DOCUMENT_CHARACTERS = 128 * MEBIBYTE
WORKBOOK_BYTES = 512 * MEBIBYTE
SHEET_CELLS = 20_000_000

# A gzip file may unpack to any size, so long as it stays under one of these two.
GZIP_BYTES = 256 * MEBIBYTE
GZIP_RATIO = 200

# A Parquet file may hold any number of cells, so long as it stays under one of these two.
PARQUET_CELLS = 100_000_000
PARQUET_CELLS_A_BYTE = 200


def check_columns(count: int) -> None:
    if count > COLUMNS:
        raise InputError(f"more than {COLUMNS:,} columns, which is the limit; split the table")


def check_parquet_cells(cells: int, file_bytes: int) -> None:
    if cells > max(PARQUET_CELLS, PARQUET_CELLS_A_BYTE * file_bytes):
        raise InputError(
            f"unpacks to over {PARQUET_CELLS:,} cells and over {PARQUET_CELLS_A_BYTE} for each of its bytes, "
            "which is the limit; split the table"
        )


def long_line(line: int) -> InputError:
    return InputError(
        f"line {line} is longer than {LINE_CHARACTERS:,} characters, which is the limit; "
        "check that this is a table and that its quotes are closed"
    )
