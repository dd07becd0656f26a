import email
import email.policy
import json

import pytest

from howdah_hbase import Row


def message(text):
    return email.message_from_bytes(text, policy=email.policy.default)


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        (b"Subject: =?iso-8859-1?q?Gr=FC=DFe?=\n aus\n\n", "m:subject", "Grüße aus"),
        ("Subject: Köln\n\n".encode(), "m:subject", "Köln"),
        (
            b"From: =?utf-8?q?B=C3=BCro=2C?= <Office@Example.org>\n\n",
            "m:from",
            "office@example.org",
        ),
        (b"Subject: x\n\n", "m:from", "unknown"),
        (b"Message-ID: <[\n\n", "m:id", "<["),
        (b"Date: Mon, 1 Jan 2024 09:00:00 +0900\n\n", "m:date", "2024-01-01T00:00:00+00:00"),
        (b"Date: 1 Jan 2024 09:00:00 -0000\n\n", "m:date", "2024-01-01T09:00:00+00:00"),
        (b"Date: yesterday\n\n", "m:date", ""),
        (b"Content-Type: text/plain; charset=latin-1\n\ncaf\xe9", "m:body", "café"),
        (b"Content-Type: text/plain; charset=odd\n\ncafe", "m:body", "cafe"),
        (b"Content-Type: image/png\n\n...", "m:body", ""),
        (
            b"Content-Type: multipart/alternative; boundary=b\n\n--b\nContent-Type: text/html\n\n"
            b"<p>\n--b\nContent-Transfer-Encoding: base64\n\naGk=\n--b--\n",
            "m:body",
            "hi",
        ),
    ],
)
def test_load_reads_mail_as_it_comes(run_job, text, column, expected):
    (put,) = run_job("maildigester/load", [message(text)]).records
    assert put.cells[column] == expected


def test_only_copies_of_a_message_share_a_row(run_job):
    texts = [b"Subject: a\n\none", b"Received: x\nSubject: a\n\none", b"Subject: a\n\ntwo"]
    first, copy, other = run_job("maildigester/load", map(message, texts)).records
    assert first == copy
    assert first.key != other.key


def test_digest(run_job):
    mail = [("2024-02", "Re: b"), ("", "c"), ("2024-01", "b"), ("2024-03", "a"), ("", "")]
    rows = [Row("k", {"m:from": "x", "m:date": date, "m:subject": text}) for date, text in mail]
    (put,) = run_job("maildigester/digest", rows, subjects=2).records
    assert json.loads(put.cells.pop("d:subjects")) == {"b": 2, "a": 1}
    assert put[:2] == (b"x", {"d:messages": "5", "d:first": "2024-01", "d:last": "2024-03"})
