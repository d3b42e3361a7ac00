"""Plan and steer a set around a moving school."""
