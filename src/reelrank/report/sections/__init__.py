"""The sections of the page. Each turns tables into cards, and none computes a statistic of its own."""
