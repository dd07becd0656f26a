from datetime import UTC, datetime

import pytest

from accesslog.format import AccessLog
from howdah_mapreduce import BadRecord

START = "192.0.2.1 - ann [31/Dec/2024:23:00:00 -0100]"


def test_a_combined_line():
    request = AccessLog().parse(f'{START} "GET /a?q=\\"b\\" HTTP/1.1" 200 12 "-" "curl/8"')
    time = datetime(2025, 1, 1, tzinfo=UTC)
    assert request == ("192.0.2.1", time, "GET", '/a?q=\\"b\\"', 200, 12)


def test_a_common_line_with_no_request():
    assert AccessLog().parse(f'{START} "-" 400 -')[2:] == (None, None, 400, 0)


@pytest.mark.parametrize("line", [f'{START} "GET /" 200', '192.0.2.1 - - [noon] "GET /" 200 1'])
def test_bad_lines(line):
    with pytest.raises(BadRecord):
        AccessLog().parse(line)
