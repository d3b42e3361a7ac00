"""The stack as local processes on loopback, for `make up` and the integration tests."""
