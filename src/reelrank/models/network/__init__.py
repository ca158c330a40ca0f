"""A small neural network, in NumPy, that predicts what a history leads to.

A history becomes five weighted sums ("bags") of movie vectors. One hidden layer, with a path around it,
feeds two outputs, each of which meets the same movie vectors in a softmax. One is trained on the next
few ratings, the other on all later likes.
"""
