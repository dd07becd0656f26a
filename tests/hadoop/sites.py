"""Site files for tests."""

from xml.sax.saxutils import escape


def prop(name, value, final=False):
    mark = "<final>true</final>" if final else ""
    return f"<property><name>{escape(name)}</name><value>{escape(value)}</value>{mark}</property>"


def site(*lines):
    """A file with each of `lines` on a line of its own, from line 2."""
    head = '<configuration xmlns:xi="http://www.w3.org/2001/XInclude">'
    return "\n".join([head, *lines, "</configuration>"])


def site_of(settings):
    return site(*(prop(name, value) for name, value in settings.items()))
