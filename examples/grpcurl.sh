#!/bin/sh
# The services describe themselves, so grpcurl needs no protos.
# Run `leadline serve`, then `sh examples/grpcurl.sh [HOST:PORT]`.
set -eu
server=${1:-localhost:50052}

call() {
  grpcurl -plaintext -expand-headers ${LEADLINE_TOKEN:+-H 'authorization: Bearer ${LEADLINE_TOKEN}'} "$@"
}

call "$server" list
call "$server" grpc.health.v1.Health/Check
call -d '{"school": {"lat": -2.5, "lon": 165, "speed_kn": 1.5, "course_deg": 80}}' \
  "$server" leadline.v1.TrajectoryService/PlanSet | grep -E '^  "(verdict|reason)"'
