"""The differential tester: runs generated kernels on a device and on a reference, and shrinks what differs."""
