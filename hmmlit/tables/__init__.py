"""Tables in and out: from a CSV file or DataFrame to sequences, and back to the same rows."""

from hmmlit.tables.cells import TableWarning
from hmmlit.tables.csv_file import read_csv
from hmmlit.tables.decoding import decode
from hmmlit.tables.frames import from_frame

__all__ = ["TableWarning", "decode", "from_frame", "read_csv"]
