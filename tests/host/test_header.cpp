#include "test_header.c" // NOLINT(bugprone-suspicious-include)
