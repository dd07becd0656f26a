"""What the plain, dask and PySpark jobs have in common. mrjob's scripts must stand alone."""

import os

PATTERN = r"zu[a-z]+ka\b"
GAP = 1800


def sessions_line(user, events):
    """Return the output line for a user's (time, bytes) pairs."""
    sessions = total = 0
    last = None
    for time, size in sorted(events):
        if last is None or time - last > GAP:
            sessions += 1
        last = time
        total += size
    return f"{user}\t{sessions}\t{total}"


def pair_line(pair):
    return f"{pair[0]}\t{pair[1]}"


def write_lines(output, lines):
    os.mkdir(output)
    with open(f"{output}/part-00000", "w") as file:
        file.writelines(line + "\n" for line in lines)


def files_in(path):
    """Return a folder's files, or a file itself."""
    return sorted(entry.path for entry in os.scandir(path)) if os.path.isdir(path) else [path]
