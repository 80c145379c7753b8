"""Data sets: their examples and split, and how a typed input is read. Shared ones only."""
