"""The usual rivals in papers. They learn from likes alone, and run only when asked for."""
