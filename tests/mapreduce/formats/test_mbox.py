import pickle
from email.message import EmailMessage

import pytest

from howdah_mapreduce.errors import DataError
from howdah_mapreduce.formats import mbox
from howdah_mapreduce.formats.mbox import MboxInput
from tests.mapreduce.formats.support import every_cut, places, read, read_leniently

MAILBOX = b"""\
From ann@example.com Mon Jun  1 10:00:00 2009
Subject: =?utf-8?q?caf=C3=A9?=

>From here
>>From there
From now on, prose.

From - Tue Jun  2 10:00:00 2009
Subject: two
Content-Type: text/plain; charset=latin-1

\xe9
"""


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_each_message_is_read_once(end):
    data = MAILBOX.replace(b"\n", end)
    for points in every_cut(data):
        messages = read(MboxInput(), data, points, block=16)
        assert [(message["subject"], message.get_content()) for message in messages] == [
            ("café", "From here\n>From there\nFrom now on, prose.\n"),
            ("two", "é\n"),
        ]
    assert isinstance(messages[0], EmailMessage)
    assert places(MboxInput(), data, [20]) == ["line 1", "line 8"]


def test_messages_with_equal_headers_are_separate_and_can_be_shuffled():
    first, _, again, _ = read(MboxInput(), MAILBOX * 2)
    first.replace_header("Subject", "thé")
    first["To"] = "Ann <ann@example.com>"
    copies = pickle.loads(pickle.dumps([first, again]))
    assert [message["subject"] for message in copies] == ["thé", "café"]
    assert copies[0]["to"].addresses[0].display_name == "Ann"
    assert b"Subject: =?utf-8?q?th=C3=A9?=" in bytes(copies[0])


def test_an_empty_mailbox_has_no_messages():
    assert read(MboxInput(), b"") == read(MboxInput(), b"\n") == []


def test_text_before_the_first_message_is_refused():
    data = b"\n\nSubject: lost\n\n" + MAILBOX
    for points in [(), [1], [5]]:
        with pytest.raises(DataError, match="not a mailbox"):
            read_leniently(MboxInput(), data, points, block=1)


def test_a_message_is_limited(monkeypatch):
    monkeypatch.setattr(mbox, "MAX_RECORD_BYTES", 100)
    with pytest.raises(DataError, match="limit"):
        read(MboxInput(), MAILBOX)
