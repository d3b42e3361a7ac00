"""Arrays and dataclasses: no gRPC, Kafka, metrics, files or progress bars.

The modules here hold, thin and clean tracks. On them stand `classifier` (which gear), `learning` (fits that),
`effort` (when it fishes, and events) and `live` (all of this on a stream).
"""
