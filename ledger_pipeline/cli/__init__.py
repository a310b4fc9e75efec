"""The command line: thin callers that import what they need only when they run."""
