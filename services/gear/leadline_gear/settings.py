"""The gear service's settings."""

from pydantic import Field
from pydantic_settings import SettingsConfigDict

from leadline.settings import GEAR_PORT, Port, ServiceSettings


class Settings(ServiceSettings):
    model_config = SettingsConfigDict(env_prefix="LEADLINE_GEAR_")

    port: Port = GEAR_PORT
    """gRPC port."""
    metrics_port: Port = 9151
    """Port of Prometheus' `/metrics`."""
    max_runs: int = Field(8, ge=1)
    """Sets being simulated at once. Sinking profiles do not count, so that planning never waits."""
    cached_profiles: int = Field(512, ge=1)
    """Sinking profiles kept, at about 60 kB each."""
