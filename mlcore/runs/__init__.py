"""Runs that go on in the background."""
