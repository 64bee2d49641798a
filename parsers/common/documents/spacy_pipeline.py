"""Sentences and syntax for plain documents, from a spaCy pipeline that the user supplies."""

from dataclasses import replace
from functools import cache
from typing import Any

from benchmark import BenchmarkError, Document, Sentence, Token


def parsed(document: Document, pipeline: str) -> Document:
    """The document with the same tokens, and with the pipeline's sentences and syntax."""
    language = _load(pipeline)
    from spacy.tokens import Doc

    analysis = language(Doc(language.vocab, words=document.words))
    tokens = [
        Token(
            *(token.text, token.lemma_, token.pos_, token.tag_, str(token.morph)),
            head=None if token.head.i == token.i else token.head.i,
            deprel=token.dep_,
        )
        for token in analysis
    ]
    sentences = [Sentence(span.start, span.end) for span in analysis.sents]
    return replace(document, tokens=tuple(tokens), sentences=tuple(sentences))


@cache
def _load(pipeline: str) -> Any:
    try:
        import spacy

        language = spacy.load(pipeline, exclude=["ner"])
    except ImportError as error:
        raise BenchmarkError("Parsing plain input needs spaCy: `pip install spacy`.") from error
    except OSError as error:
        raise BenchmarkError(
            f"spaCy cannot load {pipeline}. Name a pipeline's folder, or install one, as with "
            "`python -m spacy download de_core_news_sm`."
        ) from error
    if "parser" not in language.pipe_names:
        raise BenchmarkError(f"The spaCy pipeline {pipeline} has no parser. Name one that has.")
    return language
