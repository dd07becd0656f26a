"""A program that calls `submit`. Arguments: COMPONENT REPOSITORY OUTPUT [FLAG VALUE]..."""

import sys

from howdah import Runtime
from howdah_mapreduce import submit

if __name__ == "__main__":
    component, url, output, *flags = sys.argv[1:]
    given = {"-i": [], "-p": [], "--memory": [None]}
    for flag, value in zip(flags[::2], flags[1::2], strict=True):
        given[flag].append(value)
    submit(
        component,
        given["-i"],
        output=output,
        params=dict(param.split("=", 1) for param in given["-p"]),
        memory=given["--memory"][-1],
        runtime=Runtime(url, "main"),
    ).wait()
