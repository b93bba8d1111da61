"""Tests of the installed tree and the packages, with a small project from outside."""
