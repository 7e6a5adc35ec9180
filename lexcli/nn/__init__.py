"""Torch modules that inference exports or merges, and their loading and quantization."""
