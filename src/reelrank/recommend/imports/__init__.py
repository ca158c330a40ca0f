"""The files that people bring: their ratings, and lists of movies."""
