"""Joining a journal that two clones wrote to. One side stays; the other is recorded again."""
