"""A fleet platform: send positions to Kafka as plain JSON, and read Leadline's answer back.

Run `make up`, then `python examples/produce_to_kafka.py [BOOTSTRAP [RAW_TOPIC [ANSWERS_TOPIC]]]`.
"""

import json
import sys
import time

from kafka import KafkaConsumer, KafkaProducer

from leadline.v1.ais_pb2 import VesselStatus

defaults = ["127.0.0.1:9092", "ais.raw", "ais.classifications"]
bootstrap, raw_topic, answers_topic = sys.argv[1:] + defaults[len(sys.argv) - 1 :]

# A simulated boat that tows north at 3.6 kn for a day, with a fix every ten minutes.
VESSEL_ID, FIXES = "SIM-EXAMPLE", 144
start_s = int(time.time()) - FIXES * 600

producer = KafkaProducer(bootstrap_servers=bootstrap)
for step in range(FIXES):
    fix = {"timestamp": start_s + step * 600, "lat": 28 + step / 100, "lon": 124.0, "sog": 3.6, "cog": 0}
    producer.send(
        raw_topic, key=VESSEL_ID.encode(), value=json.dumps({"vessel_id": VESSEL_ID, **fix}).encode()
    )
producer.close()

# Leadline writes in transactions: without read_committed, a consumer also sees the ones that were aborted.
consumer = KafkaConsumer(
    answers_topic, bootstrap_servers=bootstrap, isolation_level="read_committed", auto_offset_reset="earliest"
)
for record in consumer:
    if record.key == VESSEL_ID.encode() and record.value:
        answer = VesselStatus.FromString(record.value).classification
        if answer.fix_count > FIXES // 2:
            print(f"{VESSEL_ID}: {answer.gear} ({answer.confidence:.0%}); {'; '.join(answer.evidence)}")
            break
consumer.close()
