"""Defaults that the command line shows in its help, and so must load without any library."""

WORKSPACE = "workspace"
MEMORY = "2GB"
CACHE_LIMIT = "2GB"
STRATEGY = "flagship"
LIST_LENGTH = 10
