"""The queue of trainings. Their records are files, so they outlive the service."""

import fcntl
import importlib.util
import logging
import os
import secrets
import shutil
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from copy import deepcopy
from datetime import UTC, datetime
from pathlib import Path

from google.protobuf import json_format

from leadline.errors import (
    FailedPrecondition,
    LeadlineError,
    NotFound,
    ResourceExhausted,
    Unavailable,
    require_range,
)
from leadline.files import write_atomically
from leadline.terminal import to_json
from leadline.v1 import trajectory_pb2 as pb
from leadline_trajectory import metrics
from leadline_trajectory.core.recipes import EPISODES_RANGE, RECIPES, SEED_RANGE
from leadline_trajectory.policies import PolicyStore
from leadline_trajectory.requests import method_of

log = logging.getLogger(__name__)

_KEPT = 100
_RECORD_SUFFIX = ".v1.json"
_UNFINISHED = (pb.TRAINING_STATE_QUEUED, pb.TRAINING_STATE_RUNNING)
_STOPPED = "the service stopped before the training ended"


class Trainings:
    """Runs one training at a time, each in a process of its own."""

    def __init__(self, policy_dir: Path, policies: PolicyStore, most_queued: int) -> None:
        self._folder = policy_dir / "trainings"
        self._policies, self._most_queued = policies, most_queued
        self._jobs: dict[str, pb.Training] = {}
        self._changed = threading.Condition()
        self._claim: int | None = None
        self._runner = threading.Thread(target=self._run_queue, name="trainings", daemon=True)
        self._process: subprocess.Popen[str] | None = None
        self._stopping = False

    def recover(self) -> None:
        """Take up the records of an earlier run, if there was one."""
        with self._changed:
            try:
                if self._folder.is_dir():
                    self._open()
            except FailedPrecondition as error:
                log.warning("training is not available", extra={"cause": str(error)})
            self._count()

    def submit(self, request: pb.TrainPolicyRequest) -> pb.Training:
        method = method_of(request.method)
        episodes = request.episodes if request.HasField("episodes") else RECIPES[method].episodes
        require_range("episodes", episodes, *EPISODES_RANGE)
        require_range("seed", request.seed, *SEED_RANGE)
        if importlib.util.find_spec("torch") is None:
            raise FailedPrecondition("this server cannot train: it needs torch, from the `train` extra")
        now = datetime.now(UTC)
        job = pb.Training(
            id=f"{method}-{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
            request=pb.TrainPolicyRequest(
                method=pb.SetMethod.Value(f"SET_METHOD_{method.name}"), seed=request.seed, episodes=episodes
            ),
            state=pb.TRAINING_STATE_QUEUED,
        )
        job.create_time.FromDatetime(now)
        with self._changed:
            if self._stopping:
                raise Unavailable("the trajectory service is stopping")
            self._open()
            if sum(other.state in _UNFINISHED for other in self._jobs.values()) >= self._most_queued:
                raise ResourceExhausted(
                    f"{self._most_queued} trainings are queued or running "
                    "(LEADLINE_TRAJECTORY_MAX_QUEUED_TRAININGS)"
                )
            self._jobs[job.id] = job
            for old in [other for other in self._jobs.values() if other.state not in _UNFINISHED][
                : -_KEPT + 1
            ]:
                self._record_path(self._jobs.pop(old.id)).unlink(missing_ok=True)
            self._record(job)
            return deepcopy(job)

    def get(self, job_id: str) -> pb.Training:
        with self._changed:
            return deepcopy(self._find(job_id))

    def newest_first(self) -> list[pb.Training]:
        with self._changed:
            return [deepcopy(job) for job in reversed(self._jobs.values())]

    def watch(self, job_id: str, is_wanted: Callable[[], bool]) -> Iterator[pb.Training]:
        yield (seen := self.get(job_id))
        while seen.state in _UNFINISHED and is_wanted():
            with self._changed:
                if self._find(job_id) == seen:
                    self._changed.wait(1.0)
                    continue
            yield (seen := self.get(job_id))

    def cancel(self, job_id: str) -> pb.Training:
        with self._changed:
            job = self._find(job_id)
            self._end(job, pb.TRAINING_STATE_CANCELLED)
            return deepcopy(job)

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            for job in self._jobs.values():
                self._end(job, pb.TRAINING_STATE_FAILED, _STOPPED)
            self._changed.notify_all()
        if self._claim is not None:
            self._runner.join()
            os.close(self._claim)
            self._claim = None

    def _open(self) -> None:
        """Claim the folder, so that no other service takes our running job for a dead one."""
        if self._claim is not None:
            return
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            claim = os.open(self._folder / "lock", os.O_CREAT | os.O_RDWR, 0o600)
        except OSError as error:
            raise FailedPrecondition(
                f"cannot write to LEADLINE_TRAJECTORY_POLICY_DIR: {error.strerror}"
            ) from None
        try:
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(claim)
            raise FailedPrecondition(
                "another service trains in this LEADLINE_TRAJECTORY_POLICY_DIR"
            ) from None
        self._claim = claim
        installed = {stored.id for stored in self._policies.newest_first()}
        for job in sorted(self._read_records(), key=lambda job: job.create_time.ToNanoseconds()):
            self._jobs[job.id] = job
            shutil.rmtree(self._folder / job.id, ignore_errors=True)
            if job.id in installed:
                self._end(job, pb.TRAINING_STATE_SUCCEEDED)
            self._end(job, pb.TRAINING_STATE_FAILED, _STOPPED)
        self._runner.start()

    def _read_records(self) -> Iterator[pb.Training]:
        for path in self._folder.glob(f"[!.]*{_RECORD_SUFFIX}"):
            try:
                job = json_format.Parse(path.read_bytes(), pb.Training(), ignore_unknown_fields=True)
            except (json_format.ParseError, UnicodeError) as error:
                log.warning("a training's record is damaged", extra={"file": path.name, "cause": str(error)})
                continue
            job.id = path.name.removesuffix(_RECORD_SUFFIX)
            yield job

    def _run_queue(self) -> None:
        while job := self._next():
            draft = self._folder / job.id
            try:
                self._run(job, draft)
            except (OSError, LeadlineError, json_format.ParseError) as error:
                with self._changed:
                    self._end(job, pb.TRAINING_STATE_FAILED, str(error))
            shutil.rmtree(draft, ignore_errors=True)

    def _next(self) -> pb.Training | None:
        def first_queued() -> pb.Training | None:
            return next((job for job in self._jobs.values() if job.state == pb.TRAINING_STATE_QUEUED), None)

        with self._changed:
            self._changed.wait_for(lambda: self._stopping or first_queued() is not None)
            return first_queued()

    def _run(self, job: pb.Training, draft: Path) -> None:
        command = [
            sys.executable,
            "-P",
            "-m",
            "leadline_trajectory.trainer",
            str(draft),
            to_json(job.request),
        ]
        with self._changed:
            if job.state != pb.TRAINING_STATE_QUEUED:
                return
            # In a session of its own, a Ctrl-C that is meant for the service does not reach it.
            self._process = process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True
            )
            job.state = pb.TRAINING_STATE_RUNNING
            metrics.TRAINING_PROGRESS.set(0)
            self._record(job)
        with process:
            for line in process.stdout or ():
                self._advance(job, json_format.Parse(line, pb.Training()))
            process.wait()
        with self._changed:
            if process.returncode or job.failure:
                crash = f"the training process ended with exit code {process.returncode}"
                self._end(job, pb.TRAINING_STATE_FAILED, job.failure or crash)
            elif job.state == pb.TRAINING_STATE_RUNNING:
                self._policies.install(draft, job.id)
                self._end(job, pb.TRAINING_STATE_SUCCEEDED)

    def _advance(self, job: pb.Training, change: pb.Training) -> None:
        with self._changed:
            if job.state != pb.TRAINING_STATE_RUNNING:
                return
            job.MergeFrom(change)
            self._record(job)
        for point in change.curve:
            metrics.TRAINING_PROGRESS.set(change.progress)
            metrics.TRAINING_REWARD.set(point.mean_reward)
            metrics.TRAINING_LOSS.set(point.loss)
            metrics.TRAINING_CLOSED.set(point.closed_share)

    def _end(self, job: pb.Training, state: pb.TrainingState.ValueType, failure: str = "") -> None:
        """The first ending stands."""
        if job.state not in _UNFINISHED:
            return
        if job.state == pb.TRAINING_STATE_RUNNING and self._process is not None:
            self._process.kill()
        job.state, job.failure = state, failure
        job.end_time.GetCurrentTime()
        self._record(job)
        log.info("training ended", extra={"id": job.id, "state": _state_label(state), "failure": failure})

    def _record(self, job: pb.Training) -> None:
        self._count()
        self._changed.notify_all()
        try:
            write_atomically(self._record_path(job), to_json(job).encode())
        except OSError as error:
            log.error("a training's record was not written", extra={"id": job.id, "cause": error.strerror})

    def _record_path(self, job: pb.Training) -> Path:
        return self._folder / f"{job.id}{_RECORD_SUFFIX}"

    def _count(self) -> None:
        counts = Counter(job.state for job in self._jobs.values())
        for state in pb.TrainingState.values()[1:]:
            metrics.TRAININGS.labels(_state_label(state)).set(counts[state])

    def _find(self, job_id: str) -> pb.Training:
        if job_id not in self._jobs:
            raise NotFound(f"there is no training {job_id[:80]!r}")
        return self._jobs[job_id]


def _state_label(state: pb.TrainingState.ValueType) -> str:
    return pb.TrainingState.Name(state).removeprefix("TRAINING_STATE_").lower()
