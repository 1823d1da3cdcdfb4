"""Single values as NumPy, PyTorch, TensorFlow and JAX print them, such as tensor(0.6) or np.int64(1)."""

import re

import pyarrow as pa
import pyarrow.compute as pc

# One anywhere in a text, as in a printed list. Its group is the value.
NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
_VALUE = r"([-+]?(?:\d+\.?\d*[eE][-+]?\d+|\d+(?:\.\d+)?|nan|inf)|True|False)\.?"
_ALONE_OR_LISTED = rf"\[*\s*{_VALUE}\s*\]*"
_TYPE = r"(?:(?:np|numpy)\.[a-z]+\d*_?|(?:torch\.)?tensor|tf\.Tensor|array|Array|DeviceArray)"
# The first group of each is the value. Python and Arrow both understand them.
_PATTERNS = (
    rf"^{_TYPE}\({_ALONE_OR_LISTED}(?:,\s*\w+=.*)?\)$",  # with any device=, dtype= or grad_fn=
    rf"^<tf\.Tensor: .*numpy=(?:array\(|np\.\w+\()?{_ALONE_OR_LISTED}(?:, dtype=\w+)?\)?>$",
    rf"^Decimal\('{_VALUE}'\)$",
    r"^np\.(True|False)_$",
    r"""^np\.(?:str_\(|bytes_\(b)['"]([^\\]*)['"]\)$""",
)
_COMPILED = [re.compile(pattern, re.ASCII) for pattern in _PATTERNS]


def bare_value(text: str) -> str:
    """The value inside, or any other text as it is."""
    for pattern in _COMPILED:
        if printed := pattern.match(text):
            return printed[1]
    return text


def bare_values(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    for pattern in _PATTERNS:
        texts = pc.replace_substring_regex(texts, pattern, r"\1")
    return texts
