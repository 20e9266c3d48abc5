"""Seeded mutators that feed each parser through its SQL function. See docs/fuzzing.md."""
