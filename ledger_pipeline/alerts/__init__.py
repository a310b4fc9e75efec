"""Alerts: raised into the journal, sent, then marked as delivered."""
