"""The settings of the sink."""

from pydantic import Field, SecretStr
from pydantic_settings import SettingsConfigDict

from leadline.settings import Port, Section
from leadline_ais.settings import TopicName


class StoreSettings(Section):
    """The sink, which copies the stream to PostgreSQL."""

    model_config = SettingsConfigDict(env_prefix="LEADLINE_STORE_")

    url: SecretStr | None = None
    """The database, as libpq takes it: `postgresql://leadline@host/leadline?sslmode=verify-full`."""
    password: SecretStr | None = None
    """The password of the URL's user."""
    slot_s: int = Field(600, ge=1, le=86_400)
    """A vessel's earliest position in each slot of this length is stored."""
    retention_days: float = Field(30.0, gt=0, le=36_500)
    """A row is deleted this long after it was written, whatever the time of its data."""
    group: TopicName = "leadline-store"
    """The sinks' consumer group. A new name stores all that the topics still hold."""
    metrics_port: Port = 9154
    """Port of Prometheus' `/metrics`."""
