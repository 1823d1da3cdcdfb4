"""A guard for PyArrow's readers, which both the readers and the store call."""

import pyarrow as pa


def owned_copy(data: bytes) -> pa.Buffer:
    """The bytes in memory that Arrow owns.

    The threads of its readers abort the process if they let go of Python's memory during exit.
    """
    buffer = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(buffer).write(data)
    return buffer
