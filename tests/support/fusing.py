"""Tells a replay from a run of the body."""

import numfuse as nf


def counted(body):
    """The fused body, and a list that grows whenever it is run."""
    runs = []

    def call(*args, **kwargs):
        runs.append(None)
        return body(*args, **kwargs)

    return nf.fuse(call), runs
