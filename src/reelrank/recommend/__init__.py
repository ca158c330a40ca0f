"""Lists for real people: title lookup, imports and reasons."""
