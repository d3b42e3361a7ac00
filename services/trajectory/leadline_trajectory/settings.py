"""The trajectory service's settings."""

from pathlib import Path

from pydantic import Field
from pydantic_settings import SettingsConfigDict

from leadline.settings import GEAR_PORT, TRAJECTORY_PORT, Port, ServiceSettings


class Settings(ServiceSettings):
    model_config = SettingsConfigDict(env_prefix="LEADLINE_TRAJECTORY_")

    port: Port = TRAJECTORY_PORT
    """gRPC port."""
    metrics_port: Port = 9152
    """Port of Prometheus' `/metrics`."""
    gear_address: str = f"localhost:{GEAR_PORT}"
    """`host:port` of the gear service."""
    gear_timeout_s: float = Field(60.0, gt=0)
    """Deadline of each call to the gear service."""
    policy_dir: Path = Path("~/.local/share/leadline/policies")
    """Folder of trained policies and of the trainings' records. It is made by the first training."""
    max_queued_trainings: int = Field(4, ge=1)
    """Trainings that may be queued or running."""
