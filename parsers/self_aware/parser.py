"""How `self-aware` cuts a dialogue up, trains its teacher and its student, and picks links."""

import copy
import random
from collections.abc import Sequence
from dataclasses import replace

import torch
from pydantic import Field
from torch import Tensor, nn

from benchmark import Card, Context, Dialogue, Link
from parsers.common.neural.batching import by_tokens
from parsers.common.neural.parser import Draw
from parsers.common.neural.speakers import same_speaker, same_turn
from parsers.common.neural.tokenization import Tokens
from parsers.common.neural.training import train_network
from parsers.common.neural.word_parser import WordGRU, WordParser, WordSettings
from parsers.common.trees.targets import all_parents
from parsers.common.windows import Window, split_windows
from parsers.self_aware.graph import NODE_SIZE
from parsers.self_aware.losses import distillation_loss, parsing_loss, recognition_loss
from parsers.self_aware.network import UNLABELLED, FirstToken, GraphExample, GraphNetwork

TEACHER_FOLDER = "teacher"


class SelfAwareSettings(WordSettings):
    epochs: int = Field(20, ge=1)
    teacher_epochs: int = Field(10, ge=1)
    encoder_rate: float = Field(1e-5, ge=0)
    head_rate: float = Field(3e-4, ge=0, description="learning rate of the new layers")
    batch_tokens: int = Field(800, ge=1, description="tokens per optimiser step")
    pretrained: bool = Field(True, description="the encoder reads each unit; false with glove")
    window_units: int = Field(28, ge=2, description="units per window of a long dialogue")
    overlap: int = Field(10, ge=1, description="units that a window shares with the one before")
    dropout: float = Field(0.5, ge=0, lt=1)
    none_weight: float = Field(0.2, ge=0, description="weight of the loss on unlinked pairs")
    recognition_weight: float = Field(
        0.2, ge=0, description="weight of the early rounds' relation loss"
    )
    distillation_weight: float = Field(3.0, ge=0, description="0 trains no teacher")
    mean_pooling: bool = Field(False, description="a unit's mean token state, not its first")


class SelfAware(WordParser[GraphExample]):
    """Each unit picks its parent, and then the relation, from the states of its edges."""

    card = Card(
        paper="Wang et al. 2021",
        encoding="transformer on each unit; BiGRU; graph network with edge states",
        decoding="independent choice of parent",
        labels="separate",
        features="distance, same speaker, same turn",
    )
    settings: SelfAwareSettings = SelfAwareSettings()
    network: GraphNetwork

    @property
    def reads_words(self) -> bool:
        return self.settings.glove is not None or not self.settings.pretrained

    def build_network(self) -> nn.Module:
        dropout = self.settings.dropout
        if self.reads_words:
            reader: nn.Module = WordGRU(self.vocabulary, NODE_SIZE, dropout)
        else:
            reader = FirstToken(self.encoder, self.settings.mean_pooling)
        return GraphNetwork(reader, self.label_count, dropout, sees_gold=False)

    def prepare(self, dialogue: Dialogue, rng: random.Random | None) -> list[GraphExample]:
        settings = self.settings
        sequences = self._tokenise([unit.text for unit in dialogue.units])
        sizes = [sequence.tokens for sequence in sequences]
        parents = all_parents(dialogue.links)
        examples = []
        for window in split_windows(sizes, settings.window_units, settings.overlap):
            units = dialogue.units[window.start : window.stop]
            examples.append(
                GraphExample(
                    window,
                    sequences[window.start : window.stop],
                    self.graph_targets(window, parents, window.holds_earlier),
                    same_speaker(units),
                    same_turn(units),
                    self._gold_table(window, parents),
                )
            )
        return examples

    def _tokenise(self, texts: list[str]) -> list[Tokens]:
        limit = self.settings.unit_tokens
        if self.reads_words:
            words = self.vocabulary
            return [Tokens([words.boundary, *words.encode(text, limit)]) for text in texts]
        tokenizer = self.encoder.tokenizer
        pieces = tokenizer.split(texts, min(limit, self.encoder.max_tokens - 2))
        return [Tokens(tokenizer.wrap(ids)) for ids in pieces]

    def _gold_table(self, window: Window, parents: dict[int, list[Link]]) -> Tensor:
        """The gold labels of all pairs, also in the overlap, which the teacher only sees."""
        gold = torch.zeros(len(window) + 1, len(window) + 1, dtype=torch.long)
        whole = replace(window, first=window.start)
        for target in self.graph_targets(whole, parents, window.holds_earlier):
            label = UNLABELLED if target.label is None else target.label
            gold[target.head, target.dependent] = gold[target.dependent, target.head] = label
        return gold

    def train(self, draw: Draw[GraphExample], dev: Sequence[Dialogue], context: Context) -> None:
        # Nothing in an example is random, so the teacher's states are computed once.
        examples = draw(random.Random(context.seed))
        if self.settings.distillation_weight:
            examples = self._with_teacher_edges(examples, context)
        super().train(lambda _: examples, dev, context)

    def _with_teacher_edges(
        self, examples: list[GraphExample], context: Context
    ) -> list[GraphExample]:
        settings = self.settings
        reader = copy.deepcopy(self.network.reader)
        teacher = GraphNetwork(reader, self.label_count, settings.dropout, sees_gold=True)
        teacher.to(context.device)

        def summed_loss(batch: Sequence[GraphExample]) -> Tensor:
            losses = [parsing_loss(group, settings.none_weight) for group in teacher.groups(batch)]
            return torch.stack(losses).sum()

        stage = replace(
            context,
            checkpoints=context.checkpoints and context.checkpoints / TEACHER_FOLDER,
            progress=lambda _, done, total: context.progress("training the teacher", done, total),
            notes={},
        )
        schedule = settings.model_copy(update={"epochs": settings.teacher_epochs})
        train_network(teacher, lambda _: examples, summed_loss, None, schedule, stage)
        with torch.no_grad():
            return [
                replace(example, teacher_edges=torch.stack(scores.edges).half().cpu())
                for batch in by_tokens(examples, settings.pass_tokens)
                for example, scores in zip(batch, teacher(batch), strict=True)
            ]

    def summed_loss(self, batch: Sequence[GraphExample]) -> Tensor:
        settings, network, losses = self.settings, self.network, []
        for group in network.groups(batch):
            losses.append(parsing_loss(group, settings.none_weight))
            losses.append(
                settings.recognition_weight * recognition_loss(group, network.recognition)
            )
            if batch[0].teacher_edges is not None:
                distance = distillation_loss(group, network.imitation)
                losses.append(settings.distillation_weight * distance)
        return torch.stack(losses).sum()

    def decode(self, batch: Sequence[GraphExample]) -> list[list[Link]]:
        links = {}
        for places, examples, scores in self.network.groups(batch):
            heads = scores.links.argmax(dim=2, keepdim=True)
            # A chosen link cannot have the label "none".
            labels = (scores.relations[..., 1:].argmax(dim=3) + 1).gather(2, heads)
            choices = torch.cat([heads, labels], dim=2)[:, 1:].tolist()
            confidences = scores.links.softmax(dim=2).mT.cpu()
            for row, (place, example) in enumerate(zip(places, examples, strict=True)):
                links[place] = self.links(example.window, choices[row], confidences[row])
        return [links[place] for place in range(len(batch))]
