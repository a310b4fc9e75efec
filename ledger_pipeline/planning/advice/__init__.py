"""What to sign today. `answer.py` puts it together, and `ladder.py` makes the choice."""
