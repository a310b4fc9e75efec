"""A synthetic lab, written in real file formats and played out through the real pipeline."""
