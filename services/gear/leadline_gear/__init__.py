"""Simulate how a purse seine sinks and purses."""
