"""What ./dev gpu-check runs."""
