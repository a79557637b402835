"""One test for each form in which a monitoring tool or a spreadsheet exports."""

import json
from datetime import datetime

import pytest

from neocort.core.errors import InputError

NOON = datetime(2025, 6, 2, 12)
LATER = datetime(2025, 6, 2, 12, 1)


def test_grafana_raw(read):
    table = read('\ufeff"Time","load"\r\n1748865600000,3.5\r\n1748865660000,4\r\n')
    assert (table.times, table.values) == ([NOON, LATER], [3.5, 4])
    assert table.frame.columns == ["Time", "load"]


def test_grafana_formatted_units_are_converted(read):
    table = read(
        '\ufeffsep=,\r\n"Time","io {a=""b"", c=""d""}","heap","wait"\r\n'
        "2025-06-02 12:00:00,7.5%,512 MiB,250 ms\r\n2025-06-02 12:01:00,,1.5 GiB,800 µs\r\n"
    )
    assert table.layout.values == ('io {a="b", c="d"}', "heap", "wait")
    assert table.rows == [[7.5, 2**29, 0.25], [None, 1.5 * 2**30, 0.0008]]


def test_grafana_utf16(read):
    table = read('"Time"\t"load"\r\n2025-06-02 12:00:00\t7.5%\r\n'.encode("utf-16"))
    assert (table.times, table.values) == ([NOON], [7.5])


def test_grafana_series_as_rows(read):
    table = read("Series;Time;Value\na;2025-06-02T12:00:00.000Z;1.5\nb;2025-06-02T12:01:00.000Z;null\n")
    assert (table.keys, table.times, table.values) == ([("a",), ("b",)], [NOON, LATER], [1.5, None])


def test_datadog(read):
    table = read("query,group,time,value\nsum:hits{*},zone:a,2025-06-02T12:00:00.000Z,9\n")
    assert (table.keys, table.times, table.values) == ([("sum:hits{*}", "zone:a")], [NOON], [9])


def test_influx_1(read):
    table = read("name,tags,time,free\ndisk,path=/,1748865600000001000,8\n")
    assert (table.keys, table.times) == ([("disk", "path=/")], [NOON.replace(microsecond=1)])


INFLUX_2 = """\
#group,false,false,true,true,false,false,true,true
#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,double,string,string
#default,_result,,,,,,,
,result,table,_start,_stop,_time,_value,_field,room
,,0,2025-06-01T00:00:00Z,2025-06-03T00:00:00Z,2025-06-02T12:00:00Z,20.5,heat,attic

#group,false,false,true,true,false,false,true,true
#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,long,string,string
#default,_result,,,,,,,
,result,table,_start,_stop,_time,_value,floor,_field
,,1,2025-06-01T00:00:00Z,2025-06-03T00:00:00Z,2025-06-02T12:01:00.000000000Z,3,2,people
"""


@pytest.mark.parametrize("separator", [",", ";", ", "])
def test_influx_2_tables_with_different_tags(read, separator):
    table = read(INFLUX_2.replace(",", separator))
    assert (table.layout.keys, table.layout.values) == (("_field", "room", "floor"), ("_value",))
    assert table.keys == [("heat", "attic", ""), ("people", "", "2")]
    assert (table.times, table.values) == ([NOON, LATER], [20.5, 3])


def test_influx_2_without_annotations(read):
    table = read("\n".join(line for line in INFLUX_2.split("\n") if not line.startswith("#")))
    assert (table.layout.keys, table.values) == (("_field", "room", "floor"), [20.5, 3])


@pytest.mark.parametrize("indent", [None, 2])
def test_prometheus(read, indent):
    result = [
        {"metric": {"job": "a"}, "values": [[1748865600, "1.5"], [1748865660, "+Inf"]]},
        {"metric": {"job": "b", "value": "x"}, "values": [[1748865600.25, "NaN"]]},
    ]
    table = read(
        json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}}, indent=indent)
    )
    assert table.keys == [("a", ""), ("a", ""), ("b", "x")]
    assert (table.times, table.values) == (
        [NOON, LATER, NOON.replace(microsecond=250_000)],
        [1.5, None, None],
    )


def test_prometheus_error_is_passed_on(read):
    with pytest.raises(InputError, match="query timed out"):
        read('{"status":"error","errorType":"timeout","error":"query timed out"}')


def test_cloudwatch(read):
    table = read(
        "Id,m1\nStatusCode,Complete\nMessages,\nFull label,AWS/X Reads\nLabel,Reads\n2025/06/02 12:00:00,5\n"
    )
    assert (table.layout.values, table.times, table.values) == (("Reads",), [NOON], [5])


def test_nupic_dates_have_the_month_first(read):
    table = read("when,power\ndatetime,float\nT,\n6/2/25 12:00,1.5\n6/2/25 12:01,2\n")
    assert (table.layout.values, table.times) == (("power",), [NOON, LATER])


def test_german_excel(read):
    table = read("Zeit;Wärme (°C);Größe\r\n02.06.2025 12:00;-3,5;2.500,25\r\n".encode("cp1252"))
    assert (table.layout.values, table.times, table.rows) == (
        ("Wärme (°C)", "Größe"),
        [NOON],
        [[-3.5, 2500.25]],
    )


def test_american_excel(read):
    table = read(
        '\ufeffDay,Sales,Rate,\r\n6/2/2025 12:00,"$2,500.25",5%,\r\n'
        "6/20/2025 1:00 PM,($3.00),#REF!,\r\n,,,\r\n"
    )
    assert table.times == [NOON, datetime(2025, 6, 20, 13)]
    assert table.rows == [[2500.25, 5], [-3, None]]


def test_excel_unicode_text_with_day_numbers(read):
    table = read("Time\tLevel\r\n45810.5\t1\r\n45810.50069\t2\r\n".encode("utf-16"))
    assert (table.times, table.values) == ([NOON, LATER], [1, 2])


def test_every_shared_export_is_read(read, public_data):
    for path in (public_data / "exports").iterdir():
        table = read(path)
        assert table.times[0].replace(microsecond=0) == datetime(2024, 3, 1), path.name
        assert table.values[0] in (41.5, 21.5, 1234.5, 20.5), path.name


@pytest.mark.parametrize("folder", ["nab/data", "cloud/data", "forecast", "spacecraft/data", "servers/data"])
def test_public_streams_come_back_cell_for_cell(read, public_data, folder):
    paths = sorted((public_data / folder).rglob("*.csv"))
    for path in paths[:: len(paths) // 8 + 1]:  # The files of a folder were written by few programs.
        table = read(path)
        assert table.frame.write_csv().splitlines() == path.read_text().splitlines(), path.name
        assert table.layout.calendar == (table.frame.columns[0] in ("timestamp", "date"))
        assert len(table.layout.values) == table.frame.width - table.layout.calendar


def test_influx_2_table_without_rows(read):
    table = read(INFLUX_2[: INFLUX_2.rindex(",,1,")])
    assert (table.layout.keys, table.values) == (("_field", "room"), [20.5])


def test_a_totals_row_is_no_series(read):
    rows = "Query,Group,Time,Value\nhits,a,2025-06-02T12:00:00Z,9\n"
    assert read(rows + "Total,,,9\n").keys == [("hits", "a")]
    assert read(rows + "sum,b,2025-06-02T12:00:00Z,\n").keys == [("hits", "a"), ("sum", "b")]
