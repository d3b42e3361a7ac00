"""A vessel system: plan a set, then ask for guidance from fixes.

Run `leadline serve`, then `python examples/plan_and_guide.py [HOST:PORT]`.
"""

import sys
from collections.abc import Iterator

from leadline.client import TrajectoryClient
from leadline.v1 import trajectory_pb2 as pb

SCHOOL = pb.School(lat=-2.5, lon=165.0, speed_kn=1.5, course_deg=80)


def fixes(plan: pb.PlanSetResponse) -> Iterator[pb.GuideSetRequest]:
    """Stands in for the sensors: one sonar fix, and a vessel that sails the first 20 s of the plan."""
    sonar = pb.SchoolFix(
        lat=SCHOOL.lat, lon=SCHOOL.lon, speed_kn=SCHOOL.speed_kn, course_deg=SCHOOL.course_deg
    )
    for index, point in enumerate(plan.track[:20]):
        pose = pb.SeinerPose(lat=point.lat, lon=point.lon, heading_deg=point.heading_deg)
        request = pb.GuideSetRequest(time_s=point.time_s, vessel=pb.SeinerFix(time_s=point.time_s, pose=pose))
        if index == 0:
            request.MergeFrom(pb.GuideSetRequest(setup=pb.GuideSetup(), school=sonar, let_go=True))
        yield request


with TrajectoryClient(*sys.argv[1:2]) as trajectory:
    plan = trajectory.plan_set(pb.PlanSetRequest(school=SCHOOL))
    print(f"{pb.SetVerdict.Name(plan.verdict)}: {plan.reason}")

    for order in trajectory.guide_set(fixes(plan)):
        if order.HasField("port_helm"):
            print(
                f"{order.time_s:3.0f} s: port helm {order.port_helm:4.0%}, net left {order.net_left_m:.0f} m"
            )
        if order.notice:
            print(order.notice)
