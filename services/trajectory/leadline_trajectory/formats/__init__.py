"""What the bridge reads and writes."""
