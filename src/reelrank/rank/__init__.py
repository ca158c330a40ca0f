"""Candidates in, lists out: Polars features, and boosted trees to order them."""
