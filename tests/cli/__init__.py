"""Tests of the heddle command, which $HEDDLE_CLI names."""
