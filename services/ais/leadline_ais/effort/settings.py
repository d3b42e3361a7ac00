"""The settings of effort and events, which the stream and the file commands share."""

from pydantic import Field, FilePath
from pydantic_settings import SettingsConfigDict

from leadline.settings import Section


class EffortSettings(Section):
    """The defaults for segments, events and gaps are Global Fishing Watch's published rules."""

    model_config = SettingsConfigDict(env_prefix="LEADLINE_AIS_")

    zones_file: FilePath | None = None
    """GeoJSON file of closures and harbours."""
    segment_gap_h: float = Field(8.0, gt=0, le=48)
    """A longer silence splits a track: no fishing time is carried across it."""
    segment_speed_kn: float = Field(25.0, gt=0)
    """A step that implies a higher speed splits a track."""
    harbour_coast_km: float = Field(3.0, ge=0, le=10)
    """A vessel that lies still this close to the coast is in harbour. With 0, only harbour zones count."""
    event_split_km: float = Field(10.0, gt=0)
    """Successive fishing positions that are farther apart belong to different events."""
    event_split_h: float = Field(2.0, gt=0, le=48)
    """Successive fishing positions that are longer apart belong to different events."""
    event_merge_km: float = Field(2.0, ge=0)
    """Fishing that resumes within this distance, and within the merge time, continues its event."""
    event_merge_h: float = Field(1.0, ge=0, le=48)
    """Fishing that resumes within this time, and within the merge distance, continues its event."""
    event_min_minutes: float = Field(20.0, ge=0)
    """Shorter fishing and closure events are dropped. Their time still counts as effort."""
    gap_h: int = Field(12, ge=2)
    """The shortest silence at sea that is a gap event."""
    closure_gear_probability: float = Field(0.9, ge=0.5, le=1)
    """A closure event needs the gear to have at least this probability."""
    closure_fishing_probability: float = Field(0.8, ge=0.5, le=1)
    """Only positions with at least this probability of fishing join a closure event."""
    review_period_h: int = Field(6, ge=1, le=24)
    """How often a vessel's labels and events are settled. Longer is cheaper and later."""
