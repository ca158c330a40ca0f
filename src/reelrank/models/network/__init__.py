"""A recurrent network, in NumPy, that predicts what a history leads to.

It reads ratings in order, each with its grade and the pause before it. After any of them, three heads can say
what comes next, soon and later. Each head is a query, whose product with a movie's vector is the taste for it.
"""
