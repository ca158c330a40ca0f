"""The Python API, which the command line uses too.

Heavy libraries are imported inside the functions that need them: after `--threads` has sized their
pools, and never for a quick query.
"""
