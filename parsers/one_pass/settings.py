"""What `one-pass` can set."""

from pydantic import Field

from parsers.neural.training import TrainingSettings


class OnePassSettings(TrainingSettings):
    epochs: int = Field(5, ge=1)
    encoder_rate: float = Field(4e-5, ge=0)
    batch_tokens: int = Field(400, ge=1, description="tokens per optimiser step")
    freeze_word_embeddings: bool = True
    window_units: int = Field(26, ge=2, description="units per window of a long dialogue")
    overlap: int = Field(8, ge=1, description="units that a window shares with the one before")
    reach: int = Field(25, ge=1, description="earlier units that can be a unit's parent")
    backward: int = Field(0, ge=0, description="later units that can be a unit's parent")
    unit_tokens: int = Field(48, ge=1)
    pair_size: int = Field(128, ge=2, multiple_of=2)
    dropout: float = Field(0.2, ge=0, lt=1)
    word_dropout: float = Field(0.0, ge=0, lt=1, description="share of tokens hidden in training")
    lstms: bool = Field(True, description="row and column LSTMs over the pairs")
    tree: bool = Field(False, description="matrix-tree loss, not an independent choice per unit")
    joint_labels: bool = Field(False, description="choose parent and relation in one softmax")
    second_parents: bool = False
    second_threshold: float = Field(0.3, gt=0, lt=1, description="for a further labelled link")
    # search
    turn_features: bool = False
    word_features: bool = False
    each_parent: bool = False
    unit_lstm: bool = False
    feedback: bool = False
    smoothing: float = 0.0
    aux: float = 0.0
    link_weight: float | None = None
    heads: int = 1
    norm: bool = False
    bag: bool = False
