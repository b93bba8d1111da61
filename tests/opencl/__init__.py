"""Tests of the opencl device."""
