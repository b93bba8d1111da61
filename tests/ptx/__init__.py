"""Tests of the PTX target that need the CUDA toolkit, and no card."""
