"""What the use and spend to come will be, judged from the past alone."""
