"""Ends a process without upsetting the graphics driver."""

import atexit
import ctypes
import os
import weakref
from typing import Protocol

from . import _native


class _Closable(Protocol):
    def close(self) -> None: ...


# A driver that is still at work when the process ends may crash it.
close_at_exit: weakref.WeakSet[_Closable] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    for renderer in list(close_at_exit):
        renderer.close()


def _spare_the_parents_driver() -> None:
    """NVIDIA's exit handlers would tear down the parent's device from the child, and hang one or the other.

    So once Python has finished, the child ends without running C's handlers, as `multiprocessing`'s children do.
    """
    if _native.is_forked_from_driver() and hasattr(library := ctypes.CDLL(None), "on_exit"):
        library.on_exit(library._exit, None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_spare_the_parents_driver)
