"""From collected batches to one commit: model them, compare, and append the difference."""
