"""Print a mailbox of made-up mail: python generate.py MESSAGES > mail.mbox"""

import random
import sys
from datetime import UTC, datetime, timedelta, timezone
from email.message import EmailMessage

SENDERS = ["Billing <billing@example.com>", "Büro <office@example.org>", "ALERTS@example.net"]
SUBJECTS = ["Invoice", "Lunch?", "Disk full", "Grüße aus Köln", "会議の予定"]


def messages(count, seed=1):
    draw = random.Random(seed).random

    def pick(choices):
        return choices[int(draw() ** 2 * len(choices))]

    for number in range(count):
        message = EmailMessage()
        message["From"] = pick(SENDERS)
        message["Subject"] = pick(["", "Re: ", "Fwd: Re: "]) + pick(SUBJECTS)
        if draw() < 0.9:
            message["Message-ID"] = f"<{number}@example.com>"
        if draw() < 0.9:
            sent = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=number)
            message["Date"] = sent.astimezone(timezone(timedelta(hours=pick([0, 9, -5]))))
        text = f"Message {number}.\nFrom the café.\n"
        message.set_content(text, charset=pick(["utf-8", "latin-1"]), cte="quoted-printable")
        if draw() < 0.3:
            message.add_attachment(bytes(range(256)), "application", "octet-stream")
        yield message


if __name__ == "__main__":
    from email.generator import BytesGenerator

    for message in messages(int(sys.argv[1])):
        message.set_unixfrom("From generator Mon Jan  1 00:00:00 2024")
        BytesGenerator(sys.stdout.buffer, mangle_from_=True).flatten(message, unixfrom=True)
        sys.stdout.buffer.write(b"\n")
