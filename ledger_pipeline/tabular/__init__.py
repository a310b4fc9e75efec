"""The one place that reads files as people and their spreadsheets save them."""
