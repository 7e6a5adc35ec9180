"""Executing models: ONNX sessions, batching, thread pools and Dask clusters."""
