"""The record: numbered, immutable, hash-chained text files. docs/journal.md has the format."""
