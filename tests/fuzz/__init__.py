"""Fuzzers for the parsers that numfuse has of its own."""
