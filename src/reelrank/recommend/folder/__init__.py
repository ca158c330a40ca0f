"""The model folder that `reelrank fit` writes: all that lists are made from, with no pickle."""
