"""ibmad-compare: runs a host's tools on the system's libraries and on ours. See docs/compare.md.

A cluster's node may have nothing newer than Python 3.6, and no packages.
"""
