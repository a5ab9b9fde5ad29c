import os

import pytest


def unavailable(reason):
    """Skip for want of something outside Python; CI must have everything."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{reason}, and CI=true skips nothing")
    pytest.skip(reason)
