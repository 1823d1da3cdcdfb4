import warnings

import pytest


@pytest.fixture(autouse=True)
def numpy_warnings_fail():
    with warnings.catch_warnings():
        warnings.filterwarnings("error", category=RuntimeWarning, module=r"reporter|numpy")
        yield
