"""`make test-sanitizer`: the scenarios with threads, under ThreadSanitizer."""
