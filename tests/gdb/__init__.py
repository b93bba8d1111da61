"""Tests that drive gdb on kernels."""
