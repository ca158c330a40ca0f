"""From staged files to what models learn from: the log, its splits, and the train rows as arrays."""
