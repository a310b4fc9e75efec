"""Starting a ledger: its folder, its first settings and their schema."""
