"""Lists for real people: who asks, what they may get, and why."""
