"""What other sizes of a cluster would do to its queue."""
