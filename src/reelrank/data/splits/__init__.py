"""The splits. Each marks the rows of a log as train or test, and says how to cut its own train again."""
