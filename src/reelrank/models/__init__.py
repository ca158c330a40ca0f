"""One file or folder per model: its settings, how it learns, and how it ranks a batch of histories."""
