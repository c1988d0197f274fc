"""The arithmetic of trees.

`binning` turns numbers into bytes, and `ordering` gives rows, columns and levels keys from what they hold.
For boosting, `training` has `encoding` make a table's byte columns, and `booster` grows `symmetric` trees on them
with the kernel in `growing`, which takes `gradients` and searches `histograms` of them. `shapley` explains those
trees' predictions. Single trees and forests are in `cart`.
"""
