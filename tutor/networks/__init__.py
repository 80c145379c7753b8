"""Keras models: the shared presets, and what can be done to any model. For the worker only."""
