"""PyTorch's classes, written as Python for the engine to follow. Nothing here is ever imported.

`torch._layers` stands for the rows of `libraries/torch/layer_rows.py`. A file is parsed only when one of its names is
used, so the layers that most models need are in a few small ones. `*_` and `**__` take the arguments that have no
bearing on shapes, such as `device` and `dtype`.
"""
