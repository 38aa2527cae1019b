"""The steps that are cached apart, each in its own module. `imaging/visit.py` orders them.

They import torch only when they run, so that a run with nothing to compute stays quick.
"""
