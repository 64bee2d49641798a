"""Features of each token from its dependency tree. None of them depends on which word it is."""

from collections import defaultdict
from collections.abc import Sequence

from benchmark import Document, Token

#: The feature of each sentence's first token.
SENTENCE_START = "from start=0"
# Universal Dependencies, and "relcl" and "pcomp" for spaCy's English pipelines.
_CLAUSES = frozenset({"advcl", "acl", "ccomp", "csubj", "xcomp", "parataxis", "relcl", "pcomp"})
_VERB_HELPERS = frozenset({"aux", "cop", "auxpass"})
_SUBJECTS = frozenset({"nsubj", "csubj", "nsubjpass", "expl"})
_VERB_FEATURES = ("VerbForm", "Tense", "Aspect", "Mood", "Voice")
_CLASS_FEATURES = ("VerbForm", "PronType", "PunctType", "PunctSide")


def bucket(number: int) -> int:
    """The number's signed binary magnitude: 0, 1, 2 to 3, 4 to 7, and so on to 64 and more."""
    return min(abs(number).bit_length(), 7) * (1 if number >= 0 else -1)


def relation(token: Token) -> str:
    """The token's dependency relation without its subtype, which differs between languages."""
    return token.deprel.partition(":")[0].lower()


class Trees:
    """A document's dependency trees, with their clauses. A cycle is cut, not followed."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        self.heads = _without_cycles([token.head for token in tokens])
        self.children: defaultdict[int | None, list[int]] = defaultdict(list)
        for index, head in enumerate(self.heads):
            self.children[head].append(index)
        top_down = list(self.children[None])
        for index in top_down:  # the list grows during the loop
            top_down += self.children[index]
        #: The head of the innermost clause around each token.
        self.clause = list(range(len(tokens)))
        for index in top_down:
            if (head := self.heads[index]) is not None and not self._heads_clause(index):
                self.clause[index] = self.clause[head]
        #: Each subtree's first and last token. Treebanks attach punctuation in many ways.
        self.first, self.last = list(range(len(tokens))), list(range(len(tokens)))
        for index in reversed(top_down):
            if (head := self.heads[index]) is not None and tokens[index].upos != "PUNCT":
                self.first[head] = min(self.first[head], self.first[index])
                self.last[head] = max(self.last[head], self.last[index])
        #: The head of the largest subtree that begins at a token, and of the one that ends there.
        self.opened = {self.first[index]: index for index in reversed(top_down)}
        self.closed = {self.last[index]: index for index in reversed(top_down)}

    def size(self, index: int) -> int:
        """The bucket of a subtree's length."""
        return bucket(self.last[index] - self.first[index] + 1)

    def verb_group(self, clause: int) -> list[str]:
        """A clause's features: tense, aspect, mood, voice, modality and kinds of dependents."""
        head, children = self.tokens[clause], [self.tokens[i] for i in self.children[clause]]
        helpers = [child for child in children if relation(child) in _VERB_HELPERS]
        found = {item for verb in (head, *helpers) for item in _selected(verb, _VERB_FEATURES)}
        found |= {
            f"has {relation(child)}" for child in children if relation(child) in ("mark", "cc")
        }
        flags = {
            "subject": any(relation(child) in _SUBJECTS for child in children),
            "Voice=Pass": any("pass" in child.deprel for child in children),
            "modal": bool(helpers) and "VerbForm=Inf" in head.features,
            "compound tense": bool(helpers) and "VerbForm=Part" in head.features,
        }
        found |= {name for name, holds in flags.items() if holds}
        return [f"type={relation(head)}", f"head={head.upos}", *sorted(found)]

    def _heads_clause(self, index: int) -> bool:
        token, marks = self.tokens[index], _VERB_HELPERS | _SUBJECTS
        is_verbal = token.upos in ("VERB", "AUX") or any(
            relation(self.tokens[child]) in marks for child in self.children[index]
        )
        return relation(token) in _CLAUSES or (relation(token) in ("conj", "appos") and is_verbal)


def token_features(document: Document) -> list[list[str]]:
    """Each token's class, its place in sentence and tree, and the clauses on both sides of it."""
    tokens, trees = document.tokens, Trees(document.tokens)
    groups = {clause: trees.verb_group(clause) for clause in set(trees.clause)}
    features = list(map(_class_features, tokens))
    for sentence in document.sentences:
        heads = trees.heads[sentence.start : sentence.stop]
        has_tree = len(heads) == 1 or any(head is not None for head in heads)
        word, since_change, begun = None, 0, set()
        for index in range(sentence.start, sentence.stop):
            row, clause = features[index], trees.clause[index]
            row.append(f"from start={bucket(index - sentence.start)}")
            row.append(f"to end={bucket(sentence.stop - index - 1)}")
            row += _tree_features(trees, index) if has_tree else []
            if tokens[index].upos == "PUNCT" or not has_tree:
                continue
            if word is not None and (closed := trees.closed.get(word)) is not None:
                row += [f"after={relation(tokens[closed])}", f"after size={trees.size(closed)}"]
            if word is not None and trees.clause[word] != clause:
                # A main clause is delayed where its subordinate one comes first.
                kind = "new" if trees.first[clause] == index else "delayed"
                kind = "resumed" if clause in begun else kind
                row += [f"change={kind}", f"change={kind} {relation(tokens[clause])}"]
                row += [f"clause {item}" for item in groups[clause]]
                row += [f"last clause {item}" for item in groups[trees.clause[word]]]
                row.append(f"last clause size={bucket(since_change)}")
                since_change = 0
            word, since_change = index, since_change + 1
            begun.add(clause)
    return features


def _class_features(token: Token) -> list[str]:
    return [f"upos={token.upos}", f"deprel={relation(token)}", *_selected(token, _CLASS_FEATURES)]


def _tree_features(trees: Trees, index: int) -> list[str]:
    head, features = trees.heads[index], []
    if head is not None:
        features += [f"head={trees.tokens[head].upos}", f"to head={bucket(head - index)}"]
    if (opened := trees.opened.get(index)) is not None:
        top = trees.tokens[opened]
        features += [f"opens={relation(top)}", f"opens size={trees.size(opened)}"]
        features.append(f"opens={relation(top)} {top.upos}")
    return features


def _selected(token: Token, names: tuple[str, ...]) -> list[str]:
    return [item for item in token.features.split("|") if item.partition("=")[0] in names]


def _without_cycles(heads: list[int | None]) -> list[int | None]:
    walks: dict[int, int] = {}
    for start in range(len(heads)):
        index: int | None = start
        while index is not None and index not in walks:
            walks[index] = start
            index = heads[index]
        if index is not None and walks[index] == start:
            heads[index] = None
    return heads
