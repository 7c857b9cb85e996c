"""Settings that all tests share."""

from hypothesis import settings

# No deadline: the first call of a compiled kernel takes seconds.
settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True)
settings.load_profile("quick")
