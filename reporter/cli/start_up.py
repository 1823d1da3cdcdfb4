"""Settings for the whole process, which the `reporter` program may make and a library must not."""

import gc
import os
import sys
from collections.abc import Sequence


def prepare_process(arguments: Sequence[str]) -> None:
    """Spares this command line the work that it does not need."""
    # Imports and page layout make many objects that live on, and scanning them again and again is slow.
    gc.set_threshold(500_000)
    # Nothing here gains from OpenBLAS's threads, and it ends the program when it finds no memory for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's own allocator keeps what the reader has freed, where NumPy cannot use it.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if sys.platform == "linux" and any(word.lower().endswith(".pdf") for word in arguments):
        _skip_search_for_pango()


def _skip_search_for_pango() -> None:
    """Makes the search for Pango's libraries give up at once.

    WeasyPrint tries other systems' names for its libraries first, and each would run ldconfig and gcc.
    """
    import ctypes.util

    search = ctypes.util.find_library
    libraries = ("gobject", "pango", "harfbuzz", "fontconfig")
    ctypes.util.find_library = lambda name: None if any(each in name for each in libraries) else search(name)
