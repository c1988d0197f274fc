"""Classification and regression trees, alone or by the hundred.

`training` turns a table into bytes, `splits` finds a node's best split, `grower` makes trees of those,
`pruning` ranks their subtrees, and `nodes` holds them and predicts.
"""
