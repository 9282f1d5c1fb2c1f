"""Tests of the installed libraries, through their C interface. See docs/testing.md."""
