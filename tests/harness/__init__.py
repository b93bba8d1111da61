"""What runs the tests and counts them. Every test program reports its cases in TAP."""
