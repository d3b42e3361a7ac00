"""Tell from positions which gear a vessel uses, and when it fishes."""
