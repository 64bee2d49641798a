"""What can be set in `discodisco`."""

from pydantic import Field

from parsers.common.documents.tagger import TaggerSettings


class DisCoDisCoSettings(TaggerSettings):
    encoder_rate: float = Field(1e-5, ge=0)
    head_rate: float = Field(5e-4, ge=0, description="learning rate of the new layers")
    batch_tokens: int = Field(512, ge=1, description="tokens per optimiser step")
    feature_size: int = Field(128, ge=1, description="of the hand-made features' vector")
    hidden_size: int = Field(128, ge=1, description="of the BiLSTM, and of the pair classifier")
    unit_pieces: int = Field(128, ge=2, description="a longer unit of a pair loses its middle")
