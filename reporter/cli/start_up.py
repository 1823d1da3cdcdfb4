"""Settings for the whole process, which the `reporter` program may make and a library must not."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import Any

# These read samples with PyArrow. They make no DataFrame, unless --changed asks for a table.
_NEED_NO_PANDAS = ("record", "show", "report", "compare", "check", "rank", "history", "digest")


def prepare_process(arguments: Sequence[str]) -> None:
    """Spares this command line the work that it does not need."""
    # Imports and page layout make many objects that live on, and scanning them again and again is slow.
    gc.set_threshold(500_000)
    # Nothing here gains from OpenBLAS's threads, and it ends the program when it finds no memory for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "linux" and any(word.lower().endswith(".pdf") for word in arguments):
        _skip_search_for_pango()
    flags = {word.partition("=")[0] for word in arguments}
    if arguments and arguments[0] in _NEED_NO_PANDAS and flags.isdisjoint(("--changed", "--help", "-h")):
        _load_arrow_without_pandas()


def _skip_search_for_pango() -> None:
    """Makes the search for Pango's libraries give up at once.

    WeasyPrint tries other systems' names for its libraries first, and each would run ldconfig and gcc.
    """
    import ctypes.util

    search = ctypes.util.find_library
    libraries = ("gobject", "pango", "harfbuzz", "fontconfig")
    ctypes.util.find_library = lambda name: None if any(each in name for each in libraries) else search(name)


class _HidePandas:
    """An import hook under which pandas seems not to be installed."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _load_arrow_without_pandas() -> None:
    """Starts PyArrow as if pandas were absent.

    PyArrow imports pandas when it makes its first array, just to ask whether the values are a Series.
    It works without pandas, and looks for it only that once. Anything else may still import it.
    """
    import pyarrow as pa

    hook: Any = _HidePandas()
    sys.meta_path.insert(0, hook)
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(hook)
