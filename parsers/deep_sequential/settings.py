"""What `deep-sequential` can set."""

from pydantic import Field

from parsers.common.neural.word_parser import WordSettings


class DeepSequentialSettings(WordSettings):
    epochs: int = Field(20, ge=1)
    batch_tokens: int = Field(400, ge=1, description="tokens per optimiser step")
    max_gradient_norm: float = Field(5.0, ge=0, description="0 for no clipping")
    reach: int = Field(20, ge=1, description="earlier units that can be a unit's parent")
    chunk_units: int = Field(30, ge=1, description="dependents per chunk of a long dialogue")
    size: int = Field(256, ge=2, multiple_of=2, description="of unit vectors and states")
    relation_size: int = Field(100, ge=1)
    dropout: float = Field(0.5, ge=0, lt=1)
    several_roots: bool = Field(False, description="any unit can choose to have no parent")
