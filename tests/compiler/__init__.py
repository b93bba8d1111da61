"""Tests of what the compiler emits and refuses."""
