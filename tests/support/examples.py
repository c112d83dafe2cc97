"""The shipped examples, each read and built once for all tests."""

import functools

import linkwright as lw


@functools.cache
def example(name):
    """A model keeps what is built from it. So a test that patches, counts or times the building needs `lw.example`."""
    return lw.example(name)
