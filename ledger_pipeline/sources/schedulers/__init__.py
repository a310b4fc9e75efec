"""What all schedulers' readers share: their facts, and their months."""
