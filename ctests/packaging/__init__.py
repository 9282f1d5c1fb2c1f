"""Releases, installs and packages, as a packager makes and inspects them."""
