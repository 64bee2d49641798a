"""The settings of `one-pass`."""

from pydantic import Field

from parsers.common.neural.training import TrainingSettings


class OnePassSettings(TrainingSettings):
    retired_settings = ("bfloat16",)

    epochs: int = Field(5, ge=1)
    encoder_rate: float = Field(4e-5, ge=0)
    batch_tokens: int = Field(400, ge=1, description="tokens per optimiser step")
    freeze_word_embeddings: bool = True
    window_units: int = Field(26, ge=2, description="units per window of a long dialogue")
    overlap: int = Field(8, ge=1, description="units that a window shares with the one before")
    backward: int = Field(0, ge=0, description="later units that can be a unit's parent")
    unit_tokens: int = Field(48, ge=1)
    pair_size: int = Field(128, ge=2, multiple_of=2)
    dropout: float = Field(0.2, ge=0, lt=1)
    word_dropout: float = Field(0.1, ge=0, lt=1, description="share of tokens masked in training")
    word_networks: int = Field(1, ge=0, description="ensemble members without the encoder")
    unit_lstm: bool = Field(True, description="a BiLSTM over the units")
    lstms: bool = Field(True, description="row and column LSTMs over the pairs")
    feedback: bool = Field(True, description="score again, given the first scores of nearby links")
    tree: bool = Field(False, description="matrix-tree loss, not an independent choice per unit")
    joint_labels: bool = Field(False, description="choose parent and relation in one softmax")
    second_parents: bool = True
    second_threshold: float = Field(
        0.25, gt=0, lt=1, description="the probability that a further parent needs"
    )
    word_pieces: int | None = Field(
        None, ge=1, description="keep only this many of the encoder's subwords"
    )
    int8_weights: bool = Field(False, description="round the trained weights to a byte each")
