"""`init`, `demo` and `doctor`."""
