"""Files in, staging tables out: layouts, downloads and synthetic data."""
