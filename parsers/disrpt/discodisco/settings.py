"""What can be set in `discodisco`."""

from pydantic import Field

from parsers.common.documents.tagger import TaggerSettings


class DisCoDisCoSettings(TaggerSettings):
    encoder_rate: float = Field(1e-5, ge=0)
    head_rate: float = Field(5e-4, ge=0, description="learning rate of the new layers")
    batch_tokens: int = Field(512, ge=1, description="tokens per optimiser step")
    feature_size: int = Field(128, ge=1, description="size of the hand-made features' vector")
    hidden_size: int = Field(128, ge=1, description="size of the BiLSTM and the pair classifier")
    by_sentence: bool = Field(False, description="tag one sentence at a time, where they are given")
    shift_windows: bool = Field(True, description="move the windows' borders in every epoch")
    character_filters: int = Field(0, ge=0, description="filters of a CNN over a word's characters")
    sentence_prior: float = Field(0.0, ge=0, description="log-odds added at a sentence's start")
    linear_weight: float = Field(
        0.0, ge=0, le=1, description="weight of a linear model of relations"
    )
    unit_pieces: int = Field(128, ge=2, description="a longer unit of a pair loses its middle")
