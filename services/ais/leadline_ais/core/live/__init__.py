"""The state that the stream keeps of each vessel, and what becomes due as positions arrive."""
