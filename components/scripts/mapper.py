import os
import sys

min_length = int(os.environ["MIN_LENGTH"])
for line in sys.stdin:
    for word in line.split():
        if len(word) >= min_length:
            sys.stdout.write(f"{word}\t1\n")
        else:
            sys.stderr.write("reporter:counter:words,short,1\n")
