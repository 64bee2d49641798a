"""What the systems of the task `threads` can set."""

from pydantic import Field

from benchmark import Settings


class RankerSettings(Settings):
    epochs: int = Field(3, ge=1)
    rate: float = Field(5e-3, gt=0, description="learning rate")
    weight_decay: float = Field(0.05, ge=0)
    batch_messages: int = Field(256, ge=1, description="messages per optimiser step")
    vocabulary: int = Field(4000, ge=0, description="the commonest words, which get vectors")
    width: int = Field(64, ge=0, multiple_of=2, description="size of the hidden layers; 0 for none")
    word_size: int = Field(16, ge=0)
    dropout: float = Field(0.3, ge=0, lt=1, description="dropout on the word vectors")
    word_dropout: float = Field(0.1, ge=0, lt=1, description="share of words hidden in training")
    thread_loss: float = Field(0, ge=0, description="weight of the loss on the right thread")


class UntangleSettings(RankerSettings):
    """`epochs`, `width` and `word_size` are those of the first pass."""

    # With word vectors, the first pass does better on train than later, and misleads the second.
    word_size: int = Field(0, ge=0)
    thread_loss: float = Field(1, ge=0, description="weight of the loss on the right thread")
    second_epochs: int = Field(3, ge=1)
    second_width: int = Field(96, ge=2, multiple_of=2)
    second_word_size: int = Field(32, ge=0)
    members: int = Field(3, ge=1, description="ensemble members of the second pass")
    variation: float = Field(0.12, ge=0, le=1, description="share of logs without times or names")
