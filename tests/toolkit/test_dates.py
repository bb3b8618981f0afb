from datetime import datetime

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolkit import InputError
from toolkit.reading.dates import as_dates, non_dates

SPELLINGS = {
    "date": ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%a, %d %B %Y"],
    "day first": ["%d/%m/%Y", "%d.%m.%y", "%d-%m-%Y", "%Y-%m-%d"],
    "month first": ["%m/%d/%Y", "%m-%d-%y", "%d %b %Y"],
}
CLOCKS = [" %H:%M:%S", "T%H:%M:%SZ", " %I:%M:%S %p", ":%H:%M:%S.000", " %H:%M:%S+05:30", " %H:%M:%S UTC"]


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.datetimes(datetime(1941, 1, 1), datetime(2040, 12, 31)))
def test_what_strftime_writes_is_read_back(moment):
    moment = moment.replace(microsecond=0)
    for order, days in SPELLINGS.items():
        cells = pa.chunked_array([[moment.strftime(day + clock) for day in days for clock in CLOCKS]])
        assert set(as_dates("day", cells, order).to_pylist()) == {moment}
        cells = pa.chunked_array([[moment.strftime(day) for day in days]])
        assert set(as_dates("day", cells, order).to_pylist()) == {datetime(moment.year, moment.month, moment.day)}


def test_months_compact_dates_and_gaps():
    cells = pa.chunked_array(
        [["2020-03", "Mar-2020", "03/2020", "20200301", "20200301T000000", "1st March 2020", "NA", None]]
    )
    assert as_dates("day", cells, "date").to_pylist() == [datetime(2020, 3, 1)] * 6 + [None] * 2
    assert as_dates("day", pa.chunked_array([[20200301]]), "date").to_pylist() == [datetime(2020, 3, 1)]


def test_what_is_no_date_is_named():
    cells = pa.array(["2021-02-29", "31/04/2020", "1.2.3", "01/13/2020", "2020-01-01 25:00", "soon", "2020"])
    assert non_dates(cells, "day first") == cells
    with pytest.raises(InputError, match="row 2 has '01/02/2020'"):
        as_dates("day", pa.chunked_array([["2020-01-01", "01/02/2020"]]), "date")
