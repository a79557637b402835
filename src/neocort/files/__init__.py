"""Tables in files and streams: reading them as people save them, and writing results.

>>> import io
>>> table = open_stream(io.BytesIO(b"Zeit;Druck\\n13.03.2024 01:00;1,5\\n"), ReadOptions(), warn=print)
>>> table.layout.description
"time 'Zeit' (day first, written out as ISO 8601); value 'Druck'; decimal commas"
>>> output = io.BytesIO()
>>> with open_writer(output) as writer:
...     for batch in table.batches():
...         writer.write(batch, {"double": 2 * batch.values[:, 0]})
>>> output.getvalue()
b'Zeit,Druck,double\\n2024-03-13 01:00:00,1.5,3.0\\n'
"""

from neocort.files.formats.sniffing import list_tables
from neocort.files.images import list_images, read_image
from neocort.files.last_line import LastLine
from neocort.files.live import LiveTable, open_stream
from neocort.files.table import Table, open_table
from neocort.files.writing.writer import OutputError, Writer, open_writer, output_name
from neocort.tables.batch import Batch
from neocort.tables.layout import Layout
from neocort.tables.messages import NoRows
from neocort.tables.options import ReadOptions

__all__ = [
    "Batch",
    "LastLine",
    "Layout",
    "LiveTable",
    "NoRows",
    "OutputError",
    "ReadOptions",
    "Table",
    "Writer",
    "list_images",
    "list_tables",
    "open_stream",
    "open_table",
    "open_writer",
    "output_name",
    "read_image",
]
